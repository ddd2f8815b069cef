"""Leading singular vectors by filtered subspace iteration, one merge a pass.

Each block holds its rows of a basis Y, and pools Xᵀ Y for the shared columns. The merge adds up
YᵀY, and sends back the small matrix that makes Y orthonormal. That costs more than a pass, so a few
passes come between two such looks at the spectrum, and together apply a Chebyshev polynomial (Zhou,
Saad, Tiago and Chelikowsky, 2006).
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from factorscore.corpus.blocks import Block
from factorscore.kernels.hashing import mix, random_rows, salt
from factorscore.kernels.lanes import NARROW
from factorscore.kernels.products import power_pass, times_dense
from factorscore.kernels.scratch import empty_dense
from factorscore.models.linalg.filters import Filter
from factorscore.models.linalg.problem import Problem, make_problem
from factorscore.models.linalg.selection import Selection
from factorscore.models.views import View
from factorscore.runtime.pools import Pool, Pooled, pooled
from factorscore.runtime.sizes import Sized
from factorscore.runtime.stages import Done, Stage, StageFrom

SPARE_VECTORS = 10
FEW_ROWS = 8  # for each vector
MOST_DEGREE = 3  # of a filter: a higher one would overshoot the accuracy that a start needs
NEGLIGIBLE = 1e-3  # of the largest singular value: float32 cannot tell less from zero


@dataclass(frozen=True)
class Basis(Sized):
    """A block's state. Its pool has Xᵀ Y for the shared columns."""

    problem: Problem
    row_hash: np.ndarray  # of the rows before they were merged
    Y: np.ndarray
    selection: Selection | None = None  # if `problem` has only some of the block's rows


@dataclass(frozen=True)
class Spectrum(Sized):
    """What is known after some passes. U = Y @ rotation is orthonormal, largest value first."""

    passes: int
    values: np.ndarray
    earlier_values: np.ndarray
    rotation: np.ndarray

    def has_settled(self, k: int, least_gain: float) -> bool:
        """The last pass added under this share to the first k squared values."""
        now = np.square(self.values[:k]).sum()
        before = np.square(self.earlier_values[:k]).sum()
        return self.passes > 2 and bool(now - before <= least_gain * now)

    def mean_gain(self, k: int) -> float:
        """The share that each of the first k squared values gained since the last look."""
        if self.passes <= 2:
            return 1.0
        now, before = self.values[:k], self.earlier_values[:k]
        is_real = now > NEGLIGIBLE * now[0]
        return float(1 - np.square(before[is_real] / now[is_real]).mean()) if is_real.any() else 0.0

    def leading(self, k: int) -> np.ndarray:
        """The rotation for up to k vectors that are not noise."""
        rank = int((self.values > NEGLIGIBLE * self.values[0]).sum())
        return self.rotation[:, : min(k, rank)]


