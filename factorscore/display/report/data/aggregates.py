"""The aggregates, with their fields and their users."""

import numpy as np
import pandas as pd
import pyarrow as pa

from factorscore.display.report.data import columns, limits
from factorscore.display.report.data.columns import NONE, Column, Table, Tables
from factorscore.display.report.data.corpus import Names
from factorscore.display.report.data.findings import Findings
from factorscore.insight.aggregates.factors import TRUSTED
from factorscore.insight.aggregates.kinds import DATA
from factorscore.results.result import Result
from factorscore.results.tables import whole_table

_DATUM = ["aggregate", "datum"]


def add_aggregates(
    tables: Tables, result: Result, found: Findings, known: Names, left_out: limits.LeftOut
) -> None:
    tables["aggregates"] = _aggregates(found)
    tables["records"] = _records(found)
    users = tables["users"] = _users(found, known)
    program, size = users["program"].values, len(known.programs)
    tables["programs"]["aggregates"] = columns.tally(program, size)
    if result.insight.get("owners"):
        owned = program[users["owner"].values != NONE]
        tables["programs"]["owned"] = columns.tally(owned, size)
    tables |= _grid(tables)
    _add_data(tables, result, found, known)
    if "aggregate_uses" in left_out:
        return
    if found.aggregates["paragraphs"].sum() > limits.MOST_ROWS:
        left_out["aggregate_uses"] = limits.too_many_rows("The aggregates' paragraphs")
    else:
        tables["aggregate_uses"] = _uses(result, found, known, users)


def _aggregates(found: Findings) -> Table:
    rows = found.aggregates
    table = {name: columns.words(rows[name]) for name in ("name", "kind", "evidence")}
    table |= {name: columns.figures(rows[name]) for name in ("stability", "auc")}
    is_tested = (rows["hidden"] > 0) & rows["trust"].notna()
    table["trust"] = columns.figures(rows["trust"].where(is_tested | (rows["trust"] > 0)))
    doubt = np.select([rows["trust"] >= TRUSTED, is_tested], [NONE, 0], 1)
    for name in ("hidden", "data", "fields", "programs", "paragraphs", "owners"):
        table[name] = columns.counts(rows[name])
    return table | {
        "domain": found.domain_column(rows["domain"]),
        "doubtful": Column(doubt, ["doubtful", "untested"]),
        "contested": columns.flagged(rows.index.isin(found.contested.index), "contested"),
        "is_data": columns.flagged(rows["kind"] == DATA, DATA),
    }


def _records(found: Findings) -> Table:
    records = found.aggregates["records"].str.split(", ").explode()
    records = records[records.notna() & (records != "")]
    return {
        "aggregate": columns.rows_of("aggregates", records.index),
        "name": columns.words(records),
    }


def _users(found: Findings, known: Names) -> Table:
    """Each aggregate's programs: those that do most to it first."""
    rows = found.users
    table = {
        "aggregate": found.aggregate_column(rows["aggregate"]),
        "program": known.programs.column(rows["program"]),
        "access": columns.access(rows["access"]),
        "owner": columns.flagged(rows["is_owner"], "owner"),
        "paragraphs": columns.counts(rows["paragraphs"]),
        "fields": columns.counts(rows["fields"]),
    }
    keys = [table["program"].values, -table["access"].values, table["aggregate"].values]
    return columns.taken(table, np.lexsort(keys))


def _grid(tables: Tables) -> Tables:
    """The order of the grid: both sides by domain, and programs beside others of like use."""
    aggregates, users = tables["aggregates"], tables["users"]
    is_data = aggregates["is_data"].values != NONE
    rows = np.lexsort([aggregates["domain"].values, ~is_data])
    place = np.argsort(rows)[users["aggregate"].values]
    domain = tables["programs"]["domain"].values
    home = aggregates["domain"].values[users["aggregate"].values]
    is_at_home = home == domain[users["program"].values]
    # An owner stands by what it owns, and any other program by what it uses of its own domain's.
    rank = place + len(rows) * ((users["owner"].values == NONE) + 2 * ~is_at_home)
    best = np.full(len(domain), 4 * len(rows))
    np.minimum.at(best, users["program"].values, rank)
    return {
        "grid_rows": {"aggregate": Column(rows, table="aggregates")},
        "grid_columns": {"program": Column(np.lexsort([best, domain]), table="programs")},
    }


