"""The answers that lead a result's summary: its aggregates, their owners, and its domains."""

from collections.abc import Iterator

import pandas as pd
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from factorscore.display.terminal import heading, indented, plain, some_of
from factorscore.display.wording import counted, shown
from factorscore.insight.aggregates.factors import TRUSTED
from factorscore.insight.aggregates.kinds import DATA, DISMISSED, PLUMBING
from factorscore.insight.domains.tables import SERVICE
from factorscore.insight.interpreting import unmatched
from factorscore.insight.rows import mapping
from factorscore.results.result import Result

AGGREGATES_SHOWN = 15
DOMAINS_SHOWN = 8
CONFLICTS_SHOWN = 5
NAMES_SHOWN = 5
LONGEST_ALIGNED = 30
OWNED_BY = {"store": "stored by", "write": "written by"}
OWNERS_UNKNOWN = "Owners are unknown, as the usage table has no access column."


def draw_architecture(result: Result) -> Iterator[RenderableType]:
    yield from heading("Aggregates")
    yield from map(indented, _aggregates(result))
    yield from heading("Domains")
    yield from map(indented, _domains(result))
    ignored = unmatched(result)
    if ignored:
        yield from heading("Your decisions")
        yield from (indented(plain(line, "yellow")) for line in ignored)


def _aggregates(result: Result) -> Iterator[RenderableType]:
    if reason := result.insight.get("aggregates_undefined"):
        yield plain(f"None: {reason}.")
        return
    aggregates = result.aggregates
    data = aggregates[aggregates["kind"] == DATA]
    if data.empty:
        yield plain("None that is business data: no such group of fields is used by two programs.")
    else:
        trusted = (data["trust"] >= TRUSTED).sum()
        cut = f" The first {AGGREGATES_SHOWN}:" if len(data) > AGGREGATES_SHOWN else ""
        title = f"{counted(len(data), 'aggregate')} of business data, {trusted:,} of them trusted"
        owners = " Under each are its owners." if result.insight["owners"] else ""
        yield plain(f"{title}.{owners}{cut}")
        yield from _aggregate_list(result, data.head(AGGREGATES_SHOWN))
        if result.insight["owners"] is None:
            yield plain(OWNERS_UNKNOWN, "yellow")
        if reason := result.insight.get("trust_undefined"):
            yield plain(f"They are untested: {reason}.", "yellow")
    for kind in (PLUMBING, DISMISSED):
        apart = aggregates.loc[aggregates["kind"] == kind, "name"].tolist()
        if apart:
            yield plain(f"Set apart as {kind}: {some_of(apart, NAMES_SHOWN)}.", "dim")


def _aggregate_list(result: Result, aggregates: pd.DataFrame) -> Iterator[RenderableType]:
    """Lines rather than a table, whose columns would break names in a narrow terminal."""
    domains = mapping(result.tables["domains"], "domain", "name")
    owners = result.aggregate_programs.query("is_owner == True").groupby("aggregate")["program"]
    names = owners.agg(sorted).to_dict()
    owning = result.insight["owners"]
    width = min(aggregates["name"].str.len().max(), LONGEST_ALIGNED)
    for row in aggregates.itertuples():
        facts = (
            f"{counted(row.data, 'field')}, {counted(row.programs, 'program')}, "
            f"domain {domains[row.domain]}"
        )
        name = plain(row.name.ljust(width), "bold")
        yield Text.assemble(name, "  ", _trust(row.trust, row.hidden), "  ", plain(facts))
        if owning:
            programs = some_of(names.get(row.aggregate, []), NAMES_SHOWN) or "no program"
            yield indented(plain(f"{OWNED_BY[owning]} {programs}", "dim"))


def _trust(trust: float, hidden: int) -> Text:
    if trust >= TRUSTED:
        return plain(f"trust {trust:.2f}", "green")
    if pd.isna(trust) or not hidden:
        return plain("untested  ", "yellow")
    return plain(f"trust {trust:.2f}", "yellow")


def _domains(result: Result) -> Iterator[RenderableType]:
    domains = result.domains
    services = domains[domains["kind"] == SERVICE].sort_values("order")
    if services.empty:
        yield plain("No candidate service: too little joins the programs.")
    else:
        cut = f" The first {DOMAINS_SHOWN}:" if len(services) > DOMAINS_SHOWN else ""
        title = counted(len(services), "candidate service")
        yield plain(f"{title}, in order of migration (fewest ties to the others first).{cut}")
        yield _service_table(services.head(DOMAINS_SHOWN))
    for row in domains[domains["kind"] != SERVICE].itertuples():
        if row.programs:
            yield plain(f"Set apart as {row.kind}: {counted(row.programs, 'program')}.", "dim")
    yield from _conflicts(result)


def _service_table(services: pd.DataFrame) -> Table:
    layout = Table.grid(padding=(0, 1))
    layout.add_column(justify="right")
    layout.add_column(overflow="fold")
    for row in services.itertuples():
        facts = (
            f"  {counted(row.programs, 'program')}, "
            f"cohesion {shown(row.cohesion, '.2f')}, stability {shown(row.stability, '.2f')}"
        )
        layout.add_row(f"{row.order:.0f}", Text.assemble(plain(row.name, "bold"), facts))
        layout.add_row("", plain(row.reason, "dim"))
    return layout


def _conflicts(result: Result) -> Iterator[RenderableType]:
    conflicts = result.domain_conflicts.groupby("aggregate")
    if not conflicts.ngroups:
        return
    aggregates = mapping(result.tables["aggregates"], "aggregate", "name")
    domains = mapping(result.tables["domains"], "domain", "name")
    cut = f" The first {CONFLICTS_SHOWN}:" if conflicts.ngroups > CONFLICTS_SHOWN else ""
    title = counted(conflicts.ngroups, "aggregate")
    yield plain(f"Owned by several domains, so one owner must be chosen: {title}.{cut}", "yellow")
    first = list(conflicts)[:CONFLICTS_SHOWN]
    for number, rows in first:
        rivals = [domains[domain] for domain in rows["domain"]]
        yield indented(plain(f"{aggregates[number]}, by {some_of(rivals, NAMES_SHOWN)}"))
