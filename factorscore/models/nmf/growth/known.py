"""The factors that one block knows of, which are few of all the corpus's.

A block works on its own short list of them. A factor is *closed* if no other block knows it, so
sums over this block are already its totals. The sums of *open* factors are pooled, by their numbers
in the whole fit.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

from factorscore.kernels.ascending import distinct, places_in, union
from factorscore.kernels.growth import mark_columns, renumbered
from factorscore.kernels.rows import Rows, keep_cells
from factorscore.kernels.submatrix import submatrix
from factorscore.models.nmf.sharing import no_loadings
from factorscore.runtime.pools import Pool
from factorscore.runtime.sizes import Sized


@dataclass(frozen=True)
class Known(Sized):
    numbers: np.ndarray  # in the whole fit, ascending. A factor keeps its number for life.
    is_open: np.ndarray
    limit: int  # above all the numbers of all blocks

    @classmethod
    def none(cls) -> "Known":
        return cls(np.zeros(0, np.int32), np.zeros(0, bool), limit=0)

    def extended(self, open_numbers: np.ndarray, closed_numbers: np.ndarray, limit: int) -> "Known":
        numbers = np.concatenate([self.numbers, open_numbers, closed_numbers], dtype=np.int32)
        flags = np.repeat([True, False], [len(open_numbers), len(closed_numbers)])
        return Known(numbers, np.append(self.is_open, flags), limit)

    def select(self, kept: np.ndarray) -> "Known":
        return Known(self.numbers[kept], self.is_open[kept], self.limit)

    def after_arrival(self, arrived: sp.csr_array, held: list[Rows]) -> "Known":
        """With the factors of some rows from other blocks, less the open ones that none holds."""
        is_held = ~self.is_open
        for rows in held:
            mark_columns(rows, is_marked=is_held)
        numbers = union(self.numbers[is_held], distinct(arrived.indices))
        is_open = np.ones(len(numbers), bool)
        is_open[places_in(numbers, self.numbers[~self.is_open])] = False
        return Known(numbers, is_open, self.limit)

    def places(self, numbers: np.ndarray) -> np.ndarray:
        """Where these factors are in the list. The answer for any other means nothing."""
        return places_in(self.numbers, numbers)

    def outgoing(self, rows: Rows) -> sp.csr_array:
        """These rows, with their factors' numbers in the whole fit."""
        return renumbered(rows, self.numbers).matrix(self.limit)

    def incoming(self, matrix: sp.csr_array) -> Rows:
        return Rows.of(matrix)._replace(indices=self.places(matrix.indices))

    def offer(self, sums: Any, combine: np.ufunc = np.add) -> Pool:
        """The open part of a Gram matrix, or of an array with a row for each factor."""
        places = np.flatnonzero(self.is_open)
        numbers = self.numbers[places]
        if not sp.issparse(sums):
            return Pool(numbers, sums[places], combine=combine)
        part = no_loadings(0)
        if len(places):  # which spares a run on one block the compiling
            part = submatrix(
                Rows.of(sums), len(self.numbers), places, places, np.arange(len(places))
            )
            part = Rows.of(part.matrix(len(places)).T.tocsr())  # it is symmetric, and this sorts it
        part = part._replace(indices=numbers.take(part.indices))
        return Pool(numbers, part.matrix(self.limit), own_numbers=places)

    def unpooled(self, sums: Any) -> Any:
        """What a block must keep of the sums that it offers. Most of a Gram matrix is open."""
        if not sp.issparse(sums) or not self.is_open.any():
            return sums
        is_pooled = np.repeat(self.is_open, np.diff(sums.indptr)) & self.is_open.take(sums.indices)
        return keep_cells(sums, ~is_pooled)

    def completed(self, sums: Any, totals: Any) -> Any:
        """What is `unpooled`, with the totals for the open part."""
        if not self.is_open.any():
            return sums
        if not sp.issparse(sums):
            sums = sums.copy()
            sums[self.is_open] = totals
            return sums
        return sums + self.placed(totals).matrix(len(self.numbers))

    def placed(self, totals: sp.csr_array) -> Rows:
        """The open part of a Gram matrix, with a row and a column for every known factor."""
        return Rows.of(totals).scattered(np.flatnonzero(self.is_open), len(self.numbers))
