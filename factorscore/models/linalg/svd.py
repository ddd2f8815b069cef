"""Leading singular vectors by shifted subspace iteration, one merge a pass.

Each block holds its rows of a basis Y. The merge adds up YᵀY, and Xᵀ Y for the shared columns, and sends back the
small matrix that makes Y orthonormal. The shift is that of dashSVD (Feng, Yu, Xie and Tang, 2024).
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from factorscore.corpus.blocks import Block
from factorscore.kernels.hashing import mix, random_rows, salt
from factorscore.kernels.svd import power_pass, times_dense
from factorscore.models.linalg.problem import Problem, make_problem
from factorscore.models.views import View
from factorscore.runtime.sizes import Sized
from factorscore.runtime.stages import Done, Stage
from factorscore.runtime.sums import SomeRows

SPARE_VECTORS = 10
NEGLIGIBLE = 1e-3  # of the largest singular value: float32 cannot tell less from zero


@dataclass(frozen=True)
class Basis(Sized):
    """A block's state."""

    problem: Problem
    Y: np.ndarray


@dataclass(frozen=True)
class Spectrum(Sized):
    """What is known after some passes. U = Y @ rotation is orthonormal, in order of singular value."""

    passes: int
    values: np.ndarray
    earlier_values: np.ndarray
    rotation: np.ndarray
    shared: SomeRows  # Xᵀ Y

    def has_settled(self, k: int, least_gain: float) -> bool:
        """The last pass added under this share to the first k squared values."""
        now, before = (np.square(values[:k]).sum() for values in (self.values, self.earlier_values))
        return self.passes > 2 and bool(now - before <= least_gain * now)

    def leading(self, k: int) -> tuple[np.ndarray, SomeRows]:
        """The rotation, and the shared rows of Xᵀ U, for up to k vectors that are not noise."""
        rotation = self.rotation[
            :, : min(k, int((self.values > NEGLIGIBLE * self.values[0]).sum()))
        ]
        return rotation, SomeRows(self.shared.numbers, self.shared.values @ rotation)


@dataclass(frozen=True)
class SvdGoal(ABC):
    """What the vectors are for: how many, when they are good enough, and what follows."""

    view: View
    k: int

    centred = False  # subtract the column means, implicitly

    @abstractmethod
    def next_stage(self, spectrum: Spectrum) -> Stage | Done | None:
        """None asks for another pass."""

    def width(self) -> int:
        return self.k + SPARE_VECTORS + self.centred


@dataclass(frozen=True)
class RandomBasis(Stage):
    """The first stage. Its state is a Block."""

    goal: SvdGoal

    def work(self, state: Block) -> tuple[Basis, tuple]:
        view = self.goal.view
        problem = make_problem(
            view.shown(state), view.rows(state), state.layout.shared_ids, state.layout.owned
        )
        hashes = mix(mix(state.layout.row_hash, view.salt), salt("basis"))
        return report_basis(
            problem,
            random_rows(hashes, problem.rows.group, problem.rows.scale, self.goal.width()),
            self.goal,
        )

    def advance(self, total: tuple) -> Stage:
        return _Pass.after(self.goal, first_spectrum(total, self.goal), 0.0)


def first_spectrum(total: tuple, goal: SvdGoal) -> Spectrum:
    """From the sum of `report_basis` messages, for a basis that says nothing yet of the singular values."""
    gram, shared = total
    return Spectrum(0, np.zeros(1), np.zeros(1), _orthonormalise(gram, goal)[1], shared)


@dataclass(frozen=True)
class _Pass(Stage):
    goal: SvdGoal
    done: int
    values: np.ndarray
    rotation: np.ndarray
    shared: SomeRows  # Xᵀ Q
    shift: float

    @classmethod
    def after(cls, goal: SvdGoal, spectrum: Spectrum, shift: float) -> "_Pass":
        shared = SomeRows(spectrum.shared.numbers, spectrum.shared.values @ spectrum.rotation)
        return cls(goal, spectrum.passes, spectrum.values, spectrum.rotation, shared, shift)

    def work(self, state: Basis) -> tuple[Basis, tuple]:
        problem = state.problem
        Y = power_pass(
            problem.XT, state.Y @ self.rotation, self.shared.at(problem.shared_ids), self.shift
        )
        return report_basis(problem, Y, self.goal)

    def advance(self, total: tuple) -> Stage | Done:
        gram, shared = total
        lengths, rotation = _orthonormalise(gram, self.goal)
        squares = lengths + self.shift
        spectrum = Spectrum(self.done + 1, np.sqrt(squares), self.values, rotation, shared)
        return self.goal.next_stage(spectrum) or _Pass.after(
            self.goal, spectrum, max(self.shift, float(squares[-1]) / 2)
        )


def report_basis(problem: Problem, Y: np.ndarray, goal: SvdGoal) -> tuple[Basis, tuple]:
    if goal.centred:
        Y[:, -1] = problem.rows.scale  # the vector of ones, on merged rows
    return Basis(problem, Y), (
        (Y.T @ Y).astype(np.float64),
        SomeRows(problem.shared_ids, times_dense(problem.shared_XT, Y)),
    )


def _orthonormalise(gram: np.ndarray, goal: SvdGoal) -> tuple[np.ndarray, np.ndarray]:
    """Y's singular values, and the matrix that turns Y into its singular vectors.

    Centring the columns of X is the same as keeping those vectors orthogonal to the vector of ones.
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
