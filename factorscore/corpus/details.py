"""What a usage table may say of a use, beyond that it happens: `access` and `named`.

These travel beside a block's cells and never touch them, so they cannot change a score.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from factorscore.corpus.tables.access import ACCESS_LEVELS, STORE, levels_of
from factorscore.io import names
from factorscore.io.names import coded, codes_of, contiguous
from factorscore.kernels.rows import row_of_each


class Survey(NamedTuple):
    """What the optional columns hold, in one partition or, added up, in all."""

    rows: int
    named_parts: int
    access_values: list[str]

    @classmethod
    def of(cls, table: pa.Table) -> "Survey":
        values = []
        if "access" in table.column_names:
            values = contiguous(table["access"]).dictionary.to_pylist()
        return cls(len(table), int("named" in table.column_names), values)

    @property
    def ignored_access(self) -> str | None:
        """A value that is no kind of access, and so shows that the column means something else."""
        return min(set(self.access_values) - set(ACCESS_LEVELS), default=None)

    @property
    def has_access(self) -> bool:
        return self.ignored_access is None and any(self.access_values)

    @property
    def has_store(self) -> bool:
        return self.has_access and STORE in map(ACCESS_LEVELS.get, self.access_values)

    @property
    def columns(self) -> tuple[str, ...]:
        """The optional columns that are worth carrying."""
        present = {"access": self.has_access, "named": self.named_parts > 0}
        return tuple(name for name in present if present[name])


def gather_details(
    tables: Sequence[pa.Table], columns: Sequence[str], row: np.ndarray, column: np.ndarray
) -> pa.Table | None:
    """For each row of the tables: its cell's `row` and `column`, and the optional columns."""
    if not columns:
        return None
    details = {"row": row, "column": column}
    for name in columns:
        details[name] = names.stack_column(tables, name)
    return pa.table(details)


def renumber(details: pa.Table | None, axis: str, numbers: np.ndarray) -> pa.Table | None:
    """Give each "row" or "column" its new number. Those with a negative one are dropped."""
    if details is None:
        return None
    moved = numbers[details[axis].to_numpy()].astype(np.int32, copy=False)
    details = details.set_column(details.column_names.index(axis), axis, pa.array(moved))
    kept = moved >= 0
    return details if kept.all() else details.filter(kept)


def by_entry(
    details: pa.Table | None, cells: sp.csr_array
) -> tuple[np.ndarray | None, pa.Table | None]:
    """A block's part of `Blocks.access` and of `Blocks.named`."""
    if details is None:
        return None, None
    width = np.int64(cells.shape[1])
    wanted = details["row"].to_numpy() * width + details["column"].to_numpy()
    entry = np.searchsorted(row_of_each(cells) * width + cells.indices, wanted)
    access = named = None
    if "access" in details.column_names:
        access = np.zeros(cells.nnz, np.int8)
        np.maximum.at(access, entry, levels_of(contiguous(details["access"])))
    if "named" in details.column_names:
        named = _distinct_names(entry, contiguous(details["named"]))
    return access, named


def _distinct_names(entry: np.ndarray, named: pa.DictionaryArray) -> pa.Table:
    given = ~names.is_blank(named)
    named = names.in_name_order(names.compact(named.filter(given)))
    width = max(len(named.dictionary), 1)
    pairs = np.sort(entry[given] * width + codes_of(named))
    entry, name = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], width)
    return pa.table({"entry": entry.astype(np.int32), "named": coded(name, named.dictionary)})
