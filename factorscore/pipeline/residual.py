"""What earlier rounds leave to the next. It is held only at the ones of the corpus."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from factorscore.corpus.blocks import Block, Blocks, open_chunk, select_columns
from factorscore.kernels.hashing import salt
from factorscore.kernels.rows import keep_cells, product_at, row_of_each
from factorscore.models.base import Shape
from factorscore.models.fits import Factors, Fit
from factorscore.models.views import Holdout, Sample, View, entry_hashes
from factorscore.runtime.base import Runtime
from factorscore.runtime.graph import PerBlock, each
from factorscore.runtime.sums import Largest

EMPTY = 1e-4
SAMPLES = 4


class Totals(NamedTuple):
    columns: int
    ones: int  # in the admitted columns
    left: float  # the sum of the residual there
    entries: int
    squares: float
    class_entries: int


@dataclass(frozen=True)
class RoundMatrix:
    threshold: int
    blocks: PerBlock[Block]
    totals: Totals
    shape: Shape
    whole: View
    holdout: Holdout
    samples: tuple[Sample, ...]

    @property
    def views(self) -> list[View]:
        return [self.whole, self.holdout, *self.samples]


class Residual:
    """`ones` describes the blocks of the matrix anew for each graph, since a task's key serves only once."""

    def __init__(
        self, runtime: Runtime, corpus: Blocks, ones: Callable[[], PerBlock[Block]] | None = None
    ) -> None:
        self._runtime, self._corpus = runtime, corpus
        self._ones = ones or (lambda: each(open_chunk, corpus.chunks, corpus.layouts))
        self._left: PerBlock[np.ndarray] | None = None
        self.explained = 0.0  # Σ min(1, Σ W H) over the ones

    def admit(self, threshold: int, seed: int, number: int) -> RoundMatrix:
        hiding = salt(seed, number, "holdout")
        made = each(_admit_columns, self._ones(), self._left, threshold, hiding)
        blocks, reports = self._runtime.keep_all(made.part(0), made.part(1))
        totals, inverted_hash = self._runtime.total(reports)
        corpus = self._corpus
        return RoundMatrix(
            threshold,
            blocks,
            totals,
            Shape(corpus.counts.paragraphs, totals.columns, totals.entries, corpus.shared_columns),
            View("fit", salt(seed, number, "fit")),
            Holdout("holdout", hiding, ~inverted_hash.value),
            tuple(
                Sample(f"sample{i + 1}", salt(seed, number, "sample", i)) for i in range(SAMPLES)
            ),
        )

    def subtract(self, matrix: RoundMatrix, rebuilt: PerBlock[np.ndarray]) -> None:
        """Take a round's fit away, given its values at the round's entries."""
        made = each(_subtract_fit, self._ones(), self._left, matrix.threshold, rebuilt)
        self._left, explained = self._runtime.keep_all(made.part(0), made.part(1))
        self.explained = self._runtime.total(explained)


class Rebuilt(NamedTuple):
    values: PerBlock[np.ndarray]  # W H at the round's entries
    agreement: PerBlock[float]  # ⟨X, W H⟩, from before they are rounded to float32


def rebuild(runtime: Runtime, matrix: RoundMatrix, fit: Fit) -> Rebuilt:
    made = each(_rebuild_entries, matrix.blocks, fit.factors)
    return Rebuilt(*runtime.keep_all(made.part(0), made.part(1)))


def _rebuild_entries(block: Block, factors: Factors) -> tuple[np.ndarray, float]:
    factors = factors.predictive()
    values = product_at(factors.W, factors.H, row_of_each(block.X), block.X.indices)
    return values.astype(np.float32), float((values * block.X.data).sum())


def _admit_columns(
    ones: Block, left: np.ndarray | None, threshold: int, hiding: np.uint64
) -> tuple[Block, tuple]:
    X, admitted = ones.X, ones.layout.occurrences >= threshold
    inside = select_columns(
        X if left is None else sp.csr_array((left, X.indices, X.indptr), X.shape), admitted
    )
    block = Block(keep_cells(inside, inside.data > EMPTY), ones.layout.select(admitted))
    totals = Totals(
        columns=int(block.layout.owned.sum()),
        ones=inside.nnz,
        left=float(inside.data.sum(dtype=float)),
        entries=block.X.nnz,
        squares=float(np.square(block.X.data, dtype=float).sum()),
        class_entries=int(block.layout.joins[block.X.indices].sum()),
    )
    # The largest of the inverted hashes is the least hash.
    return block, (totals, Largest((~entry_hashes(block, hiding)).max(initial=0)))


def _subtract_fit(
    ones: Block, left: np.ndarray | None, threshold: int, rebuilt: np.ndarray
) -> tuple[np.ndarray, float]:
    left = (ones.X.data if left is None else left).copy()
    entries = (ones.layout.occurrences >= threshold)[ones.X.indices] & (left > EMPTY)
    left[entries] = (left[entries] - rebuilt).clip(0)
    return left, len(left) - float(left.sum(dtype=float))
