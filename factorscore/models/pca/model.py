"""Principal components: X ≈ mean + Z W. Columns are centred implicitly.

Either solver gives a basis for the paragraphs' side. The same last stages turn it into the one answer: orthonormal
components in order of variance, each with its largest loading positive.
"""

from dataclasses import dataclass, replace

import numpy as np

from factorscore.corpus.blocks import Block
from factorscore.kernels.rows import Rows, add_rows, from_dense
from factorscore.kernels.stochastic import pca_epoch
from factorscore.kernels.svd import signed_parts, times_dense
from factorscore.models.base import SIGNED, Model, Shape
from factorscore.models.canonical import Canonical
from factorscore.models.fits import Factors, Summary
from factorscore.models.linalg.epochs import Learning, Train, Trainer
from factorscore.models.linalg.problem import Problem, make_problem
from factorscore.models.linalg.svd import (
    NEGLIGIBLE,
    Basis,
    RandomBasis,
    Spectrum,
    SvdGoal,
    first_spectrum,
    report_basis,
)
from factorscore.models.views import View
from factorscore.runtime.sizes import Sized
from factorscore.runtime.stages import Stage
from factorscore.runtime.sums import Largest, SomeRows

LEAST_GAIN = 2e-6  # of the variance explained, in one pass
SGD_EPOCHS = 10
SGD_RATE = 0.05
ROUNDING = 1e-9  # of ‖X‖²: a centred sum of squares below this is zero


@dataclass(frozen=True)
class Pca(Model):
    solver: str = "alternating"

    name = "pca"
    undefined = {"uses_explained": SIGNED}  # noqa: RUF012

    def first_stage(self, k: int, view: View, shape: Shape) -> Stage:
        if self.solver == "sgd":
            return Train(_Sgd(view, shape.rank_limit(k), min(SGD_EPOCHS, self.max_iter)))
        return RandomBasis(_Subspace(view, shape.rank_limit(k), self.max_iter))

    def bytes_per_fit(self, k: int, shape: Shape) -> float:
        return 16 * shape.entries + 20 * k * (shape.paragraphs + shape.columns)


@dataclass(frozen=True)
class _Subspace(SvdGoal):
    max_iter: int

    centred = True

    def next_stage(self, spectrum: Spectrum) -> Stage | None:
        settled = spectrum.has_settled(self.k, LEAST_GAIN)
        return (
            _Project(self.k, Summary(spectrum.passes, settled), spectrum.rotation)
            if settled or spectrum.passes >= self.max_iter
            else None
        )


@dataclass(frozen=True)
class _Sgd(Trainer):
    def begin(self, block: Block, rows: np.ndarray, mean: np.ndarray) -> Learning:
        layout, X = block.layout, block.X
        chance = (np.bincount(X.indices, minlength=X.shape[1]) / max(X.nnz, 1)).astype(np.float32)
        Z, W = (
            self.random_vectors(hashes, 0.1 / self.k**0.5)
            for hashes in (layout.row_hash, layout.column_hash)
        )
        return Learning(block, rows, W, (Z * rows[:, None], mean, chance))

    def epoch(
        self, state: Learning, order: np.ndarray, hashes: np.ndarray, left: float
    ) -> Learning:
        Z, mean, chance = state.own
        Z, W = pca_epoch(
            Rows.of(state.block.X), order, hashes, mean, chance, Z, state.vectors, SGD_RATE * left
        )
        return replace(state, vectors=W, own=(Z, mean, chance))

    def last_stage(self, shared: SomeRows) -> Stage:
        return _SgdBasis(_Subspace(self.view, self.k, self.epochs))


@dataclass(frozen=True)
class _SgdBasis(Stage):
    goal: _Subspace

    def work(self, state: Learning) -> tuple[Basis, tuple]:
        layout = state.block.layout
        problem = make_problem(state.block.X, state.rows, layout.shared_ids, layout.owned)
        merged = (
            add_rows(state.own[0], problem.rows.group.clip(0), problem.X.height)
            / problem.rows.scale[:, None]
        )
        return report_basis(problem, np.pad(merged, ((0, 0), (0, 1))), self.goal)

    def advance(self, total: tuple) -> Stage:
        return _Project(
            self.goal.k, Summary(self.goal.max_iter), first_spectrum(total, self.goal).rotation
        )


