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
    crowd_of,
    kinds_of,
    only_written,
    shares_of,
)
from factorscore.insight.aggregates.rulings import Rulings, rule
from factorscore.insight.aggregates.survey import Survey
from factorscore.insight.aggregates.titles import labels_of, records_of, titles_of
from factorscore.insight.decisions import Decisions, Entry
from factorscore.insight.domains.naming import APART
from factorscore.insight.domains.placing import UTILITIES

Users = list[tuple[str, ...]]  # each concept's programs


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
    data, users = _concepts(survey, counts)
    grouping = _first_grouping(data, users)
    if not grouping.any():
        return None
    matches = survey.matches(grouping, decisions.fields)
    rulings = rule(decisions, matches, count=len(grouping) + 1)
    grouping = rulings.merged[grouping]
    data = data.assign(aggregate=grouping[data["concept"]]).query("aggregate > 0")
    programs, made_by = _with_owners(survey.programs(grouping), counts), survey.makers(grouping)
    places = survey.places(grouping)
    labels = labels_of(places)
    table = _sizes(programs, data, counts).join([trust_of(made_by), shares_of(data, counts)])
    table = table.fillna({"trust": 0, "hidden": 0}).assign(
        name=pd.Series(titles_of(labels, data, rulings.names)),
        records=[records_of(labels[aggregate]) for aggregate in table.index],
        is_unread=only_written(data, places, survey.sources),
        is_crowded=table.index.isin(grouping[_are_crowded(users, counts)]),
    )
    table = _overruled(table.join(kinds_of(table, programs, counts)), rulings)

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


def _concepts(survey: Survey, counts: Counts) -> tuple[pd.DataFrame, Users]:
    """The table of data, and each concept's programs."""
    data, users = _listed(survey)
    is_crowded = _are_crowded(users, counts)
    if not survey.has_layout and is_crowded.any() and survey.open_envelopes(is_crowded):
        return _listed(survey)
    return data, users


def _listed(survey: Survey) -> tuple[pd.DataFrame, Users]:
    data = survey.runtime.fetch(survey.data).to_pandas()
    if data.empty:
        return data, []
    alone = np.arange(1, data["concept"].max() + 2)
    table = survey.programs(alone)
    users: list[list[str]] = [[] for _ in alone]
    for number, program in zip(table["aggregate"], table["program"].tolist(), strict=True):
        users[number - 1].append(program)
    return data, list(map(tuple, users))


def _are_crowded(users: Users, counts: Counts) -> np.ndarray:
    return np.array([len(programs) >= crowd_of(counts) for programs in users], bool)


def _first_grouping(data: pd.DataFrame, users: Users) -> np.ndarray:
    """The concepts that two programs use.

    Parts of one record that have just the same programs are one: nothing could set them apart.
    """
    by_size = data.sort_values(["entries", "record"], ascending=[False, True], kind="stable")
    leads = by_size.drop_duplicates("concept").sort_values("concept")
    groups: dict[object, int] = {}
    grouping = np.zeros(len(users), np.int32)
    # Without a layout, too few of an envelope's users can be made out to go by.
    records = leads["record"].where(leads["part"] == 0, "") if "part" in leads else leads["record"]
    for concept, record in zip(leads["concept"], records.tolist(), strict=True):
        if len(users[concept]) > 1:
            grouping[concept] = groups.setdefault((record or concept, users[concept]), concept + 1)
    return grouping


def _with_owners(programs: pd.DataFrame, counts: Counts) -> pd.DataFrame:
    owning = owning_access(counts)
    is_owner = pd.NA if owning is None else programs["access"] >= owning
    return programs.assign(is_owner=pd.Series(is_owner, programs.index, "boolean"))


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


def _overruled(table: pd.DataFrame, rulings: Rulings) -> pd.DataFrame:
    """With the kinds that the architect's entries give."""
    utilities = APART[UTILITIES]
    in_service = [at for at, domain in rulings.pinned.items() if domain.casefold() != utilities]
    promoted = table.index.isin(in_service) & (table["kind"] == PLUMBING)
    dismissed = table.index.isin(rulings.dismissed)
    table.loc[promoted, ["kind", "evidence"]] = [DATA, "A config entry pins it to a domain."]
    table.loc[dismissed, ["kind", "evidence"]] = [DISMISSED, "A config entry dismisses it."]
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
