"""A vector for each field, trained to predict a masked field from the rest of its paragraph (CBOW; Mikolov, 2013)."""

from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from factorscore.corpus.blocks import Block
from factorscore.kernels.rows import Rows, from_dense
from factorscore.kernels.stochastic import cbow_epoch
from factorscore.models.base import Model, Shape
from factorscore.models.fits import Factors, Summary
from factorscore.models.linalg.epochs import Learning, Train, Trainer
from factorscore.models.views import View
from factorscore.runtime.stages import Done, Stage
from factorscore.runtime.sums import SomeRows

NEGATIVES = 5
RATE = 0.1
STEPS = 5_000_000  # entries visited in all, within these limits on the epochs
EPOCHS = (5, 60)

_NO_REBUILD = "word2vec predicts fields, and does not rebuild the matrix"
_NO_FACTORS = "word2vec's dimensions are not groups of fields"


@dataclass(frozen=True)
class Word2Vec(Model):
    name = "word2vec"
    has_factors = False
    undefined = dict.fromkeys(
        ("fidelity", "variance_explained", "uses_explained"), _NO_REBUILD
    ) | dict.fromkeys(
        (
            "coverage",
            "distinctness",
            "focus",
            "reach",
            "median_programs",
            "usage_reach",
            "programs_reached",
        ),
        _NO_FACTORS,
    )

    def first_stage(self, k: int, view: View, shape: Shape) -> Stage:
        return Train(
            _Cbow(view, k, min(int(np.clip(STEPS // shape.entries, *EPOCHS)), self.max_iter))
        )

    def bytes_per_fit(self, k: int, shape: Shape) -> float:
        return 8 * shape.entries + 24 * k * shape.columns + 12 * k * shape.paragraphs


@dataclass(frozen=True)
class _Cbow(Trainer):
    def begin(self, block: Block, rows: np.ndarray, mean: np.ndarray) -> Learning:
        contexts = self.random_vectors(block.layout.column_hash, 1 / self.k**0.5)
        return Learning(block, rows, np.stack([contexts, np.zeros_like(contexts)], axis=1))

    def epoch(
        self, state: Learning, order: np.ndarray, hashes: np.ndarray, left: float
    ) -> Learning:
        X, layout = Rows.of(state.block.X), state.block.layout
        program_columns = Rows.of(layout.program_columns)
        vectors = cbow_epoch(
            X,
            order,
            hashes,
            layout.program_of_row,
            program_columns,
            state.vectors,
            NEGATIVES,
            RATE * left,
        )
        return replace(state, vectors=vectors)

    def last_stage(self, shared: SomeRows) -> Stage:
        return _Contexts(self, shared)


@dataclass(frozen=True)
class _Contexts(Stage):
    """W is the mean context of each paragraph. A hidden entry is no part of it, and nor is an empty cell."""

    trainer: Trainer
    shared: SomeRows

    def work(self, state: Learning) -> tuple[Factors, int]:
        X, vectors = state.block.X, state.with_shared(self.shared).vectors
        counts = np.diff(X.indptr)
        means = sp.csr_array(
            (np.repeat(1 / counts.clip(1), counts).astype(np.float32), X.indices, X.indptr), X.shape
        )
        return Factors.of(
            from_dense(means @ vectors[:, 0]), from_dense(vectors[:, 1]), state.block.layout.owned
        ), X.nnz

    def advance(self, total: int) -> Done:
        return Done(Summary(self.trainer.epochs, strength=np.ones(self.trainer.k if total else 0)))
