"""Small estates whose aggregates are known, and their domains."""

import numpy as np
import pandas as pd
import pyarrow as pa

import factorscore as fs
from factorscore.insight.domains import find_domains
from factorscore.runtime.choice import runtime_for
from factorscore.runtime.graph import call, each

COLUMNS = ["program", "paragraph", "field", "access"]
LEVELS = ["read", "write", "store"]
AREAS = ["ACCT", "CARD", "LOAN", "SHOP", "USER"]


def uses(program, record, access="read", copy=False):
    """Three paragraphs that use a record: all of it, and two parts."""
    prefix = f"{program}:" if copy else ""
    rows = []
    for number, fields in enumerate(["ABCD", "AB", "BC"]):
        for field in fields:
            rows.append((program, f"{record}-{number}", f"{prefix}{record}.{field}", access))
    return rows


def areas(copy=False):
    """Five programs for each record, of which the first stores it."""
    rows = []
    for area in AREAS:
        for number in range(5):
            rows += uses(f"{area}{number}", area, "read" if number else "store", copy)
    return rows


def record_of(field):
    return field.rpartition(":")[2].partition(".")[0]


def number_columns(layout, labels, numbers):
    fields = labels.columns(layout.label)["field"].to_pylist()
    return np.array([numbers.get(record_of(field), 0) for field in fields], np.int32)


class Found:
    """The domains of a table in which each record of two or more programs is an aggregate."""

    def __init__(self, rows, folder=None, links=(), plumbing=(), pins=None, **reading):
        usage = pd.DataFrame(rows, columns=COLUMNS)
        users = self._users(usage)
        records = sorted(set(users["record"]))
        self.numbers = {record: number for number, record in enumerate(records, 1)}
        users["aggregate"] = users["record"].map(self.numbers).astype("int32")
        aggregates = {
            "aggregate": pa.array(self.numbers.values(), pa.int32()),
            "name": pa.array(records, pa.large_string()),
            "kind": pa.array(["plumbing" if r in plumbing else "data" for r in records], "string"),
        }
        if folder:
            usage.to_parquet(folder / "usage.parquet")
            links = pd.DataFrame(links, columns=["program", "kind", "target", "access"])
            links.to_parquet(folder / "links.parquet")
        corpus = fs.read_corpus(folder or usage, **reading)
        with runtime_for(corpus.client) as runtime:
            blocks = corpus.blocks(runtime)
            found = find_domains(
                runtime,
                blocks,
                pa.table(aggregates),
                call(pa.table, users),
                each(number_columns, blocks.layouts, blocks.labels, self.numbers),
                pins=pins,
                links=corpus.side_table("links"),
            )
        self.tables = {name: pa.concat_tables(parts()) for name, parts in found.tables.items()}
        self.unmatched = found.unmatched
        self.domains = self.table("domains").set_index("name")
        self.domains = self.domains.rename({record.capitalize(): record for record in records})
        self.name = dict(zip(self.domains["domain"], self.domains.index, strict=True))
        self.programs = self._named("domain_programs", "program")
        self.fields = self._named("domain_fields", "field")
        self.aggregates = dict(zip(records, map(self.name.get, found.of_aggregates), strict=True))

    @staticmethod
    def _users(usage):
        level = pd.Categorical(usage["access"], LEVELS, ordered=True)
        groups = usage.assign(record=usage["field"].map(record_of), level=level).groupby(
            ["record", "program"]
        )
        users = groups.agg(access=("level", "max"), paragraphs=("paragraph", "nunique"))
        users = users.reset_index().astype({"access": "string"})
        return users[users.duplicated("record", keep=False)].copy()

    def table(self, name):
        return self.tables[name].to_pandas()

    def _named(self, table, key):
        return self.table(table).set_index(key)["domain"].map(self.name).to_dict()


def at_home():
    return {f"{area}{number}": area for area in AREAS for number in range(5)}
