"""Searching a result's tables, whichever of them it has."""

from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from factorscore.insight.rows import Namer, Test, among, mapping, rows_where
from factorscore.results.result import Result


def called(name: str, after: str = "") -> Test:
    """Equal to a name in any letter case, or ending in it after one of the marks in `after`."""

    def test(column: pa.Array) -> pa.Array:
        wanted = pc.utf8_lower(pa.scalar(name)).as_py()
        lower = pc.utf8_lower(column)
        found = pc.equal(lower, wanted)
        for mark in after:
            found = pc.or_(found, pc.ends_with(lower, mark + wanted))
        return found

    return test


class Search:
    """A table that the result lacks gives no rows, and no columns."""

    def __init__(self, result: Result) -> None:
        self.result = result
        self.named = Namer(result)

    def rows(self, table: str, **tests: Test) -> pd.DataFrame:
        if table not in self.result.tables:
            return pd.DataFrame()
        return rows_where(self.result.tables[table], **tests)

    def of_rounds(self, table: str, **tests: Test) -> pd.DataFrame:
        """From each round's table, with `round`, and each factor's `name`, largest first."""
        found = []
        for number, round_ in enumerate(self.result.rounds, 1):
            if table in round_.tables and "factors" in round_.tables:
                rows = rows_where(round_.tables[table], **tests)
                names = mapping(round_.tables["factors"], "factor", "name")
                rows = rows.assign(round=number, name=rows["factor"].map(names))
                for weight in {"loading", "share"} & set(rows):
                    rows = rows.sort_values(weight, key=abs, ascending=False, kind="stable")
                first = ["round", "factor", "name"]
                found.append(rows[first + [column for column in rows if column not in first]])
        return pd.concat(found, ignore_index=True) if found else pd.DataFrame()

    def domains_of(self, programs: pd.Series) -> pd.Series:
        rows = self.named(self.rows("domain_programs", program=among(programs.tolist())))
        return programs.map(rows.set_index("program")["domain"])


def without(rows: pd.DataFrame, *columns: str) -> pd.DataFrame:
    return rows.drop(columns=list(columns), errors="ignore").reset_index(drop=True)


def first_row(rows: pd.DataFrame, *dropped: str) -> dict[str, Any]:
    return without(rows, *dropped).to_dict("records")[0] if len(rows) else {}