@dataclass(frozen=True)
class SvdGoal(ABC):
    """What the vectors are for: how many, when they are good enough, and what follows."""

    view: View
    k: int

    centred = False  # subtract the column means, implicitly
    most_degree = 1  # passes between two looks at the spectrum

    @abstractmethod
    def next_stage(self, spectrum: Spectrum) -> StageFrom[Pooled[Basis]] | Done | None:
        """None asks for another pass."""

    def width(self) -> int:
        """Whole cache lines are the fastest."""
        return -(-(self.k + SPARE_VECTORS + self.centred) // NARROW) * NARROW


@dataclass(frozen=True)
class RandomBasis(Stage[Block | Pooled[Basis], Pooled[Basis], np.ndarray]):
    """The first stage. From a Basis, it starts again with the width of its own goal."""

    goal: SvdGoal

    def work(self, state: Block | Pooled[Basis]) -> tuple[Pooled[Basis], np.ndarray]:
        if isinstance(state, Pooled):
            return random_basis(state.state.problem, state.state.row_hash, self.goal)
        return random_basis(problem_of(state, self.goal.view), state.layout.row_hash, self.goal)

    def advance(self, total: np.ndarray) -> StageFrom[Pooled[Basis]]:
        return first_pass(self.goal, total)


def problem_of(block: Block, view: View) -> Problem:
    layout = block.layout
    return make_problem(view.shown(block), view.rows(block), layout.shared_ids, layout.owned)


def random_basis(
    problem: Problem, row_hash: np.ndarray, goal: SvdGoal
) -> tuple[Pooled[Basis], np.ndarray]:
    hashes = mix(mix(row_hash, goal.view.salt), salt("basis"))
    Y = random_rows(hashes, problem.rows.group, problem.rows.scale, goal.width())
    if goal.centred:
        return with_products(Basis(problem, row_hash, Y), goal)
    return _with_shared(Basis(problem, row_hash, Y)), np.array(np.vdot(Y, Y) / goal.width(), float)


def first_pass(goal: SvdGoal, total: np.ndarray) -> StageFrom[Pooled[Basis]]:
    """`total` is YᵀY if Y must be centred. If not, it is the mean of that matrix's diagonal.

    Random vectors are near enough to orthogonal as they are.
    """
    if goal.centred:
        return _Pass.after(goal, first_spectrum(total, goal), Filter(edge=0.0, degree=1))
    first = Filter(edge=0.0, degree=1, length=float(np.sqrt(total)) or 1.0)
    return _Pass(goal, passes=0, values=np.zeros(1), filter=first, root=0, rotation=None)


def first_spectrum(total: np.ndarray, goal: SvdGoal) -> Spectrum:
    """For a basis that says nothing yet of the singular values."""
    _, rotation = _orthonormalise(total, goal)
    return Spectrum(0, np.zeros(1), np.zeros(1), rotation)


@dataclass(frozen=True)
class _Pass(Stage[Pooled[Basis], Pooled[Basis], np.ndarray]):
    """One root of a filter. The first also makes Y orthonormal, and the last measures it."""

    goal: SvdGoal
    passes: int  # before this one
    values: np.ndarray
    filter: Filter
    root: int
    rotation: np.ndarray | None

    @classmethod
    def after(cls, goal: SvdGoal, spectrum: Spectrum, filter: Filter) -> "_Pass":
        rotation = spectrum.rotation * np.float32(filter.scale())
        return cls(goal, spectrum.passes, spectrum.values, filter, 0, rotation)

    @property
    def is_last(self) -> bool:
        return self.root + 1 == self.filter.degree

    def work(self, state: Pooled[Basis]) -> tuple[Pooled[Basis], np.ndarray]:
        basis, (shared,) = state.state, state.totals
        problem, Q = basis.problem, basis.Y
        if self.rotation is not None:
            Q = np.matmul(Q, self.rotation, out=empty_dense(*Q.shape))
            shared = shared @ self.rotation
        Y = power_pass(problem.X, problem.XT, Q, shared, self.filter.root(self.root))
        if self.is_last:
            return with_products(replace(basis, Y=Y), self.goal)
        return _with_shared(replace(basis, Y=Y)), np.zeros(0)

    def advance(self, total: np.ndarray) -> StageFrom[Pooled[Basis]] | Done:
        passes = self.passes + 1
        if not self.is_last:
            return replace(self, passes=passes, root=self.root + 1, rotation=None)
        lengths, rotation = _orthonormalise(total, self.goal)
        squares = self.filter.eigenvalues(lengths)
        spectrum = Spectrum(passes, np.sqrt(squares), self.values, rotation)
        stage = self.goal.next_stage(spectrum)
        if stage:
            return stage
        return _Pass.after(self.goal, spectrum, self.filter.next(squares, self.goal.most_degree))


def with_products(basis: Basis, goal: SvdGoal) -> tuple[Pooled[Basis], np.ndarray]:
    """A block's new basis, and its message, which is YᵀY."""
    Y = basis.Y
    if goal.centred:
        Y[:, -1] = basis.problem.rows.scale  # the vector of ones, on merged rows
    if len(Y) < FEW_ROWS * Y.shape[1]:
        Y = Y.astype(np.float64)  # its rank may be short, and float32 would blur the zero values
    return _with_shared(basis), (Y.T @ Y).astype(np.float64)


def _with_shared(basis: Basis) -> Pooled[Basis]:
    problem = basis.problem
    return pooled(basis, Pool(problem.shared_ids, times_dense(problem.shared_XT, basis.Y)))


def _orthonormalise(gram: np.ndarray, goal: SvdGoal) -> tuple[np.ndarray, np.ndarray]:
    """Y's singular values, and the matrix that turns Y into its singular vectors.

    To centre the columns of X is to keep those vectors orthogonal to the vector of ones.
    """
    basis = np.eye(len(gram))
    # Beyond the rank, Y is rounding error, which must not be scaled up to length 1.
    noise = max(1e-6 * np.sqrt(gram.diagonal()[: len(gram) - goal.centred].max()), 1e-12)
    if goal.centred:
        basis = (basis - np.outer(basis[-1], gram[-1] / max(gram[-1, -1], 1e-30)))[:, :-1]
        gram = basis.T @ gram @ basis
    squares, vectors = np.linalg.eigh(gram)
    lengths = np.sqrt(squares[::-1].clip(0))
    rotation = np.zeros((len(basis), len(basis)), np.float32)
    rotation[:, : len(lengths)] = basis @ vectors[:, ::-1] / lengths.clip(noise)
    return lengths, rotation
