"""The factors, with the fields, paragraphs and programs that load on them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa

from factorscore.display.report.data import columns, limits
from factorscore.display.report.data.columns import NONE, Column, Table, Tables
from factorscore.display.report.data.corpus import Names
from factorscore.display.report.data.findings import Findings
from factorscore.insight.naming import HUB, LOCAL, SHARED_RECORD
from factorscore.insight.signatures import factor_parts
from factorscore.results.result import Result
from factorscore.results.round import Round
from factorscore.scores.measures.users import USER

KINDS = [SHARED_RECORD, HUB, LOCAL]  # in the order of the list

# By the page's table of names: the rounds' table that has the loadings of those.
_SOURCES = {"programs": "programs", "fields": "large_fields", "paragraphs": "paragraphs"}
_LOADING = pa.schema({"factor": pa.int32(), "row": pa.int32(), "share": pa.float32()})


def listed_factors(result: Result) -> pd.DataFrame:
    """Those that the page holds, by kind and then by strength, indexed as in `all_factors`."""
    parts: list[pd.DataFrame] = []
    first = 0
    for part in factor_parts(result.rounds):
        factors = part.to_pandas().set_axis(pd.RangeIndex(first, first + len(part)))
        parts.append(factors.assign(rank=factors["kind"].map(KINDS.index)))
        first += len(part)
        if sum(map(len, parts)) > 1.5 * limits.MOST_FACTORS:
            parts = [_foremost(parts)]
    return _foremost(parts) if parts else pd.DataFrame()


def _foremost(parts: list[pd.DataFrame]) -> pd.DataFrame:
    factors = pd.concat(parts)
    order = np.lexsort([-factors["strength"].to_numpy(), factors["rank"].to_numpy()])
    return factors.iloc[order[: limits.MOST_FACTORS]]


class FactorTables:
    def __init__(self, result: Result, factors: pd.DataFrame, known: Names) -> None:
        self._result, self._factors, self._known = result, factors, known

    def make(self, found: Findings | None, left_out: limits.LeftOut) -> Tables:
        total = sum(round_.factors for round_ in self._result.rounds if round_.has_factors)
        if total > len(self._factors):
            left_out["factors"] = (
                f"The weakest {total - len(self._factors):,} of the {total:,} factors are left out."
            )
        tables = {"factors": self._table()}
        if found:
            tables["aggregate_factors"] = self._of_aggregates(found)
        for target, name in _SOURCES.items():
            own = f"factor_{target}"
            if target in left_out:
                left_out[own] = left_out[target]
            elif table := self._loadings(name, target):
                tables[own] = table
            else:
                left_out[own] = limits.too_many_rows(f"The factors' {target}")
        return tables

    def _table(self) -> Table:
        rows = self._factors
        table = {name: columns.words(rows[name]) for name in ("name", "record")}
        for name in ("factor", "strong_programs", "user_programs"):
            table[name] = columns.counts(rows[name])
        for name in rows.columns.intersection(["stability", "focus", "auc"]):
            table[name] = columns.figures(rows[name])
        if "holds_up" in rows:
            table["doubtful"] = columns.flagged(~rows["holds_up"].astype("boolean"), "doubtful")
        return table | {
            "round": columns.rows_of("rounds", rows["round"] - 1),
            "kind": Column(rows["rank"].to_numpy(int), KINDS),
            "strength": columns.figures(rows["strength"], decimals=1),
            "shared": columns.flagged(rows["kind"] == SHARED_RECORD, SHARED_RECORD),
        }

    def _of_aggregates(self, found: Findings) -> Table:
        keys = ["round", "factor"]
        index = pd.MultiIndex.from_frame(self._factors[keys])
        parts = []
        for part in self._result.tables["aggregate_factors"]():
            row = index.get_indexer(pd.MultiIndex.from_frame(part.select(keys).to_pandas()))
            parts.append(np.array([part["aggregate"].to_numpy(), row])[:, row != NONE])
        aggregate, factor = np.hstack(parts)
        table = {
            "aggregate": found.aggregate_column(aggregate),
            "factor": Column(factor, table="factors"),
        }
        return columns.taken(table, np.argsort(factor, kind="stable"))

    def _loadings(self, name: str, target: str) -> Table | None:
        rows = limits.gathered(self._parts(name, target))
        if rows is None:
            return None
        factor, row, share = (rows[key].to_numpy() for key in _LOADING.names)
        table = {
            "factor": Column(factor, table="factors"),
            target.removesuffix("s"): Column(row, table=target),
            "loading": columns.figures(share),
        }
        return columns.taken(table, np.lexsort([row, -np.abs(share).round(2), factor]))

    def _parts(self, name: str, target: str) -> Iterator[pa.Table]:
        yield _LOADING.empty_table()
        for number, round_ in enumerate(self._result.rounds, 1):
            if not round_.has_factors:
                continue
            is_own = (self._factors["round"] == number).to_numpy()
            row_of = np.full(round_.factors + 1, NONE)
            row_of[self._factors["factor"][is_own]] = np.flatnonzero(is_own)
            for part, share in _large(round_, name, target):
                factor = row_of[part["factor"].to_numpy()]
                rows = pa.table([factor, self._find(part, target), share], _LOADING.names)
                yield rows.filter(factor != NONE).cast(_LOADING)

    def _find(self, part: pa.Table, target: str) -> np.ndarray:
        if target == "programs":
            return self._known.programs.find(part["program"])
        index = self._known.fields if target == "fields" else self._known.paragraphs
        return index.find(part)


def _large(round_: Round, name: str, target: str) -> Iterator[tuple[pa.Table, np.ndarray]]:
    """The loadings of a tenth of their factor's largest or more, and their shares of it."""
    if target == "programs":
        for users in round_.tables[name]():
            yield users, users["share"].to_numpy()
        return
    peak = np.zeros(round_.factors + 1)
    for top in round_.tables[f"top_{target}"]():
        np.maximum.at(peak, top["factor"].to_numpy(), np.abs(top["loading"].to_numpy()))
    for part in round_.tables[name]():
        share = np.round(part["loading"].to_numpy() / peak[part["factor"].to_numpy()], 5)
        is_large = np.abs(share) >= USER
        yield part.filter(is_large), share[is_large]
