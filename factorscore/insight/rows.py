"""Picking rows from a result's tables, a part at a time, since they may be as large as a corpus."""

from collections.abc import Callable, Collection

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from factorscore.io import names
from factorscore.results.result import Result
from factorscore.results.tables import TableParts

Test = Callable[[pa.Array], pa.Array]  # from a column's values to true or false


def among(values: Collection[object]) -> Test:
    wanted = list(values)
    return lambda column: pc.is_in(column, pa.array(wanted, column.type))


def rows_where(parts: TableParts, **tests: Test) -> pd.DataFrame:
    """The rows that pass the test of each column, with names as plain text."""
    found = []
    for part in parts():
        for column, test in tests.items():
            part = part.filter(_passing(part[column], test))
        found.append(decoded(part))
    return pa.concat_tables(found).to_pandas(integer_object_nulls=True)


def _passing(column: pa.ChunkedArray, test: Test) -> np.ndarray:
    """A coded column's names are tested once each."""
    flags = [np.zeros(0, bool)]
    for chunk in column.chunks:
        is_coded = pa.types.is_dictionary(chunk.type)
        passed = test(chunk.dictionary).take(chunk.indices) if is_coded else test(chunk)
        flags.append(names.flags(passed.fill_null(False)))
    return np.concatenate(flags)


def decoded(table: pa.Table) -> pa.Table:
    types = {
        field.name: field.type.value_type if pa.types.is_dictionary(field.type) else field.type
        for field in table.schema
    }
    return table.cast(pa.schema(types))


def mapping(parts: TableParts, key: str, value: str) -> dict:
    """Two columns of a small table."""
    table = pa.concat_tables(parts())
    return dict(zip(table[key].to_pylist(), table[value].to_pylist(), strict=True))


class Namer:
    """Puts names in place of the numbers of aggregates and domains, which only one run knows."""

    def __init__(self, result: Result) -> None:
        self._names: dict[str, dict[int, str]] = {}
        if "aggregates" in result.tables:
            domains = mapping(result.tables["domains"], "domain", "name")
            aggregates = mapping(result.tables["aggregates"], "aggregate", "name")
            self._names = {"aggregate": aggregates, "domain": domains, "other": domains}

    def __call__(self, rows: pd.DataFrame) -> pd.DataFrame:
        present = [column for column in self._names if column in rows]
        return rows.assign(**{column: rows[column].map(self._names[column]) for column in present})
