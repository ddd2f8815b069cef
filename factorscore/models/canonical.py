"""One form for a finished fit: no dust, no dead factors, unit rows of H, the strongest factor first."""

from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from factorscore.kernels.rows import keep_cells
from factorscore.models.fits import Factors, Summary, sizes_of
from factorscore.runtime.stages import Done, Stage

DUST = 1e-6  # of a factor's largest loading


@dataclass(frozen=True)
class Canonical(Stage):
    """The last stages of a chain. Subclasses say how their state becomes Factors."""

    summary: Summary

    def factors(self, state: Factors) -> Factors:
        return state

    def work(self, state: Factors) -> tuple[Factors, tuple]:
        factors = self.factors(state)
        return factors, factors.peaks()

    def advance(self, total: tuple) -> Stage:
        return _Sweep(self.summary, DUST * total[0].value, DUST * total[1].value)

    def words(self) -> str:
        return "finishing"


@dataclass(frozen=True)
class _Sweep(Canonical):
    W_floor: np.ndarray
    H_floor: np.ndarray

    def work(self, state: Factors) -> tuple[Factors, tuple]:
        factors = state.above(self.W_floor, self.H_floor)
        return factors, (sizes_of(factors.W).squares, sizes_of(factors.own_H()).squares)

    def advance(self, total: tuple) -> Stage:
        W_length, H_length = np.sqrt(total)
        strength = W_length * H_length
        order = np.argsort(-strength, kind="stable")[: np.count_nonzero(strength)]
        program = None if self.summary.program is None else self.summary.program[order]
        place = np.full(len(strength), -1, np.int32)
        place[order] = np.arange(len(order))
        return _Arrange(
            replace(self.summary, strength=strength[order], program=program),
            place,
            H_length.astype(np.float32),
        )


@dataclass(frozen=True)
class _Arrange(Canonical):
    place: np.ndarray
    H_length: np.ndarray

    def work(self, state: Factors) -> tuple[Factors, tuple]:
        W = self._moved(state.W, state.W.data * self.H_length[state.W.indices])
        H = self._moved(state.H, state.H.data / self.H_length.clip(1e-30)[state.H.indices])
        all_counted = state.counted.all()
        counted = (
            np.ones(H.nnz, bool)
            if all_counted
            else self._moved(state.H, state.counted.astype(np.float32)).data > 0
        )
        return replace(state, W=W, H=H, counted=counted), ()

    def _moved(self, loadings: sp.csr_array, values: np.ndarray) -> sp.csr_array:
        place = self.place[loadings.indices]
        shape = (loadings.shape[0], self.summary.factors)
        moved = sp.csr_array((values, place, loadings.indptr), shape)
        moved = moved if shape == loadings.shape else keep_cells(moved, place >= 0)
        moved.sort_indices()
        return moved

    def advance(self, total: tuple) -> Done:  # type: ignore[override]
        return Done(self.summary)