@dataclass(frozen=True)
class _PcaSummary(Summary):
    height: int = 0
    squares: float = 0  # of the centred matrix

    def facts(self) -> dict[str, object]:
        shares = self.strength**2 / self.squares if self.factors else self.strength
        total = {"variance_explained": min(float(shares.sum()), 1.0)} if self.factors else {}
        return {
            "variances": (self.strength**2 / max(self.height - 1, 1)).tolist(),
            "variance_shares": shares.tolist(),
            **total,
        }


@dataclass(frozen=True)
class _Projected(Sized):
    problem: Problem
    V: np.ndarray  # for the private columns: Xᵀ U, and last the columns' sums


@dataclass(frozen=True)
class _Project(Stage):
    """Find V = Xᵀ U, whose own singular vectors are the components."""

    k: int
    summary: Summary
    rotation: np.ndarray

    def work(self, state: Basis) -> tuple[_Projected, tuple]:
        problem, U = state.problem, state.Y @ self.rotation
        U[:, -1] = problem.rows.scale
        shared, V = np.split(times_dense(problem.XT, U), [problem.shared])
        sums, height = (
            problem.rows.scale.astype(float) @ U[:, :-1],
            int((problem.rows.group >= 0).sum()),
        )
        squares = float(np.square(problem.X.data, dtype=float).sum())
        return _Projected(problem, V), (
            SomeRows(problem.shared_ids, shared),
            _gram(V),
            sums,
            squares,
            height,
        )

    def advance(self, total: tuple) -> Stage:
        shared, gram, sums, squares, height = total
        gram, height = gram + _gram(shared.values), max(height, 1)
        centring = np.vstack(
            [np.eye(len(sums)), -sums / height]
        )  # U is orthogonal to the ones only up to rounding
        values, vectors = (part[..., ::-1] for part in np.linalg.eigh(centring.T @ gram @ centring))
        k = min(self.k, int((values > max(NEGLIGIBLE**2 * values[0], ROUNDING * squares)).sum()))
        turn = np.zeros((len(gram), k + 1))  # V → the components, and last the mean
        turn[:, :k], turn[-1, k] = centring @ vectors[:, :k] / np.sqrt(values[:k]), 1 / height
        summary = _PcaSummary(
            self.summary.iterations,
            self.summary.converged,
            height=height,
            squares=squares - gram[-1, -1] / height,
        )
        centre = turn[:, :k].T @ gram @ turn[:, k]
        return _Orient(summary, turn.astype(np.float32), centre.astype(np.float32), shared)


def _gram(V: np.ndarray) -> np.ndarray:
    wide = V.astype(np.float64)
    return wide.T @ wide


@dataclass(frozen=True)
class _Orient(Stage):
    summary: Summary
    turn: np.ndarray
    centre: np.ndarray  # the mean, on each component
    shared: SomeRows

    def work(self, state: _Projected) -> tuple[tuple, Largest]:
        problem = state.problem
        columns = np.concatenate([self.shared.at(problem.shared_ids), state.V]) @ self.turn
        return (problem, columns), Largest(signed_parts(columns, problem.columns.scale)[1][:, :-1])

    def advance(self, total: Largest) -> Stage:
        positive, negative = total.value
        return _Components(
            self.summary,
            np.where(positive >= negative * (1 - 1e-4), 1, -1).astype(np.float32),
            self.centre,
        )


@dataclass(frozen=True)
class _Components(Canonical):
    sign: np.ndarray
    centre: np.ndarray

    def factors(self, state: tuple) -> Factors:  # type: ignore[override]
        problem, columns = state
        components = columns[:, :-1] * self.sign
        Z = times_dense(problem.X, components) - np.outer(
            problem.rows.scale, self.centre * self.sign
        )
        mean = (columns[:, -1] / problem.columns.scale)[problem.columns.group]
        return Factors.of(
            problem.rows.expand(from_dense(Z)),
            problem.columns.expand(from_dense(components)),
            problem.owned,
            mean,
        )
