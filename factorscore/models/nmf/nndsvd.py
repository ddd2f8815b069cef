"""The NNDSVD start (Boutsidis and Gallopoulos, 2008).

Each pair of singular vectors gives a factor: its positive halves or its negative ones, whichever
are larger.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from factorscore.kernels.nmf import gram_and_peaks
from factorscore.kernels.products import times_dense
from factorscore.kernels.rows import Rows
from factorscore.kernels.svd import choose_halves, large_parts, signed_parts
from factorscore.models.canonical import LEAST_LOADING
from factorscore.models.fits import Peaks
from factorscore.models.linalg.problem import Problem
from factorscore.models.linalg.selection import Selection
from factorscore.models.linalg.svd import MOST_DEGREE, Basis, Spectrum, SvdGoal
from factorscore.models.nmf.descent import Descent, Iterate, Loadings, UpdateW
from factorscore.models.nmf.schedule import COARSE_FLOOR, EFFORTS, Schedule
from factorscore.runtime.sizes import Sized
from factorscore.runtime.stages import Fork, Stage, StageFrom
from factorscore.runtime.sums import Largest, SomeRows, add

# The start decides which of many small records get a factor, so it must be good.
MOST_PASSES = 12
LEAST_GAIN = 0.03  # of each squared value, since the last look


@dataclass(frozen=True)
class NmfStart(SvdGoal):
    max_iter: int
    shared_columns: int

    most_degree = MOST_DEGREE

    def next_stage(self, spectrum: Spectrum) -> StageFrom[Basis] | None:
        if spectrum.passes >= MOST_PASSES or spectrum.mean_gain(self.k) <= LEAST_GAIN:
            return self.descend(spectrum)
        return None

    def descend(self, spectrum: Spectrum) -> StageFrom:
        return self.start_from(spectrum, self.k)

    def start_from(self, spectrum: Spectrum, k: int) -> StageFrom[Basis]:
        return _MeasureHalves(self, *spectrum.leading(k))


@dataclass(frozen=True)
class NmfStarts(NmfStart):
    """Several values of k from one SVD, that of the largest. It ends with a list of summaries."""

    ks: tuple[int, ...]

    def descend(self, spectrum: Spectrum) -> StageFrom:
        return Fork(tuple(self.start_from(spectrum, k) for k in self.ks))


@dataclass(frozen=True)
class _SingularVectors(Sized):
    block: int
    problem: Problem
    selection: Selection | None
    U: np.ndarray
    V: np.ndarray  # Xᵀ U, for the private columns


class _Halves(NamedTuple):
    """The sizes of each vector's positive half, and of its negative one."""

    squares: np.ndarray
    peaks: Largest

    @classmethod
    def of(cls, vectors: np.ndarray, scale: np.ndarray) -> "_Halves":
        squares, peaks = signed_parts(vectors, scale)
        return cls(squares, Largest(peaks))


class _BothSides(NamedTuple):
    U: _Halves
    V: _Halves


@dataclass(frozen=True)
class _MeasureHalves(Stage[Basis, _SingularVectors, _BothSides]):
    goal: NmfStart
    rotation: np.ndarray
    shared: SomeRows  # of V

    def work(self, state: Basis) -> tuple[_SingularVectors, _BothSides]:
        problem, U = state.problem, state.Y @ self.rotation
        V = times_dense(problem.private_XT, U)
        halves = _BothSides(_Halves.of(U, problem.rows.scale), _Halves.of(V, problem.private_scale))
        block = int(state.row_hash.max(initial=0))
        return _SingularVectors(block, problem, state.selection, U, V), halves

    def advance(self, total: _BothSides) -> StageFrom[_SingularVectors]:
        unscaled = np.ones(len(self.shared.numbers), np.float32)
        U, V = total.U, add(total.V, _Halves.of(self.shared.values, unscaled))
        W_gain, H_gain, W_peaks, H_peaks = choose_halves(
            U.squares, V.squares, U.peaks.value, V.peaks.value
        )
        H = large_parts(self.shared.values, H_gain, COARSE_FLOOR * H_peaks, unscaled)
        shared_H = H.scattered(self.shared.numbers, self.goal.shared_columns).matrix(len(H_gain))
        return _TakeHalves(self.goal, W_gain, H_gain, Peaks(W_peaks, H_peaks), shared_H)


@dataclass(frozen=True)
class _TakeHalves(Stage[_SingularVectors, Iterate, np.ndarray]):
    """The message is HᵀH."""

    goal: NmfStart
    W_gain: np.ndarray
    H_gain: np.ndarray
    peaks: Peaks
    shared_H: sp.csr_array

    def work(self, state: _SingularVectors) -> tuple[Iterate, np.ndarray]:
        problem, floor = state.problem, self.peaks.times(COARSE_FLOOR)
        start = Loadings(
            W=large_parts(state.U, self.W_gain, floor.W, problem.rows.scale),
            H=large_parts(state.V, self.H_gain, floor.H, problem.private_scale),
        )
        gram, _ = gram_and_peaks(start.H, problem.private_scale, len(self.H_gain))
        if state.selection:
            selection, problem = state.selection, state.selection.problem
            start = Loadings(selection.all_rows(start.W), selection.all_private_columns(start.H))
        return Iterate(state.block, problem, start, start), gram

    def advance(self, total: np.ndarray) -> StageFrom[Iterate]:
        unscaled = np.ones(self.shared_H.shape[0], np.float32)
        shared_gram, _ = gram_and_peaks(Rows.of(self.shared_H), unscaled, len(total))
        view = self.goal.view
        fine_floor = LEAST_LOADING if view.ranks_cells else COARSE_FLOOR
        schedule = Schedule(self.goal.max_iter, fine_floor, EFFORTS[view.purpose])
        return UpdateW(Descent(schedule, self.shared_H, total + shared_gram, self.peaks))
