"""What goes into a result's workbook: its tables, with names in place of numbers."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import pandas as pd

from factorscore.display.wording import corpus_line
from factorscore.insight.rows import Namer, decoded
from factorscore.insight.signatures import all_factors
from factorscore.results.result import Result


class Sheet(NamedTuple):
    title: str
    about: str
    table: str  # the stored table that has all its rows
    parts: Callable[[], Iterable[pd.DataFrame]]


_TABLES = {
    "aggregates": ("Aggregates", "Each concept, with how far to trust it."),
    "aggregate_programs": ("Owners and users", "Each program that uses an aggregate, and how."),
    "aggregate_fields": ("Fields", "Each field or class of an aggregate."),
    "aggregate_uses": ("Uses", "Each paragraph that uses an aggregate."),
    "domains": ("Domains", "The candidate services, with their order of migration."),
    "domain_programs": ("Programs", "Each program, and its domain."),
    "domain_flows": ("Flows", "What each domain uses or calls of another."),
    "domain_conflicts": ("Conflicts", "The aggregates that several domains own."),
    "decisions": ("Decisions", "Your decisions, and whether each applied."),
}


def sheets_of(result: Result) -> Iterator[Sheet]:
    for table, (title, about) in _TABLES.items():
        if table in result.tables:
            yield Sheet(title, about, table, partial(_named_parts, result, table))
    scorecard = result.to_frame().reset_index()
    yield Sheet("Scorecard", "The scores of each round.", "scorecard", [scorecard].copy)
    factors = decoded(all_factors(result.rounds)).to_pandas(integer_object_nulls=True)
    if len(factors):
        yield Sheet("Factors", "The factors of each round.", "factors", [factors].copy)


def _named_parts(result: Result, table: str) -> Iterator[pd.DataFrame]:
    named = Namer(result)
    for part in result.tables[table]():
        rows = named(decoded(part).to_pandas(integer_object_nulls=True))
        if table == "domains":
            rows = rows.sort_values("order", kind="stable")
        yield rows.drop(columns="name", errors="ignore")  # its number has become that name


def facts_of(result: Result) -> Iterator[tuple[str, str]]:
    """For the first sheet."""
    yield "Corpus", f"{result.settings.get('corpus', '')}: {corpus_line(result.corpus)}"
    if "created" in result.monitoring:
        yield "Run", f"{result.monitoring['created']}, {result.monitoring['status']}"
    if "aggregates" not in result.tables:
        yield "Aggregates", "None: this result is of format version 1. Score again for them."
    elif reason := result.insight["aggregates_undefined"]:
        yield "Aggregates", f"None: {reason}."
    elif owning := result.insight["owners"]:
        yield "Owners", f"The programs that {owning} an aggregate."
    else:
        yield "Owners", "Unknown, as the usage table has no access column."
