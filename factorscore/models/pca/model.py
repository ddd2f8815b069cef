"""Principal components: X ≈ mean + Z W, with the columns centred implicitly.

Either solver gives a basis for the paragraphs' side, from which `components` finds the answer.
"""

from dataclasses import dataclass, replace

import numpy as np

from factorscore.corpus.blocks import Block
from factorscore.kernels.rows import Rows, add_rows
from factorscore.kernels.stochastic import Epoch, pca_epoch
from factorscore.models.base import DEFAULT_SOLVER, Ability, Model, Shape
from factorscore.models.fits import Summary
from factorscore.models.linalg.epochs import Shown, Train, Trainer, Training
from factorscore.models.linalg.problem import make_problem
from factorscore.models.linalg.svd import (
    Basis,
    RandomBasis,
    Spectrum,
    SvdGoal,
    first_spectrum,
    with_products,
)
from factorscore.models.pca.components import Project
from factorscore.models.views import View
from factorscore.runtime.pools import Pooled
from factorscore.runtime.stages import Stage, StageFrom

LEAST_GAIN = 2e-6  # of the variance explained, in one pass
SGD_EPOCHS = 10
SGD_RATE = 0.05


@dataclass(frozen=True)
class Pca(Model):
    name = "pca"
    abilities = frozenset({Ability.REFIT, Ability.REBUILD, Ability.FACTORS, Ability.ORTHONORMAL})
    solvers = (DEFAULT_SOLVER, "sgd")

    def first_stage(self, k: int, view: View, shape: Shape) -> StageFrom[Block]:
        k = shape.rank_limit(k)
        if self.solver == "sgd":
            return Train(_Sgd(view, k, min(SGD_EPOCHS, self.max_iter)))
        return RandomBasis(_Subspace(view, k, self.max_iter))

    def bytes_per_fit(self, k: int, shape: Shape) -> float:
        return 16 * shape.entries + 20 * k * (shape.paragraphs + shape.columns)


@dataclass(frozen=True)
class _Subspace(SvdGoal):
    max_iter: int

    centred = True

    def next_stage(self, spectrum: Spectrum) -> StageFrom[Pooled[Basis]] | None:
        settled = spectrum.has_settled(self.k, LEAST_GAIN)
        if settled or spectrum.passes >= self.max_iter:
            return Project(self.k, Summary(spectrum.passes, settled), spectrum.rotation)
        return None


@dataclass(frozen=True)
class _SgdTraining(Training):
    Z: np.ndarray
    mean: np.ndarray
    chance: np.ndarray  # each column's share of the entries


@dataclass(frozen=True)
class _Sgd(Trainer[_SgdTraining]):
    def begin(self, shown: Shown, mean: np.ndarray) -> _SgdTraining:
        X, layout = shown.block.X, shown.block.layout
        size = 0.1 / self.k**0.5
        chance = np.bincount(X.indices, minlength=X.shape[1]) / max(X.nnz, 1)
        return _SgdTraining(
            shown.block,
            shown.rows,
            vectors=self.random_vectors(layout.column_hash, size),
            Z=self.random_vectors(layout.row_hash, size) * shown.rows[:, None],
            mean=mean,
            chance=chance.astype(np.float32),
        )

    def epoch(
        self, state: _SgdTraining, order: np.ndarray, hashes: np.ndarray, decay: float
    ) -> _SgdTraining:
        epoch = Epoch(Rows.of(state.block.X), order, hashes, SGD_RATE * decay)
        Z, W = pca_epoch(epoch, state.mean, state.chance, state.Z, state.vectors)
        return replace(state, vectors=W, Z=Z)

    def last_stage(self) -> StageFrom[Pooled[_SgdTraining]]:
        return _SgdBasis(_Subspace(self.view, self.k, self.epochs))


@dataclass(frozen=True)
class _SgdBasis(Stage[Pooled[_SgdTraining], Pooled[Basis], np.ndarray]):
    goal: _Subspace

    def work(self, state: Pooled[_SgdTraining]) -> tuple[Pooled[Basis], np.ndarray]:
        trained, layout = state.state, state.state.block.layout
        problem = make_problem(trained.block.X, trained.rows, layout.shared_ids, layout.owned)
        sums = add_rows(trained.Z, problem.rows.group.clip(0), problem.X.height)
        Y = np.pad(sums / problem.rows.scale[:, None], ((0, 0), (0, 1)))  # room for the ones
        return with_products(Basis(problem, layout.row_hash, Y), self.goal)

    def advance(self, total: np.ndarray) -> StageFrom[Pooled[Basis]]:
        rotation = first_spectrum(total, self.goal).rotation
        return Project(self.goal.k, Summary(self.goal.max_iter), rotation)
