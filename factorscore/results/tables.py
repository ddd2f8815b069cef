"""A result's tables."""

from collections.abc import Callable, Collection, Iterable, Mapping

import pyarrow as pa
import pyarrow.compute as pc

from factorscore.errors import InputError

LOADINGS = ("fields", "paragraphs")  # the tables of H and W, which may be large
INVENTORY = ("uses", "columns", "class_members")  # a run's lists of names, as large as its corpus

TableParts = Callable[[], Iterable[pa.Table]]  # a table that may be large, a part at a time


def whole_table(tables: Mapping[str, TableParts], name: str, owner: str) -> pa.Table:
    if name not in tables:
        present = ", ".join(tables) or "none, for lack of factors"
        raise InputError(f"This {owner} has no table {name!r}. It has: {present}.")
    return pa.concat_tables(tables[name]())


def columns_of(table: TableParts) -> list[str]:
    """Reads the first part only."""
    return next(iter(table())).column_names


def rows_with(table: TableParts, column: str, values: Collection[object]) -> pa.Table:
    """The rows that have one of these values, picked out a part at a time."""
    wanted = pa.array(values)
    return pa.concat_tables(part.filter(pc.is_in(part[column], wanted)) for part in table())


def in_memory(table: pa.Table) -> TableParts:
    return [table].copy  # a callable that can be pickled