def _add_data(tables: Tables, result: Result, found: Findings, known: Names) -> None:
    """An aggregate's fields, with the copies of one datum in many programs as one row."""
    summaries, rows = [], []
    for part in result.tables["aggregate_fields"]():
        frame = _plain(part, [*_DATUM, "record", "loading"]).assign(copies=1, field=NONE)
        if "fields" in tables:
            frame["field"] = known.fields.find(part)
            rows.append(frame[[*_DATUM, "field"]])
        summaries.append(_without_repeats(frame))
    data = _by_datum(pd.concat(summaries))
    data = data.sort_values(["aggregate", "loading"], ascending=[True, False], kind="stable")
    aggregate = found.aggregate_column(data["aggregate"])
    tables["data"] = {
        "aggregate": aggregate,
        "name": columns.words(data["datum"]),
        "record": columns.words(data["record"].replace("", None)),
        "loading": columns.figures(data["loading"]),
        "copies": columns.counts(data["copies"]),
        "has_copies": columns.flagged(data["copies"] > 1, "copies"),
    }
    tables["aggregates"]["data"] = columns.tally(aggregate.values, len(found.aggregates))
    if not rows:
        return
    tables["data"]["instead"] = columns.rows_of("fields", data["field"].where(data["copies"] == 1))
    held = pd.concat(rows)
    datum = np.full(len(known.fields), NONE)
    index = pd.MultiIndex.from_frame(data[_DATUM])
    datum[held["field"]] = index.get_indexer(pd.MultiIndex.from_frame(held[_DATUM]))
    tables["fields"]["datum"] = Column(datum, table="data")
    tables["fields"]["aggregate"] = aggregate._replace(
        values=columns.followed(aggregate.values, datum)
    )


def _plain(part: pa.Table, keys: list[str]) -> pd.DataFrame:
    """With names as text, since parts that are coded have different categories."""
    frame = part.select(keys).to_pandas()
    return frame.astype(dict.fromkeys(frame.select_dtypes("category"), "string"))


def _without_repeats(frame: pd.DataFrame) -> pd.DataFrame:
    """Far fewer rows for `_by_datum` to sort."""
    keys = [*_DATUM, "record", "loading"]
    copies = frame.groupby(keys, as_index=False, sort=False, dropna=False)
    return copies.agg({"copies": "sum", "field": "first"})


def _by_datum(frame: pd.DataFrame) -> pd.DataFrame:
    """A datum goes by the record in which it is used most."""
    frame = frame.sort_values(["loading", "record"], ascending=[False, True], kind="stable")
    how = {"record": "first", "loading": "first", "copies": "sum", "field": "first"}
    return frame.groupby(_DATUM, as_index=False, dropna=False).agg(how)


def _uses(result: Result, found: Findings, known: Names, users: Table) -> Table:
    rows = whole_table(result.tables, "aggregate_uses", "result")
    aggregate = found.aggregate_column(rows["aggregate"].to_numpy())
    paragraph, size = known.paragraphs.find(rows), len(known.programs)
    user = columns.places_among(
        users["aggregate"].values * size + users["program"].values,
        aggregate.values * size + known.paragraphs.program[paragraph],
    )
    table = {
        "user": Column(user, table="users"),
        "paragraph": Column(paragraph, table="paragraphs"),
        "access": columns.access(rows["access"]),
        "fields": columns.counts(rows["fields"].to_numpy()),
    }
    return columns.taken(table, np.lexsort([paragraph, user]))
