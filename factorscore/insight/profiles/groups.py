"""The profiles of aggregates and domains."""

from collections.abc import Iterator

import pandas as pd

from factorscore.insight.profiles.profile import Subject
from factorscore.insight.profiles.search import Search, called, first_row, without
from factorscore.insight.rows import among

_STRONGEST_FIRST = {"store": 0, "write": 1, "read": 2}


def find_aggregates(search: Search, name: str) -> Iterator[Subject]:
    for number in search.rows("aggregates", name=called(name)).get("aggregate", []):
        yield _aggregate(search, number)


def _aggregate(search: Search, number: int) -> Subject:
    def own(table: str) -> pd.DataFrame:
        return without(search.rows(table, aggregate=among([number])), "aggregate")

    facts = first_row(search.named(own("aggregates")))
    programs = own("aggregate_programs").sort_values("program")
    programs = programs.sort_values("access", key=lambda a: a.map(_STRONGEST_FIRST), kind="stable")
    fields = own("aggregate_fields").sort_values(
        ["loading", "datum", "field"], ascending=[False, True, True]
    )
    factors = own("aggregate_factors")
    named = search.of_rounds("factors", factor=among(factors["factor"].tolist()))
    tables = {
        "programs": without(programs.assign(domain=search.domains_of(programs["program"]))),
        "fields": without(fields[["datum", "field", "is_class", "record", "loading"]]),
        "uses": without(own("aggregate_uses").sort_values(["program", "paragraph"])),
        "factors": named[["round", "factor", "name"]].merge(factors),
    }
    return Subject("aggregate", facts.pop("name"), facts, tables)


def find_domains(search: Search, name: str) -> Iterator[Subject]:
    for number in search.rows("domains", name=called(name)).get("domain", []):
        yield _domain(search, number)


def _domain(search: Search, number: int) -> Subject:
    def own(table: str) -> pd.DataFrame:
        return without(search.rows(table, domain=among([number])), "domain")

    facts = first_row(own("domains"))
    contested = own("domain_conflicts")["aggregate"].tolist()
    incoming = search.rows("domain_flows", other=among([number]))
    tables = {
        "aggregates": own("aggregates")[["name", "kind", "trust", "programs", "owners"]],
        "programs": without(own("domain_programs").sort_values("program")),
        "uses_of_others": search.named(own("domain_flows")),
        "used_by_others": search.named(without(incoming, "other")),
        "conflicts": search.named(search.rows("domain_conflicts", aggregate=among(contested))),
        "fields": without(own("domain_fields").sort_values("field")),
    }
    return Subject("domain", facts.pop("name"), facts, tables)
