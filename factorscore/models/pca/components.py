"""From a basis to the components: orthonormal, by variance, each largest loading positive."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from factorscore.kernels.products import times_dense
from factorscore.kernels.rows import from_dense
from factorscore.kernels.svd import signed_parts
from factorscore.models.canonical import Finish
from factorscore.models.fits import Factors, Summary
from factorscore.models.linalg.problem import Problem
from factorscore.models.linalg.svd import NEGLIGIBLE, Basis
from factorscore.runtime.pools import Pool, Pooled, pooled
from factorscore.runtime.sizes import Sized
from factorscore.runtime.stages import Stage, StageFrom
from factorscore.runtime.sums import Largest

ROUNDING = 1e-9  # of ‖X‖²: a centred sum of squares below this is zero


@dataclass(frozen=True)
class _PcaSummary(Summary):
    """Turns the strengths into variances, once they are known."""

    height: int = 0
    centred_squares: float = 0

    def ordered(self, order: np.ndarray, strength: np.ndarray) -> Summary:
        shares = strength**2 / self.centred_squares
        variances = strength**2 / max(self.height - 1, 1)
        return Summary(
            self.iterations,
            self.converged,
            strength,
            variance_explained=min(float(shares.sum()), 1.0),
            facts={"variances": variances.tolist(), "variance_shares": shares.tolist()},
        )


@dataclass(frozen=True)
class _ColumnVectors(Sized):
    """A block's state. The last item of each vector is the column's sum, or its mean."""

    problem: Problem
    V: np.ndarray


class _Projection(NamedTuple):
    U_sums: np.ndarray
    squares: float  # ‖X‖²
    height: int


@dataclass(frozen=True)
class Project(Stage[Pooled[Basis], Pooled[_ColumnVectors], _Projection]):
    """Find V = Xᵀ U, whose own singular vectors are the components."""

    k: int
    summary: Summary
    rotation: np.ndarray

    def work(self, state: Pooled[Basis]) -> tuple[Pooled[_ColumnVectors], _Projection]:
        problem, U = state.state.problem, state.state.Y @ self.rotation
        U[:, -1] = problem.rows.scale
        shared, private = np.split(times_dense(problem.XT, U), [problem.shared])
        projection = _Projection(
            U_sums=problem.rows.scale.astype(float) @ U[:, :-1],
            squares=float(np.square(problem.X.data, dtype=float).sum()),
            height=int((problem.rows.group >= 0).sum()),
        )
        vectors = _ColumnVectors(problem, private)
        return pooled(vectors, Pool(problem.shared_ids, shared)), projection

    def advance(self, total: _Projection) -> StageFrom[Pooled[_ColumnVectors]]:
        return _Decompose(self.k, self.summary, total)


@dataclass(frozen=True)
class _Decompose(Stage[Pooled[_ColumnVectors], _ColumnVectors, np.ndarray]):
    """Join the shared rows of V to the private ones. The message is VᵀV."""

    k: int
    summary: Summary
    projection: _Projection

    def work(self, state: Pooled[_ColumnVectors]) -> tuple[_ColumnVectors, np.ndarray]:
        problem, private, (shared,) = state.state.problem, state.state.V, state.totals
        gram = _gram(private) + _gram(shared[problem.owned[: problem.shared]])
        return _ColumnVectors(problem, np.concatenate([shared, private])), gram

    def advance(self, total: np.ndarray) -> StageFrom[_ColumnVectors]:
        gram, (U_sums, squares, height) = total, self.projection
        height = max(height, 1)
        # U is orthogonal to the ones only up to rounding.
        centring = np.vstack([np.eye(len(U_sums)), -U_sums / height])
        values, vectors = np.linalg.eigh(centring.T @ gram @ centring)
        values, vectors = values[::-1], vectors[:, ::-1]
        noise = max(NEGLIGIBLE**2 * values[0], ROUNDING * squares)
        k = min(self.k, int((values > noise).sum()))
        rotation = np.zeros((len(gram), k + 1))
        rotation[:, :k] = centring @ vectors[:, :k] / np.sqrt(values[:k])
        rotation[-1, k] = 1 / height
        centre = rotation[:, :k].T @ gram @ rotation[:, k]
        summary = _PcaSummary(
            self.summary.iterations,
            self.summary.converged,
            height=height,
            centred_squares=squares - gram[-1, -1] / height,
        )
        return _Orient(summary, rotation.astype(np.float32), centre.astype(np.float32))


def _gram(V: np.ndarray) -> np.ndarray:
    wide = V.astype(np.float64)
    return wide.T @ wide


@dataclass(frozen=True)
class _Orient(Stage[_ColumnVectors, _ColumnVectors, Largest]):
    """Find the components, and each one's largest positive and largest negative loading."""

    summary: Summary
    rotation: np.ndarray  # from V to the components, and last the mean
    centre: np.ndarray  # the mean, on each component

    def work(self, state: _ColumnVectors) -> tuple[_ColumnVectors, Largest]:
        problem = state.problem
        V = state.V @ self.rotation
        _, peaks = signed_parts(V, problem.columns.scale)
        return _ColumnVectors(problem, V), Largest(peaks[:, :-1])

    def advance(self, total: Largest) -> StageFrom[_ColumnVectors]:
        positive, negative = total.value
        sign = np.where(positive >= negative * (1 - 1e-4), 1, -1).astype(np.float32)
        return _FinishPca(self.summary, sign, self.centre)


@dataclass(frozen=True)
class _FinishPca(Finish[_ColumnVectors]):
    sign: np.ndarray
    centre: np.ndarray

    def factors(self, state: _ColumnVectors) -> Factors:
        problem = state.problem
        components = state.V[:, :-1] * self.sign
        offset = np.outer(problem.rows.scale, self.centre * self.sign)
        W = problem.rows.expand(from_dense(times_dense(problem.X, components) - offset))
        H = problem.columns.expand(from_dense(components))
        mean = (state.V[:, -1] / problem.columns.scale)[problem.columns.group]
        return Factors.of(W, H, problem.owned, mean)
