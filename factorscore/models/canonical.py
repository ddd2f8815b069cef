"""One form for a finished fit: no tiny loadings or dead factors, unit H rows, strongest first."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from factorscore.kernels.rows import keep_cells
from factorscore.models.fits import Factors, Peaks, Summary, sizes_of
from factorscore.runtime.stages import Done, Stage, StageFrom, State

LEAST_LOADING = 1e-6  # of a factor's largest


@dataclass(frozen=True)
class Finish(Stage[State, Factors, Peaks]):
    """The start of a chain's last stages. Subclasses say how their state becomes Factors."""

    summary: Summary

    @abstractmethod
    def factors(self, state: State) -> Factors: ...

    def work(self, state: State) -> tuple[Factors, Peaks]:
        factors = self.factors(state)
        return factors, factors.peaks()

    def advance(self, total: Peaks) -> StageFrom[Factors]:
        return _DropTiny(self.summary, total.times(LEAST_LOADING))

    def status(self) -> str:
        return "finishing"


class _Squares(NamedTuple):
    """Each factor's sums of squares."""

    W: np.ndarray
    H: np.ndarray


@dataclass(frozen=True)
class _DropTiny(Stage[Factors, Factors, _Squares]):
    summary: Summary
    floor: Peaks

    def work(self, state: Factors) -> tuple[Factors, _Squares]:
        factors = state.above(self.floor)
        return factors, _Squares(sizes_of(factors.W).squares, sizes_of(factors.own_H()).squares)

    def advance(self, total: _Squares) -> StageFrom[Factors]:
        H_length = np.sqrt(total.H)
        strength = np.sqrt(total.W) * H_length
        order = np.argsort(-strength, kind="stable")[: np.count_nonzero(strength)]
        place = np.full(len(strength), -1, np.int32)
        place[order] = np.arange(len(order))
        summary = self.summary.ordered(order, strength[order])
        return _Arrange(summary, place, H_length.astype(np.float32))

    def status(self) -> str:
        return "finishing"


@dataclass(frozen=True)
class _Arrange(Stage[Factors, Factors, None]):
    summary: Summary
    place: np.ndarray  # each factor's new number, or -1 if it is dead
    H_length: np.ndarray

    def work(self, state: Factors) -> tuple[Factors, None]:
        W = self._moved(state.W, state.W.data * self.H_length[state.W.indices])
        H = self._moved(state.H, state.H.data / self.H_length.clip(1e-30)[state.H.indices])
        if state.counted.all():
            counted = np.ones(H.nnz, bool)
        else:
            counted = self._moved(state.H, state.counted.astype(np.float32)).data > 0
        return replace(state, W=W, H=H, counted=counted), None

    def _moved(self, loadings: sp.csr_array, values: np.ndarray) -> sp.csr_array:
        place = self.place[loadings.indices]
        shape = (loadings.shape[0], self.summary.factors)
        moved = sp.csr_array((values, place, loadings.indptr), shape)
        if shape != loadings.shape:
            moved = keep_cells(moved, place >= 0)
        moved.sort_indices()
        return moved

    def advance(self, total: None) -> Done[Summary]:
        return Done(self.summary)

    def status(self) -> str:
        return "finishing"
