"""From a scored corpus to its aggregates."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from factorscore.corpus.blocks import Counts
from factorscore.corpus.tables.access import STORE, WRITE
from factorscore.insight.aggregates.factors import TRUSTED, trust_of
from factorscore.insight.aggregates.kinds import (
    DATA,
    DISMISSED,
    PLUMBING,
    kinds_of,
    only_written,
    shares_of,
)
from factorscore.insight.aggregates.rulings import Rulings, rule
from factorscore.insight.aggregates.survey import Survey
from factorscore.insight.aggregates.titles import labels_of, records_of, titles_of
from factorscore.insight.decisions import Decisions, Entry


@dataclass(frozen=True)
class Aggregates:
    """What the client knows of the aggregates, which are numbered from 1."""

    table: pd.DataFrame
    programs: pd.DataFrame
    made_by: pd.DataFrame
    grouping: np.ndarray  # each concept's aggregate, or 0
    pins: dict[int, str]
    subjects: dict[Entry, int]  # the aggregate that each of the architect's entries applied to
    faults: dict[Entry, str]  # or why it did not


def owning_access(counts: Counts) -> int | None:
    """What a program must do to own an aggregate. None if the usage table cannot tell."""
    if not counts.has_access:
        return None
    return STORE if counts.has_store else WRITE


def find_aggregates(survey: Survey, counts: Counts, decisions: Decisions) -> Aggregates | None:
    """None if no two programs share a record."""
    data = survey.runtime.fetch(survey.data).to_pandas()
    grouping = _first_grouping(survey, data) if len(data) else np.zeros(0, np.int32)
    if not grouping.any():
        return None
    matches = survey.matches(grouping, decisions.fields)
    rulings = rule(decisions, matches, count=len(grouping) + 1)
    grouping = rulings.merged[grouping]
    data = data.assign(aggregate=grouping[data["concept"]]).query("aggregate > 0")
    programs, made_by = survey.programs(grouping), survey.makers(grouping)
    owning = owning_access(counts)
    is_owner = pd.NA if owning is None else programs["access"] >= owning
    programs["is_owner"] = pd.Series(is_owner, programs.index, "boolean")
    places = survey.places(grouping)
    table = _sizes(programs, data, counts).join(trust_of(made_by)).join(shares_of(data))
    table["is_output"] = only_written(data, places, survey.sources)
    table = table.fillna({"trust": 0, "hidden": 0})
    labels = labels_of(places)
    table["name"] = pd.Series(titles_of(labels, data, rulings.names))
    table["records"] = [records_of(labels[aggregate]) for aggregate in table.index]
    table = _with_kinds(table, counts, rulings)

    number = np.zeros(len(grouping) + 1, np.int32)
    number[_in_order(table)] = np.arange(1, len(table) + 1)
    return Aggregates(
        table=_renumbered(table.reset_index(), number),
        programs=_renumbered(programs, number),
        made_by=_renumbered(made_by, number),
        grouping=number[grouping],
        pins={int(number[old]): domain for old, domain in rulings.pinned.items()},
        subjects={entry: int(number[old]) for entry, old in rulings.subjects.items()},
        faults=rulings.faults,
    )


def _first_grouping(survey: Survey, data: pd.DataFrame) -> np.ndarray:
    """The concepts that two programs use.

    Parts of one record that have just the same programs are one: nothing could set them apart.
    """
    by_size = data.sort_values(["entries", "record"], ascending=[False, True], kind="stable")
    record = by_size.drop_duplicates("concept").set_index("concept")["record"].sort_index()
    alone = np.arange(1, len(record) + 1)
    programs = survey.programs(alone).groupby("aggregate")["program"].agg(tuple)
    groups: dict[object, int] = {}
    grouping = np.zeros(len(record), np.int32)
    for number, users in programs.items():
        if len(users) > 1:
            key = (record[number - 1] or number, users)
            grouping[number - 1] = groups.setdefault(key, number)
    return grouping


def _sizes(programs: pd.DataFrame, data: pd.DataFrame, counts: Counts) -> pd.DataFrame:
    by_aggregate = programs.groupby("aggregate")
    table = pd.DataFrame(
        {
            "fields": data.groupby("aggregate")["columns"].sum(),
            "data": data.groupby("aggregate").size(),
            "programs": by_aggregate.size(),
            "paragraphs": by_aggregate["paragraphs"].sum(),
            "owners": by_aggregate["is_owner"].sum(min_count=1),
        }
    )
    return table.assign(program_share=table["programs"] / counts.programs)


def _with_kinds(table: pd.DataFrame, counts: Counts, rulings: Rulings) -> pd.DataFrame:
    table = table.join(kinds_of(table, counts))
    if not counts.has_store:
        table["stored_share"] = np.nan
    verdict = ["kind", "evidence"]
    in_service = [at for at, domain in rulings.pinned.items() if domain != "utilities"]
    promoted = table.index.isin(in_service) & (table["kind"] == PLUMBING)
    table.loc[promoted, verdict] = [DATA, "A config entry pins it to a domain."]
    table.loc[table.index.isin(rulings.dismissed), verdict] = [
        DISMISSED,
        "A config entry dismisses it.",
    ]
    return table


def _in_order(table: pd.DataFrame) -> pd.Index:
    """Trusted data first, and the most used first among equals."""
    keys = pd.DataFrame(
        {
            "kind": table["kind"].map({DATA: 0, PLUMBING: 1, DISMISSED: 2}),
            "doubted": table["trust"] < TRUSTED,
            "programs": -table["programs"],
            "paragraphs": -table["paragraphs"],
            "name": table["name"],
        }
    )
    return keys.sort_values(list(keys)).index


def _renumbered(table: pd.DataFrame, number: np.ndarray) -> pd.DataFrame:
    table = table.assign(aggregate=number[table["aggregate"]])
    return table.sort_values("aggregate", kind="stable", ignore_index=True)
