"""Predicting a masked field from the rest of its paragraph (CBOW; Mikolov, 2013)."""

from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from factorscore.corpus.blocks import Block
from factorscore.kernels.rows import Rows, from_dense
from factorscore.kernels.stochastic import Epoch, cbow_epoch
from factorscore.models.base import Ability, Model, Shape
from factorscore.models.fits import Factors, Summary
from factorscore.models.linalg.epochs import Shown, Train, Trainer, Training, averaged
from factorscore.models.views import View
from factorscore.runtime.pools import Pooled
from factorscore.runtime.stages import Done, Stage, StageFrom

NEGATIVES = 5
RATE = 0.1
STEPS = 5_000_000  # entries visited in all, within the limits on the epochs
LEAST_EPOCHS, MOST_EPOCHS = 5, 60


@dataclass(frozen=True)
class Word2Vec(Model):
    name = "word2vec"
    abilities = frozenset({Ability.REFIT})

    def first_stage(self, k: int, view: View, shape: Shape) -> StageFrom[Block]:
        epochs = max(STEPS // shape.entries, LEAST_EPOCHS)
        return Train(_Cbow(view, k, min(epochs, MOST_EPOCHS, self.max_iter)))

    def bytes_per_fit(self, k: int, shape: Shape) -> float:
        return 8 * shape.entries + 24 * k * shape.columns + 12 * k * shape.paragraphs


@dataclass(frozen=True)
class _Cbow(Trainer[Training]):
    """Each column has two vectors: as context, and as the field to predict."""

    def begin(self, shown: Shown, mean: np.ndarray) -> Training:
        contexts = self.random_vectors(shown.block.layout.column_hash, 1 / self.k**0.5)
        vectors = np.stack([contexts, np.zeros_like(contexts)], axis=1)
        return Training(shown.block, shown.rows, vectors)

    def epoch(
        self, state: Training, order: np.ndarray, hashes: np.ndarray, decay: float
    ) -> Training:
        layout = state.block.layout
        epoch = Epoch(Rows.of(state.block.X), order, hashes, RATE * decay)
        candidates = Rows.of(layout.program_columns)
        vectors = cbow_epoch(epoch, layout.program_of_row, candidates, state.vectors, NEGATIVES)
        return replace(state, vectors=vectors)

    def last_stage(self) -> StageFrom[Pooled[Training]]:
        return _MeanContexts(self)


@dataclass(frozen=True)
class _MeanContexts(Stage[Pooled[Training], Factors, int]):
    """W is the mean context of each paragraph's shown entries. The message counts those."""

    trainer: _Cbow

    def work(self, state: Pooled[Training]) -> tuple[Factors, int]:
        block, vectors = state.state.block, averaged(state).vectors
        X = block.X
        counts = np.diff(X.indptr)
        weights = np.repeat(1 / counts.clip(1), counts).astype(np.float32)
        W = sp.csr_array((weights, X.indices, X.indptr), X.shape) @ vectors[:, 0]
        factors = Factors.of(from_dense(W), from_dense(vectors[:, 1]), block.layout.owned)
        return factors, X.nnz

    def advance(self, total: int) -> Done[Summary]:
        dimensions = self.trainer.k if total else 0
        return Done(Summary(self.trainer.epochs, strength=np.ones(dimensions)))
