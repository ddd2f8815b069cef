"""The NMF iteration: W on the blocks, the shared rows of H at the merge, then the private rows of H on the blocks.

It runs in two phases. The first overshoots each step and drops small loadings, which keeps the factors very sparse
and saves iterations. The second takes exact steps and keeps all but dust, since the AUC ranks tiny scores too.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from factorscore.kernels.nmf import gram_and_peaks, times_sparse, update
from factorscore.kernels.rows import Rows
from factorscore.models.canonical import Canonical
from factorscore.models.fits import Factors, Summary
from factorscore.models.linalg.problem import Problem
from factorscore.runtime.sizes import Sized
from factorscore.runtime.stages import Stage
from factorscore.runtime.sums import Largest, add

COARSE_FLOOR = 3e-3  # of a factor's largest loading
OVERSHOOT = 1.5
# A phase ends when the explained sum of squares gains under this share of itself in so many iterations.
COARSE_GAIN, COARSE_WINDOW = 1e-4, 10
FINE_GAIN, FINE_WINDOW = 3e-4, 3
ROUNDING = 1e-6  # of it, which float32 may lose


@dataclass(frozen=True)
class Iterate(Sized):
    """A block's state."""

    problem: Problem
    W: Rows
    H: Rows  # of its private columns
    before: tuple[Rows, Rows]


@dataclass(frozen=True)
class Descent(Sized):
    """All that the merge knows after an accepted iteration."""

    max_iter: int
    fine_floor: float
    shared_H: sp.csr_array
    H_gram: np.ndarray
    W_peaks: np.ndarray
    H_peaks: np.ndarray
    explained: tuple[float, ...] = ()  # ‖X‖² − ‖X − W H‖², after each
    fine_from: int | None = None
    undo: bool = False  # the blocks' last iteration raised the loss

    @property
    def k(self) -> int:
        return len(self.H_gram)

    @property
    def relaxation(self) -> float:
        # Overshooting from a poor start can kill a factor.
        return 1.0 if self.fine_from is not None else min(OVERSHOOT, 1 + 0.1 * len(self.explained))

    def floor(self, peaks: np.ndarray) -> np.ndarray:
        return peaks * np.float32(COARSE_FLOOR if self.fine_from is None else self.fine_floor)

    def has_settled(self) -> bool:
        window, since, gain = (
            (COARSE_WINDOW, 0, COARSE_GAIN)
            if self.fine_from is None
            else (FINE_WINDOW, self.fine_from, FINE_GAIN)
        )
        history = self.explained[since:]
        return len(history) > window and history[-1] - history[-1 - window] <= gain * history[-1]

    def loadings(self, state: Iterate) -> tuple[Rows, Rows, Rows]:
        """A block's W, its private H, and its whole H."""
        W, H = state.before if self.undo else (state.W, state.H)
        problem = state.problem
        return W, H, Rows.of(self.shared_H[problem.shared_ids]).above(H) if problem.shared else H

    def next_stage(self) -> Stage:
        done, settled = len(self.explained), self.undo or self.has_settled()
        if self.fine_from is None and done < self.max_iter:
            ends_coarse = settled or done >= self.max_iter - FINE_WINDOW - 1
            return UpdateW(replace(self, fine_from=done) if ends_coarse else self)
        return (
            _Expand(Summary(done, settled), self)
            if settled or done >= self.max_iter
            else UpdateW(self)
        )


def spread_shared(rows: Rows, shared_ids: np.ndarray, shared_columns: int, k: int) -> sp.csr_array:
    """Rows for some of the shared columns, as a matrix over all of them."""
    lengths = np.zeros(shared_columns + 1, np.uint32)
    lengths[shared_ids + 1] = np.diff(rows.indptr)
    return Rows(np.cumsum(lengths, dtype=np.uint32), rows.indices, rows.data).matrix(k)


@dataclass(frozen=True)
class UpdateW(Stage):
    descent: Descent

    def work(self, state: Iterate) -> tuple[Iterate, tuple]:
        now, problem = self.descent, state.problem
        old_W, H, whole_H = now.loadings(state)
        G, floor = now.H_gram.astype(np.float32), now.floor(now.W_peaks)
        W = Rows(
            *update(
                problem.X, problem.XT, whole_H, G, old_W, floor, problem.rows.scale, now.relaxation
            )[:3]
        )
        gram, peaks = gram_and_peaks(W, problem.rows.scale, now.k)
        XtW = None
        if problem.shared:
            product = Rows(*times_sparse(problem.shared_XT, W, now.k))
            XtW = spread_shared(product, problem.shared_ids, now.shared_H.shape[0], now.k)
        return Iterate(problem, W, H, (old_W, H)), (gram, Largest(peaks), XtW)

    def advance(self, total: tuple) -> Stage:
        now, (gram, peaks, XtW) = self.descent, total
        if XtW is None:
            return _UpdateH(now, gram, peaks.value, now.shared_H, None)
        # With the identity for X and Xᵀ W for W, the same kernel updates the shared rows.
        identity = Rows.of(sp.eye_array(XtW.shape[0], dtype=np.float32, format="csr"))
        H, report = _update_H(
            now, identity, identity, Rows.of(XtW), gram, Rows.of(now.shared_H), identity.data
        )
        return _UpdateH(now, gram, peaks.value, H.matrix(now.k), report)

    def words(self) -> str:
        return f"iteration {len(self.descent.explained) + 1}"


def _update_H(
    now: Descent, XT: Rows, X: Rows, W: Rows, W_gram: np.ndarray, H: Rows, scale: np.ndarray
) -> tuple[Rows, tuple]:
    *parts, slack = update(
        XT, X, W, W_gram.astype(np.float32), H, now.floor(now.H_peaks), scale, now.relaxation
    )
    gram, peaks = gram_and_peaks(H := Rows(*parts), scale, now.k)
    return H, (gram, Largest(peaks), slack)


@dataclass(frozen=True)
class _UpdateH(UpdateW):
    W_gram: np.ndarray
    W_peaks: np.ndarray
    shared_H: sp.csr_array
    shared_report: tuple | None

    def work(self, state: Iterate) -> tuple[Iterate, tuple]:
        problem = state.problem
        H, report = _update_H(
            self.descent,
            problem.XT,
            problem.X,
            state.W,
            self.W_gram,
            state.H,
            problem.private_scale,
        )
        return Iterate(problem, state.W, H, state.before), report

    def advance(self, total: tuple) -> Stage:
        now, (gram, peaks, slack) = self.descent, add(total, self.shared_report)
        explained = 2 * slack + float(np.vdot(self.W_gram, gram))
        if now.explained and explained < now.explained[-1] * (1 - ROUNDING):
            return replace(now, undo=True).next_stage()
        new: dict[str, Any] = {
            "shared_H": self.shared_H,
            "H_gram": gram,
            "W_peaks": self.W_peaks,
            "H_peaks": peaks.value,
        }
        return replace(now, **new, explained=(*now.explained, explained), undo=False).next_stage()


@dataclass(frozen=True)
class _Expand(Canonical):
    descent: Descent

    def factors(self, state: Iterate) -> Factors:  # type: ignore[override]
        (W, _, H), problem, k = self.descent.loadings(state), state.problem, self.descent.k
        return Factors.of(
            problem.rows.expand(W.matrix(k)), problem.columns.expand(H.matrix(k)), problem.owned
        )
