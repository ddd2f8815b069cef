"""The domains, and what crosses their borders."""

import numpy as np
import pandas as pd

from factorscore.display.report.data import columns
from factorscore.display.report.data.columns import Column, Table, Tables
from factorscore.display.report.data.corpus import Names
from factorscore.display.report.data.findings import Findings
from factorscore.insight.domains.borders import CALL
from factorscore.results.result import Result
from factorscore.results.tables import whole_table

CHANGES = ("write", "store")


def add_domains(tables: Tables, result: Result, found: Findings, known: Names) -> None:
    members = whole_table(result.tables, "domain_programs", "result")
    members = known.programs.aligned(members)
    tables["programs"]["domain"] = found.domain_column(members["domain"].to_numpy())
    tables["programs"]["pinned"] = columns.flagged(members["pinned"].to_numpy(), "pinned")
    if "fields" in tables:
        joining = whole_table(result.tables, "domain_fields", "result")
        domain = found.domain_column(joining["domain"].to_numpy())
        tables["fields"]["domain"] = domain._replace(
            values=known.fields.spread(joining, domain.values)
        )
    tables["domains"] = _domains(found.domains)
    tables["conflicts"] = {
        "aggregate": found.aggregate_column(found.conflicts["aggregate"]),
        "domain": found.domain_column(found.conflicts["domain"]),
        "owners": columns.counts(found.conflicts["programs"].map(len)),
    }
    tables |= _crossings(found, known)


def borders_of(flows: pd.DataFrame) -> pd.DataFrame:
    """For each `domain` and `other`: what it `reads`, `changes` and `calls` there, most first."""
    keys = ["domain", "other"]
    is_call, is_change = flows["kind"] == CALL, flows["kind"].isin(CHANGES)

    def distinct(rows: pd.DataFrame, what: str) -> pd.Series:
        return rows.groupby(keys)[what].nunique()

    parts = {
        "used": distinct(flows[~is_call], "aggregate"),
        "changes": distinct(flows[is_change], "aggregate"),
        "calls": distinct(flows[is_call], "program"),
    }
    table = pd.DataFrame(parts).fillna(0).astype(int)
    table["reads"] = table["used"] - table["changes"]
    table["all"] = table["used"] + table["calls"]
    return table.sort_values(["changes", "all"], ascending=False, kind="stable").reset_index()


def _domains(domains: pd.DataFrame) -> Table:
    table = {name: columns.words(domains[name]) for name in ("name", "kind", "reason")}
    table |= {name: columns.figures(domains[name]) for name in ("cohesion", "stability")}
    for name in ("order", "programs", "aggregates"):
        table[name] = columns.counts(domains[name])
    for name in ("contested", "writes", "reads", "calls", "dependents"):
        table[name] = columns.counts(domains[name].where(domains["order"].notna()))
    return table


def _crossings(found: Findings, known: Names) -> Tables:
    borders = borders_of(found.flows)
    flows = found.flows.sort_values("programs", ascending=False, kind="stable")
    pairs = pd.MultiIndex.from_frame(borders[["domain", "other"]])
    border = pairs.get_indexer(pd.MultiIndex.from_frame(flows[["domain", "other"]]))
    is_call = (flows["kind"] == CALL).to_numpy()
    of_flows = {
        "border": Column(border, table="borders"),
        "kind": columns.words(flows["kind"]),
        "aggregate": found.aggregate_column(flows["aggregate"]),
        "program": known.programs.column(flows["program"]),
        "programs": columns.counts(flows["programs"]),
    }
    return {
        "borders": {
            "domain": found.domain_column(borders["domain"]),
            "other": found.domain_column(borders["other"]),
            **{name: columns.counts(borders[name]) for name in ("reads", "changes", "calls")},
        },
        "flows": columns.taken(of_flows, np.flatnonzero(~is_call)),
        "calls": columns.taken(of_flows, np.flatnonzero(is_call)),
    }
