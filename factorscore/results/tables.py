"""A result's tables."""

from collections.abc import Callable, Iterable, Mapping

import pyarrow as pa

from factorscore.errors import InputError

LOADINGS = ("fields", "paragraphs")  # the tables of H and W, which may be large
INVENTORY = ("uses", "columns", "class_members")  # a run's lists of names, as large as its corpus

TableParts = Callable[[], Iterable[pa.Table]]  # a table that may be large, a part at a time


def whole_table(tables: Mapping[str, TableParts], name: str, owner: str) -> pa.Table:
    if name not in tables:
        present = ", ".join(tables) or "none, for lack of factors"
        raise InputError(f"This {owner} has no table {name!r}. It has: {present}.")
    return pa.concat_tables(tables[name]())


def in_memory(table: pa.Table) -> TableParts:
    return [table].copy  # a callable that can be pickled
