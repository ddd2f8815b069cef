"""The NNDSVD start (Boutsidis and Gallopoulos, 2008): the larger-signed half of each pair of singular vectors."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from factorscore.kernels.nmf import gram_and_peaks
from factorscore.kernels.rows import Rows
from factorscore.kernels.svd import choose_halves, large_parts, signed_parts, times_dense
from factorscore.models.canonical import DUST
from factorscore.models.linalg.problem import Problem
from factorscore.models.linalg.svd import Basis, Spectrum, SvdGoal
from factorscore.models.nmf.descent import COARSE_FLOOR, Descent, Iterate, UpdateW, spread_shared
from factorscore.runtime.sizes import Sized
from factorscore.runtime.stages import Fork, Stage
from factorscore.runtime.sums import Largest, SomeRows, add

MOST_PASSES = 12
LEAST_GAIN = 3e-3  # in a pass. The start decides which of many small records get a factor, so it must be good.


@dataclass(frozen=True)
class NmfStart(SvdGoal):
    max_iter: int
    shared_columns: int

    def next_stage(self, spectrum: Spectrum) -> Stage | None:
        return (
            self.descend(spectrum)
            if spectrum.passes >= MOST_PASSES or spectrum.has_settled(self.k, LEAST_GAIN)
            else None
        )

    def descend(self, spectrum: Spectrum) -> Stage:
        return self.start_from(spectrum, self.k)

    def start_from(self, spectrum: Spectrum, k: int) -> Stage:
        return _Measure(self, *spectrum.leading(k))


@dataclass(frozen=True)
class NmfStarts(NmfStart):
    """Several values of k from one SVD, that of the largest. It ends with a list of summaries."""

    ks: tuple[int, ...]

    def descend(self, spectrum: Spectrum) -> Stage:
        return Fork(tuple(self.start_from(spectrum, k) for k in self.ks))


@dataclass(frozen=True)
class _Vectors(Sized):
    problem: Problem
    U: np.ndarray
    V: np.ndarray  # Xᵀ U, for the private columns


def _halves(A: np.ndarray, scale: np.ndarray) -> tuple[np.ndarray, Largest]:
    squares, peaks = signed_parts(A, scale)
    return squares, Largest(peaks)


@dataclass(frozen=True)
class _Measure(Stage):
    goal: NmfStart
    rotation: np.ndarray
    shared: SomeRows

    def work(self, state: Basis) -> tuple[_Vectors, tuple]:
        problem, U = state.problem, state.Y @ self.rotation
        V = times_dense(problem.private_XT, U)
        return _Vectors(problem, U, V), (
            _halves(U, problem.rows.scale),
            _halves(V, problem.private_scale),
        )

    def advance(self, total: tuple) -> Stage:
        ones, k = np.ones(len(self.shared.numbers), np.float32), self.rotation.shape[1]
        (U_squares, U_peaks), (V_squares, V_peaks) = (
            total[0],
            add(total[1], _halves(self.shared.values, ones)),
        )
        W_gain, H_gain, W_peaks, H_peaks = choose_halves(
            U_squares, V_squares, U_peaks.value, V_peaks.value
        )
        shared = Rows(*large_parts(self.shared.values, H_gain, COARSE_FLOOR * H_peaks, ones))
        shared_H = spread_shared(shared, self.shared.numbers, self.goal.shared_columns, k)
        return _Seed(self.goal, W_gain, H_gain, W_peaks, H_peaks, shared_H)


@dataclass(frozen=True)
class _Seed(Stage):
    goal: NmfStart
    W_gain: np.ndarray
    H_gain: np.ndarray
    W_peaks: np.ndarray
    H_peaks: np.ndarray
    shared_H: sp.csr_array

    def work(self, state: _Vectors) -> tuple[Iterate, np.ndarray]:
        problem = state.problem
        W = Rows(
            *large_parts(state.U, self.W_gain, COARSE_FLOOR * self.W_peaks, problem.rows.scale)
        )
        H = Rows(
            *large_parts(state.V, self.H_gain, COARSE_FLOOR * self.H_peaks, problem.private_scale)
        )
        return Iterate(problem, W, H, (W, H)), gram_and_peaks(
            H, problem.private_scale, len(self.H_gain)
        )[0]

    def advance(self, total: np.ndarray) -> Stage:
        ones = np.ones(self.shared_H.shape[0], np.float32)
        H_gram = total + gram_and_peaks(Rows.of(self.shared_H), ones, len(total))[0]
        fine_floor = DUST if self.goal.view.ranks_cells else COARSE_FLOOR
        return UpdateW(
            Descent(
                self.goal.max_iter, fine_floor, self.shared_H, H_gram, self.W_peaks, self.H_peaks
            )
        )
