"""All of the page's tables, and which of them have addresses and are searched."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from factorscore.display.report.data import columns, limits
from factorscore.display.report.data.aggregates import add_aggregates
from factorscore.display.report.data.columns import NONE, Tables
from factorscore.display.report.data.corpus import corpus_tables
from factorscore.display.report.data.domains import add_domains
from factorscore.display.report.data.factors import FactorTables
from factorscore.display.report.data.findings import Findings
from factorscore.display.report.data.runs import run_tables
from factorscore.monitoring.watch import Card
from factorscore.results.result import Result
from factorscore.runtime.memory import give_back_freed_memory


class Page(NamedTuple):
    """Each row of a table has the view `#/VIEW/KEY/...`. A path such as `a.b` follows a column."""

    view: str
    keys: tuple[str, ...] = ("name",)
    label: str = "name"


class Searched(NamedTuple):
    """A column of names. A match leads to the row that `target` names, or else to its own."""

    table: str
    column: str = "name"
    target: str | None = None
    program: str | None = None  # the column that PROGRAM: in a query is held against


PAGES = {
    "domains": Page("domain"),
    "borders": Page("flow", ("domain.name", "other.name"), "other.name"),
    "aggregates": Page("aggregate"),
    "users": Page("use", ("aggregate.name", "program.name"), "paragraphs"),
    "data": Page("datum", ("aggregate.name", "name")),
    "programs": Page("program"),
    "paragraphs": Page("paragraph", ("program.name", "name")),
    "fields": Page("field", ("name", "kind")),
    "factors": Page("factor", ("round.number", "factor")),
    "rounds": Page("round", ("number",), "number"),
    "runs": Page("run", ("number",), "created"),
}
SEARCHED = [  # equal matches are listed in this order
    Searched("programs"),
    Searched("aggregates"),
    Searched("records", target="aggregate"),
    Searched("domains"),
    Searched("paragraphs", program="program"),
    Searched("spellings", target="field", program="program"),
    Searched("data"),
    Searched("factors", "record"),
]


@dataclass(frozen=True)
class Catalogue:
    tables: Tables
    left_out: limits.LeftOut

    @classmethod
    def of(
        cls, result: Result, card: Card, found: Findings | None, factors: pd.DataFrame
    ) -> "Catalogue":
        left_out: limits.LeftOut = {}
        known, tables = corpus_tables(result, left_out)
        give_back_freed_memory()
        if found:
            add_domains(tables, result, found, known)
            add_aggregates(tables, result, found, known, left_out)
            give_back_freed_memory()
        tables["rounds"] = {"number": columns.counts(np.arange(len(result.rounds)) + 1)}
        if len(factors):
            tables |= FactorTables(result, factors, known).make(found, left_out)
        return cls(tables | run_tables(card), left_out)

    def has(self, table: str, path: str = "") -> bool:
        """Whether the table has any rows, and any value along the path."""
        if not self.size(table):
            return False
        if not path:
            return True
        name, _, rest = path.partition(".")
        column = self.tables[table].get(name)
        if column is None or column.values.max() == NONE:
            return False
        return self.has(column.table, rest) if column.table else True

    def size(self, table: str) -> int:
        first = next(iter(self.tables.get(table, {}).values()), None)
        return len(first.values) if first else 0

    def searched(self) -> list[Searched]:
        """An aggregate's data stand in for the fields only where those are left out."""
        skipped = "data" if self.has("fields") else None
        return [one for one in SEARCHED if self.has(one.table) and one.table != skipped]
