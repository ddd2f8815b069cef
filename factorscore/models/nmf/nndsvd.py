"""The NNDSVD start (Boutsidis and Gallopoulos, 2008).

Each pair of singular vectors gives a factor: its positive halves or its negative ones, whichever
are larger. An SVD's cost grows with the square of k, so a fit with very many factors takes only
its first few from one, and seeds the others from paragraphs (see `reseeding`).
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from factorscore.kernels.nmf import gram_and_peaks
from factorscore.kernels.products import times_dense
from factorscore.kernels.svd import choose_halves, large_parts, signed_parts
from factorscore.models.canonical import LEAST_LOADING
from factorscore.models.fits import Peaks
from factorscore.models.linalg.problem import Problem
from factorscore.models.linalg.selection import Selection
from factorscore.models.linalg.svd import MOST_DEGREE, Basis, Spectrum, SvdGoal
from factorscore.models.nmf.descent import Descent, Iterate, UpdateW
from factorscore.models.nmf.schedule import COARSE_FLOOR, EFFORTS, WAVES, Schedule
from factorscore.models.nmf.sharing import Loadings, from_owners, no_loadings, own_scale, own_shared
from factorscore.runtime.pools import Pooled, pooled
from factorscore.runtime.sizes import Sized
from factorscore.runtime.stages import Fork, Stage, StageFrom
from factorscore.runtime.sums import Largest, add

# The start decides which of many small records get a factor, so it must be good.
MOST_PASSES = 12
LEAST_GAIN = 0.03  # of each squared value, since the last look
SHARE_OF_SPREAD = 0.05  # the gain must also be this small, beside the fall from first to last
MOST_VECTORS = 256  # the largest k that starts wholly from an SVD
FIRST_VECTORS = 54  # for a larger k: with the spare ones, one vector of the kernels


def vectors_for(k: int) -> int:
    return k if k <= MOST_VECTORS else FIRST_VECTORS


@dataclass(frozen=True)
class NmfStart(SvdGoal):
    """Its own k counts the singular vectors."""

    max_iter: int
    factors: int

    most_degree = MOST_DEGREE

    def next_stage(self, spectrum: Spectrum) -> StageFrom[Pooled[Basis]] | None:
        if spectrum.passes >= MOST_PASSES or spectrum.mean_gain(self.k) <= self._enough(spectrum):
            return self.descend(spectrum)
        return None

    def _enough(self, spectrum: Spectrum) -> float:
        """Where the values are nearly equal, they settle long before their vectors come apart."""
        first, last = np.square(spectrum.values[[0, self.k - 1]])
        return min(LEAST_GAIN, SHARE_OF_SPREAD * float(first / max(last, 1e-30) - 1))

    def descend(self, spectrum: Spectrum) -> StageFrom:
        return self.start_from(spectrum, self.factors)

    def start_from(self, spectrum: Spectrum, k: int) -> StageFrom[Pooled[Basis]]:
        return _MeasureHalves(replace(self, factors=k), spectrum.leading(min(k, self.k)))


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
    own_V: np.ndarray  # and for the shared ones that the block owns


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
class _MeasureHalves(Stage[Pooled[Basis], _SingularVectors, _BothSides]):
    goal: NmfStart
    rotation: np.ndarray

    def work(self, state: Pooled[Basis]) -> tuple[_SingularVectors, _BothSides]:
        basis, (XtY,) = state.state, state.totals
        problem, U = basis.problem, basis.Y @ self.rotation
        V = times_dense(problem.private_XT, U)
        own_V = XtY[own_shared(problem)] @ self.rotation
        V_halves = add(_Halves.of(V, problem.private_scale), _Halves.of(own_V, own_scale(problem)))
        block = int(basis.row_hash.max(initial=0))
        vectors = _SingularVectors(block, problem, basis.selection, U, V, own_V)
        return vectors, _BothSides(_Halves.of(U, problem.rows.scale), V_halves)

    def advance(self, total: _BothSides) -> StageFrom[_SingularVectors]:
        U, V = total
        W_gain, H_gain, W_peaks, H_peaks = choose_halves(
            U.squares, V.squares, U.peaks.value, V.peaks.value
        )
        return _TakeHalves(self.goal, W_gain, H_gain, Peaks(W_peaks, H_peaks))


@dataclass(frozen=True)
class _TakeHalves(Stage[_SingularVectors, Pooled[Iterate], np.ndarray]):
    """The message is HᵀH."""

    goal: NmfStart
    W_gain: np.ndarray
    H_gain: np.ndarray
    peaks: Peaks

    def work(self, state: _SingularVectors) -> tuple[Pooled[Iterate], np.ndarray]:
        problem, floor, k = state.problem, self.peaks.times(COARSE_FLOOR), len(self.H_gain)
        W = large_parts(state.U, self.W_gain, floor.W, problem.rows.scale)
        H = large_parts(state.V, self.H_gain, floor.H, problem.private_scale)
        own_H = large_parts(state.own_V, self.H_gain, floor.H, own_scale(problem))
        gram, _ = gram_and_peaks(H, problem.private_scale, k)
        own_gram, _ = gram_and_peaks(own_H, own_scale(problem), k)
        if state.selection:
            selection, problem = state.selection, state.selection.problem
            W, H = selection.all_rows(W), selection.all_private_columns(H)
        start = Loadings(W, H, no_loadings(problem.shared))
        iterate = Iterate(state.block, problem, start, start)
        return pooled(iterate, from_owners(problem, own_H.matrix(k))), gram + own_gram

    def advance(self, total: np.ndarray) -> StageFrom[Pooled[Iterate]]:
        view = self.goal.view
        fine_floor = LEAST_LOADING if view.ranks_cells else COARSE_FLOOR
        schedule = Schedule(self.goal.max_iter, fine_floor, EFFORTS[view.purpose])
        if self.goal.factors <= self.goal.k:
            return UpdateW(Descent(schedule, total, self.peaks))
        unseeded = (0, self.goal.factors - len(total))
        peaks = Peaks(np.pad(self.peaks.W, unseeded), np.pad(self.peaks.H, unseeded))
        return UpdateW(Descent(replace(schedule, waves=WAVES), np.pad(total, unseeded), peaks))
