"""The factors that one block knows of, which are few of all the corpus's.

A block works on its own short list of them. A factor is *closed* if no other block knows it, so
sums over this block are already its totals. The sums of *open* factors are pooled, by their numbers
in the whole fit.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

from factorscore.kernels.ascending import distinct, places_in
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

    def after_arrival(self, arrived: sp.csr_array, held: list[Rows]) -> tuple["Known", np.ndarray]:
        """With the factors of some rows from other blocks, less the open ones that none holds.

        Also gives the new place of each factor that stays.
        """
        numbers = distinct(arrived.indices)
        at = np.searchsorted(self.numbers, numbers)
        is_new = np.append(self.numbers, -1)[at] != numbers
        stays = ~self.is_open
        stays[at[~is_new]] = True
        for rows in held:
            mark_columns(rows, is_marked=stays)
        at, numbers = at[is_new], numbers[is_new]
        is_open = np.insert(self.is_open, at, True)
        both = Known(np.insert(self.numbers, at, numbers), is_open, self.limit)
        stays = np.insert(stays, at, True)
        place = np.cumsum(stays, dtype=np.int32) - 1
        return both.select(stays), np.delete(place, at + np.arange(len(at)))

    def outgoing(self, rows: Rows) -> sp.csr_array:
        """These rows, with their factors' numbers in the whole fit."""
        return renumbered(rows, self.numbers).matrix(self.limit)

    def incoming(self, matrix: sp.csr_array) -> Rows:
        return Rows.of(matrix)._replace(indices=places_in(self.numbers, matrix.indices))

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
        """What a block keeps of the sums that it offers. Cutting pays only if most are open."""
        if not sp.issparse(sums) or 2 * self.is_open.sum() <= len(self.is_open):
            return sums
        is_pooled = np.repeat(self.is_open, np.diff(sums.indptr)) & self.is_open.take(sums.indices)
        return keep_cells(sums, ~is_pooled)

    def completed(self, sums: Any, totals: Any) -> Any:
        """What is `unpooled`, with the totals for the open part.

        A Gram matrix comes in two parts. The second has the totals, and overrules the first.
        """
        if sp.issparse(sums):
            places = np.flatnonzero(self.is_open)
            return Rows.of(sums), Rows.of(totals).scattered(places, len(self.numbers))
        sums = sums.copy()
        sums[self.is_open] = totals
        return sums
