"""One form for a finished fit: no dust, no dead factors, unit rows of H, the strongest factor first."""

from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from factorscore.kernels.rows import only
from factorscore.models.fits import Factors, Summary
from factorscore.runtime.stages import Done, Stage
from factorscore.runtime.sums import Largest

DUST = 1e-6  # of a factor's largest loading


def peaks(loadings: sp.csr_array) -> np.ndarray:
    """Each factor's largest loading, whatever its sign."""
    largest = np.zeros(loadings.shape[1], np.float32)
    np.maximum.at(largest, loadings.indices, np.abs(loadings.data))
    return largest


def squares(loadings: sp.csr_array) -> np.ndarray:
    """Each factor's sum of squares."""
    return np.bincount(loadings.indices, np.square(loadings.data, dtype=np.float64), loadings.shape[1]).astype(float)


@dataclass(frozen=True)
class Canonical(Stage):
    """The last stages of a chain. Subclasses say how their state becomes Factors."""

    summary: Summary

    def factors(self, state: Factors) -> Factors:
        return state

    def work(self, state: Factors) -> tuple[Factors, tuple]:
        factors = self.factors(state)
        return factors, (Largest(peaks(factors.W)), Largest(peaks(factors.H)))

    def advance(self, total: tuple) -> Stage:
        return _Sweep(self.summary, DUST * total[0].value, DUST * total[1].value)

    def words(self) -> str:
        return "finishing"


@dataclass(frozen=True)
class _Sweep(Canonical):
    W_floor: np.ndarray
    H_floor: np.ndarray

    def work(self, state: Factors) -> tuple[Factors, tuple]:
        W, H = state.W, state.H
        in_H = np.abs(H.data) >= self.H_floor[H.indices].clip(1e-30)
        in_W = np.abs(W.data) >= self.W_floor[W.indices].clip(1e-30)
        factors = replace(state, W=only(W, in_W), H=only(H, in_H), counted=state.counted[in_H])
        return factors, (squares(factors.W), squares(factors.own_H()))

    def advance(self, total: tuple) -> Stage:
        W_length, H_length = np.sqrt(total)
        strength = W_length * H_length
        order = np.argsort(-strength, kind="stable")[: np.count_nonzero(strength)]
        program = None if self.summary.program is None else self.summary.program[order]
        place = np.full(len(strength), -1, np.int32)
        place[order] = np.arange(len(order))
        return _Arrange(replace(self.summary, strength=strength[order], program=program), place, H_length)


@dataclass(frozen=True)
class _Arrange(Canonical):
    place: np.ndarray
    H_length: np.ndarray

    def work(self, state: Factors) -> tuple[Factors, tuple]:
        W = self._moved(state.W, state.W.data * self.H_length[state.W.indices])
        H = self._moved(state.H, state.H.data / self.H_length.clip(1e-30)[state.H.indices])
        all_counted = state.counted.all()
        counted = np.ones(H.nnz, bool) if all_counted else self._moved(state.H, state.counted).data > 0
        return replace(state, W=W, H=H, counted=counted), ()

    def _moved(self, loadings: sp.csr_array, values: np.ndarray) -> sp.csr_array:
        place = self.place[loadings.indices]
        shape = (loadings.shape[0], self.summary.factors)
        moved = only(sp.csr_array((values, place, loadings.indptr), shape), place >= 0)
        moved.sort_indices()
        return moved

    def advance(self, total: tuple) -> Done:  # type: ignore[override]
        return Done(self.summary)
