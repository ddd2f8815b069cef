"""Stochastic training over blocks: each block runs an epoch, then the shared columns' vectors are averaged."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from factorscore.corpus.blocks import Block, Layout
from factorscore.kernels.hashing import mix, random_rows, salt
from factorscore.models.views import View
from factorscore.runtime.sizes import Sized
from factorscore.runtime.stages import Stage
from factorscore.runtime.sums import SomeRows


@dataclass(frozen=True)
class Learning(Sized):
    """A block's state."""

    block: Block  # with only the entries that are shown
    rows: np.ndarray  # which are shown
    vectors: np.ndarray  # of each column
    own: tuple[np.ndarray, ...] = ()  # whatever else the trainer keeps

    def with_shared(self, shared: SomeRows | None) -> "Learning":
        layout = self.block.layout
        if shared is None or not layout.shared:
            return self
        return replace(
            self,
            vectors=np.concatenate([shared.at(layout.shared_ids), self.vectors[layout.shared :]]),
        )


@dataclass(frozen=True)
class Trainer(ABC):
    view: View
    k: int
    epochs: int

    @abstractmethod
    def begin(self, block: Block, rows: np.ndarray, mean: np.ndarray) -> Learning: ...

    @abstractmethod
    def epoch(
        self, state: Learning, order: np.ndarray, hashes: np.ndarray, left: float
    ) -> Learning:
        """Visit the paragraphs in this order. `left` falls from 1 towards 0 over the epochs."""

    @abstractmethod
    def last_stage(self, shared: SomeRows) -> Stage: ...

    def random_vectors(self, hashes: np.ndarray, size: float) -> np.ndarray:
        """Uniform within ± size, and alike in every block that has the name."""
        scale = np.full(len(hashes), 1 / size, np.float32)
        return random_rows(
            mix(hashes, self.view.salt), np.arange(len(hashes), dtype=np.int32), scale, self.k
        )


@dataclass(frozen=True)
class Train(Stage):
    """The first stage, which finds the columns' means. Its state is a Block."""

    trainer: Trainer

    def work(self, state: Block) -> tuple[tuple, tuple]:
        X, rows, layout = (
            self.trainer.view.shown(state),
            self.trainer.view.rows(state),
            state.layout,
        )
        return (Block(X, layout), rows), (
            int(rows.sum()),
            SomeRows(layout.shared_ids, _column_sums(X)[: layout.shared]),
        )

    def advance(self, total: tuple) -> Stage:
        return _Epoch(self.trainer, 0, None, total)


def _column_sums(X: sp.csr_array) -> np.ndarray:
    return np.bincount(X.indices, X.data, X.shape[1]).astype(float)


@dataclass(frozen=True)
class _Epoch(Stage):
    trainer: Trainer
    done: int
    shared: SomeRows | None
    sums: tuple | None = None  # from the first stage

    def work(self, state: Learning) -> tuple[Learning, tuple]:
        state = self._begin(*state) if isinstance(state, tuple) else state.with_shared(self.shared)
        layout = state.block.layout
        hashes = mix(layout.row_hash, salt(self.trainer.view.salt, "epoch", self.done))
        state = self.trainer.epoch(
            state, np.argsort(hashes), hashes, 1 - self.done / self.trainer.epochs
        )
        return state, _weighted(state, layout)

    def _begin(self, block: Block, rows: np.ndarray) -> Learning:
        assert self.sums
        (height, shared), layout = self.sums, block.layout
        sums = np.concatenate(
            [shared.at(layout.shared_ids), _column_sums(block.X)[layout.shared :]]
        )
        return self.trainer.begin(block, rows, (sums / max(height, 1)).astype(np.float32))

    def advance(self, total: tuple) -> Stage:
        sums, weights = total
        shared = SomeRows(sums.numbers, sums.values / weights.values)
        done = self.done + 1
        return (
            _Epoch(self.trainer, done, shared)
            if done < self.trainer.epochs
            else self.trainer.last_stage(shared)
        )

    def words(self) -> str:
        return f"epoch {self.done + 1} of {self.trainer.epochs}"


def _weighted(state: Learning, layout: Layout) -> tuple[SomeRows, SomeRows]:
    """A block's say in a shared vector grows with its uses of that column."""
    uses = np.bincount(state.block.X.indices, minlength=layout.shared)[: layout.shared] + 1
    weights = uses.astype(np.float32).reshape(-1, *[1] * (state.vectors.ndim - 1))
    return SomeRows(layout.shared_ids, state.vectors[: layout.shared] * weights), SomeRows(
        layout.shared_ids, weights
    )
