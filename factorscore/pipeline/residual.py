"""What earlier rounds leave to the next. It is held only at the ones of the corpus."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from factorscore.corpus.blocks import Block, Blocks, select_columns
from factorscore.kernels.hashing import salt
from factorscore.kernels.rows import keep_cells
from factorscore.models.base import Shape
from factorscore.models.round_matrix import RoundMatrix, Totals
from factorscore.models.views import Holdout, Sample, View, entry_hashes
from factorscore.runtime.base import Runtime
from factorscore.runtime.graph import PerBlock, each
from factorscore.runtime.sums import Largest

EMPTY = 1e-4
SAMPLES = 4


class _Admitted(NamedTuple):
    totals: Totals
    inverted_hash: Largest  # the largest of the inverted hashes is the least hash


class Residual:
    """Of the corpus's matrix, or of the part of it that `ones` shows."""

    def __init__(
        self, runtime: Runtime, corpus: Blocks, ones: PerBlock[Block] | None = None
    ) -> None:
        self.runtime, self.corpus = runtime, corpus
        self._ones = ones or corpus.ones()
        self._values: PerBlock[np.ndarray] | None = None  # at the ones; None before any round
        self.explained = 0.0  # Σ min(1, Σ W H) over the ones

    def admit(self, threshold: int, seed: int, number: int) -> RoundMatrix:
        """The matrix of the round with this number."""
        hiding = salt(seed, number, "holdout")
        pairs = each(_admit_columns, self._ones, self._values, threshold, hiding)
        blocks, messages = self.runtime.keep_all(pairs.part(0), pairs.part(1))
        totals, inverted_hash = self.runtime.total(messages)
        paragraphs = self.corpus.counts.paragraphs
        return RoundMatrix(
            threshold=threshold,
            blocks=blocks,
            totals=totals,
            shape=Shape(paragraphs, totals.columns, totals.entries, self.corpus.shared_columns),
            full=View("fit", salt(seed, number, "fit")),
            holdout=Holdout("holdout", hiding, ~inverted_hash.value),
            samples=tuple(
                Sample(f"sample{i + 1}", salt(seed, number, "sample", i)) for i in range(SAMPLES)
            ),
        )

    def subtract(self, matrix: RoundMatrix, rebuilt: PerBlock[np.ndarray]) -> None:
        """Take a round's fit away, given its values at the round's entries."""
        pairs = each(_subtract_fit, self._ones, self._values, matrix.threshold, rebuilt)
        self._values, explained = self.runtime.keep_all(pairs.part(0), pairs.part(1))
        self.explained = self.runtime.total(explained)


def _admit_columns(
    ones: Block, values: np.ndarray | None, threshold: int, hiding: np.uint64
) -> tuple[Block, _Admitted]:
    X, admitted = ones.X, ones.layout.occurrences >= threshold
    if values is not None:
        X = sp.csr_array((values, X.indices, X.indptr), X.shape)
    X = select_columns(X, admitted)
    block = Block(keep_cells(X, X.data > EMPTY), ones.layout.select(admitted))
    totals = Totals(
        columns=int(block.layout.owned.sum()),
        ones=X.nnz,
        residual=float(X.data.sum(dtype=float)),
        entries=block.X.nnz,
        squares=float(np.square(block.X.data, dtype=float).sum()),
        class_entries=int(block.layout.joins[block.X.indices].sum()),
    )
    return block, _Admitted(totals, Largest((~entry_hashes(block, hiding)).max(initial=0)))


def _subtract_fit(
    ones: Block, values: np.ndarray | None, threshold: int, rebuilt: np.ndarray
) -> tuple[np.ndarray, float]:
    """Gives the new residual, and how much of the block's ones is now explained."""
    values = (ones.X.data if values is None else values).copy()
    entries = (ones.layout.occurrences >= threshold)[ones.X.indices] & (values > EMPTY)
    values[entries] = (values[entries] - rebuilt).clip(0)
    return values, len(values) - float(values.sum(dtype=float))
