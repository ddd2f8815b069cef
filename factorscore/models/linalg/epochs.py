"""Stochastic training: each block runs an epoch, then the shared columns' vectors are averaged."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import scipy.sparse as sp

from factorscore.corpus.blocks import Block
from factorscore.kernels.hashing import mix, random_rows, salt
from factorscore.models.views import View
from factorscore.runtime.sizes import Sized
from factorscore.runtime.stages import Stage, StageFrom
from factorscore.runtime.sums import SomeRows


@dataclass(frozen=True)
class Shown(Sized):
    """What a block's trainer sees."""

    block: Block  # with only the entries that are shown
    rows: np.ndarray  # which are shown


@dataclass(frozen=True)
class Training(Shown):
    """A block's state. A trainer that keeps more has a subclass."""

    vectors: np.ndarray  # of each column


T = TypeVar("T", bound=Training)


def with_shared(state: T, shared: SomeRows) -> T:
    """The state with the averaged vectors of its shared columns."""
    layout = state.block.layout
    if not layout.shared:
        return state
    vectors = np.concatenate([shared.at(layout.shared_ids), state.vectors[layout.shared :]])
    return replace(state, vectors=vectors)


@dataclass(frozen=True)
class Trainer(ABC, Generic[T]):
    view: View
    k: int
    epochs: int

    @abstractmethod
    def begin(self, shown: Shown, mean: np.ndarray) -> T:
        """The first state, given each column's mean."""

    @abstractmethod
    def epoch(self, state: T, order: np.ndarray, hashes: np.ndarray, decay: float) -> T:
        """Visit the paragraphs in this order. `decay` falls from 1 towards 0 over the epochs."""

    @abstractmethod
    def last_stage(self, shared: SomeRows) -> StageFrom[T]: ...

    def random_vectors(self, hashes: np.ndarray, size: float) -> np.ndarray:
        """Uniform within ± size, and alike in every block that has the name."""
        group = np.arange(len(hashes), dtype=np.int32)
        scale = np.full(len(hashes), 1 / size, np.float32)
        return random_rows(mix(hashes, self.view.salt), group, scale, self.k)


class _ColumnSums(NamedTuple):
    rows: int
    shared: SomeRows


class _WeightedVectors(NamedTuple):
    """Of the shared columns."""

    sums: SomeRows
    weights: SomeRows


@dataclass(frozen=True)
class Train(Stage[Block, Shown, _ColumnSums]):
    """The first stage, which finds the columns' means."""

    trainer: Trainer

    def work(self, state: Block) -> tuple[Shown, _ColumnSums]:
        view, layout = self.trainer.view, state.layout
        X, rows = view.shown(state), view.rows(state)
        shared = SomeRows(layout.shared_ids, _column_sums(X)[: layout.shared])
        return Shown(Block(X, layout), rows), _ColumnSums(int(rows.sum()), shared)

    def advance(self, total: _ColumnSums) -> StageFrom[Shown]:
        return _FirstEpoch(self.trainer, total)


def _column_sums(X: sp.csr_array) -> np.ndarray:
    return np.bincount(X.indices, X.data, X.shape[1]).astype(float)


@dataclass(frozen=True)
class _FirstEpoch(Stage[Shown, T, _WeightedVectors]):
    trainer: Trainer[T]
    totals: _ColumnSums

    def work(self, state: Shown) -> tuple[T, _WeightedVectors]:
        layout = state.block.layout
        private = _column_sums(state.block.X)[layout.shared :]
        sums = np.concatenate([self.totals.shared.at(layout.shared_ids), private])
        mean = (sums / max(self.totals.rows, 1)).astype(np.float32)
        return _run_epoch(self.trainer, self.trainer.begin(state, mean), number=0)

    def advance(self, total: _WeightedVectors) -> StageFrom[T]:
        return _after_epochs(self.trainer, total, epochs=1)


@dataclass(frozen=True)
class _Epoch(Stage[T, T, _WeightedVectors]):
    trainer: Trainer[T]
    number: int  # from 0
    shared: SomeRows

    def work(self, state: T) -> tuple[T, _WeightedVectors]:
        return _run_epoch(self.trainer, with_shared(state, self.shared), self.number)

    def advance(self, total: _WeightedVectors) -> StageFrom[T]:
        return _after_epochs(self.trainer, total, self.number + 1)

    def status(self) -> str:
        return f"epoch {self.number + 1} of {self.trainer.epochs}"


def _run_epoch(trainer: Trainer[T], state: T, number: int) -> tuple[T, _WeightedVectors]:
    hashes = mix(state.block.layout.row_hash, salt(trainer.view.salt, "epoch", number))
    state = trainer.epoch(state, np.argsort(hashes), hashes, 1 - number / trainer.epochs)
    return state, _weighted(state)


def _after_epochs(trainer: Trainer[T], total: _WeightedVectors, epochs: int) -> StageFrom[T]:
    shared = SomeRows(total.sums.numbers, total.sums.values / total.weights.values)
    if epochs < trainer.epochs:
        return _Epoch(trainer, epochs, shared)
    return trainer.last_stage(shared)


def _weighted(state: Training) -> _WeightedVectors:
    """A block's say in a shared vector grows with its uses of that column."""
    layout = state.block.layout
    uses = np.bincount(state.block.X.indices, minlength=layout.shared)[: layout.shared] + 1
    weights = np.expand_dims(uses.astype(np.float32), tuple(range(1, state.vectors.ndim)))
    sums = state.vectors[: layout.shared] * weights
    return _WeightedVectors(SomeRows(layout.shared_ids, sums), SomeRows(layout.shared_ids, weights))
