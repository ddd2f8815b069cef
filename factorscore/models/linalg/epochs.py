"""Stochastic training: each block runs an epoch, then the shared columns' vectors are averaged."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np
import scipy.sparse as sp

from factorscore.corpus.blocks import Block
from factorscore.kernels.hashing import mix, random_rows, salt
from factorscore.models.views import View
from factorscore.runtime.pools import Pool, Pooled, pooled
from factorscore.runtime.sizes import Sized
from factorscore.runtime.stages import Stage, StageFrom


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


def averaged(state: Pooled[T]) -> T:
    """The state after an epoch, with the averaged vectors of its shared columns."""
    training, (sums, weights) = state.state, state.totals
    if not len(sums):
        return training
    vectors = np.concatenate([sums / weights, training.vectors[len(sums) :]])
    return replace(training, vectors=vectors)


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
    def last_stage(self) -> StageFrom[Pooled[T]]: ...

    def random_vectors(self, hashes: np.ndarray, size: float) -> np.ndarray:
        """Uniform within ± size, and alike in every block that has the name."""
        group = np.arange(len(hashes), dtype=np.int32)
        scale = np.full(len(hashes), 1 / size, np.float32)
        return random_rows(mix(hashes, self.view.salt), group, scale, self.k)


@dataclass(frozen=True)
class Train(Stage[Block, Pooled[Shown], int]):
    """The first stage, which finds the columns' means. The message counts the rows."""

    trainer: Trainer

    def work(self, state: Block) -> tuple[Pooled[Shown], int]:
        view, layout = self.trainer.view, state.layout
        X, rows = view.shown(state), view.rows(state)
        shared = Pool(layout.shared_ids, _column_sums(X)[: layout.shared])
        return pooled(Shown(Block(X, layout), rows), shared), int(rows.sum())

    def advance(self, total: int) -> StageFrom[Pooled[Shown]]:
        return _FirstEpoch(self.trainer, total)


def _column_sums(X: sp.csr_array) -> np.ndarray:
    return np.bincount(X.indices, X.data, X.shape[1]).astype(float)


@dataclass(frozen=True)
class _FirstEpoch(Stage[Pooled[Shown], Pooled[T], None]):
    trainer: Trainer[T]
    rows: int

    def work(self, state: Pooled[Shown]) -> tuple[Pooled[T], None]:
        shown, (shared,) = state.state, state.totals
        sums = np.concatenate([shared, _column_sums(shown.block.X)[len(shared) :]])
        mean = (sums / max(self.rows, 1)).astype(np.float32)
        return _run_epoch(self.trainer, self.trainer.begin(shown, mean), number=0), None

    def advance(self, total: None) -> StageFrom[Pooled[T]]:
        return _after_epochs(self.trainer, epochs=1)


@dataclass(frozen=True)
class _Epoch(Stage[Pooled[T], Pooled[T], None]):
    trainer: Trainer[T]
    number: int  # from 0

    def work(self, state: Pooled[T]) -> tuple[Pooled[T], None]:
        return _run_epoch(self.trainer, averaged(state), self.number), None

    def advance(self, total: None) -> StageFrom[Pooled[T]]:
        return _after_epochs(self.trainer, self.number + 1)

    def status(self) -> str:
        return f"epoch {self.number + 1} of {self.trainer.epochs}"


def _run_epoch(trainer: Trainer[T], state: T, number: int) -> Pooled[T]:
    hashes = mix(state.block.layout.row_hash, salt(trainer.view.salt, "epoch", number))
    return _weighted(trainer.epoch(state, np.argsort(hashes), hashes, 1 - number / trainer.epochs))


def _after_epochs(trainer: Trainer[T], epochs: int) -> StageFrom[Pooled[T]]:
    return _Epoch(trainer, epochs) if epochs < trainer.epochs else trainer.last_stage()


def _weighted(state: T) -> Pooled[T]:
    """A block's say in a shared vector grows with its uses of that column."""
    layout = state.block.layout
    uses = np.bincount(state.block.X.indices, minlength=layout.shared)[: layout.shared] + 1
    weights = np.expand_dims(uses.astype(np.float32), tuple(range(1, state.vectors.ndim)))
    sums = state.vectors[: layout.shared] * weights
    return pooled(state, Pool(layout.shared_ids, sums), Pool(layout.shared_ids, weights))
