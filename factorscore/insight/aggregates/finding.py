"""From a scored corpus to its aggregates."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from factorscore.corpus.blocks import Counts
from factorscore.corpus.tables.access import STORE, WRITE
from factorscore.insight.aggregates.factors import TRUSTED, trust_of
from factorscore.insight.aggregates.groups import count_of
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
from factorscore.io import names
from factorscore.runtime.graph import Node, call


class Users(NamedTuple):
    """Each concept's programs."""

    programs: np.ndarray  # how many
    signature: np.ndarray  # the sum of their hashes


class Listed(NamedTuple):
    """What the client knows of the aggregates, which are numbered from 1."""

    table: pd.DataFrame
    number: np.ndarray  # for each aggregate as it was found


@dataclass(frozen=True)
class Aggregates:
    """The tables that grow with the programs and the factors stay on the workers."""

    table: pd.DataFrame
    programs: Node[pd.DataFrame]
    made_by: Node[pd.DataFrame]
    grouping: np.ndarray  # each concept's aggregate, or 0
    pins: dict[int, str]
    subjects: dict[Entry, int]  # the aggregate that each of the architect's entries applied to
    faults: dict[Entry, str]  # or why it did not


@dataclass(frozen=True)
class _Context:
    """What the client adds to the blocks' tallies."""

    counts: Counts
    sources: set[str] | None
    rulings: Rulings
    grouping: np.ndarray
    is_crowded: np.ndarray  # of each concept


def owning_access(counts: Counts) -> int | None:
    """What a program must do to own an aggregate. None if the usage table cannot tell."""
    if not counts.has_access:
        return None
    return STORE if counts.has_store else WRITE


def find_aggregates(survey: Survey, counts: Counts, decisions: Decisions) -> Aggregates | None:
    """None if no two programs share a record."""
    runtime, users = survey.runtime, _concept_users(survey, counts)
    grouping = runtime.fetch(call(_first_grouping, survey.data, users))
    if not grouping.any():
        return None
    matches = survey.matches(grouping, decisions.fields)
    rulings = rule(decisions, matches, count=len(grouping) + 1)
    grouping = rulings.merged[grouping]
    context = _Context(counts, survey.sources, rulings, grouping, _are_crowded(users, counts))
    programs = call(_with_owners, survey.programs(grouping), counts)
    programs, places = runtime.keep([programs, survey.places(grouping)])
    made_by = survey.makers(grouping)  # only this waits for the rounds' scores
    listed = call(_list, context, survey.data, programs, made_by, places)
    renumbered = [call(_renumbered, table, listed.part(1)) for table in (programs, made_by)]
    (listed,), (programs, made_by) = runtime.keep_all([listed], renumbered)
    table, number = runtime.fetch(listed)
    return Aggregates(
        table=table,
        programs=programs,
        made_by=made_by,
        grouping=number[grouping],
        pins={int(number[old]): domain for old, domain in rulings.pinned.items()},
        subjects={entry: int(number[old]) for entry, old in rulings.subjects.items()},
        faults=rulings.faults,
    )


def _list(
    context: _Context,
    all_data: pa.Table,
    programs: pd.DataFrame,
    made_by: pd.DataFrame,
    places: pd.DataFrame,
) -> Listed:
    counts, grouping, data = context.counts, context.grouping, all_data.to_pandas()
    data = data.assign(aggregate=grouping[data["concept"]]).query("aggregate > 0")
    labels = labels_of(places)
    table = _sizes(programs, data, counts).join([trust_of(made_by), shares_of(data, counts)])
    table = table.fillna({"trust": 0, "hidden": 0}).assign(
        name=pd.Series(titles_of(labels, data, context.rulings.names)),
        records=[records_of(labels[aggregate]) for aggregate in table.index],
        is_unread=only_written(data, places, context.sources),
        is_crowded=table.index.isin(grouping[context.is_crowded]),
    )
    table = _overruled(table.join(kinds_of(table, programs, counts)), context.rulings)
    number = np.zeros(len(grouping) + 1, np.int32)
    number[_in_order(table)] = np.arange(1, len(table) + 1)
    return Listed(_renumbered(table.reset_index(), number), number)


def _concept_users(survey: Survey, counts: Counts) -> Users:
    users = _users(survey)
    is_crowded = _are_crowded(users, counts)
    if not survey.has_layout and is_crowded.any() and survey.open_envelopes(is_crowded):
        return _users(survey)
    return users


def _users(survey: Survey) -> Users:
    concepts = survey.runtime.fetch(call(_count_concepts, survey.data))
    if not concepts:
        return Users(np.zeros(0, int), np.zeros(0, np.uint64))
    alone = np.arange(1, concepts + 1)
    return survey.runtime.fetch(call(_sum_users, survey.programs(alone), concepts))


def _count_concepts(data: pa.Table) -> int:
    return count_of(data["concept"].to_numpy())


def _sum_users(programs: pd.DataFrame, concepts: int) -> Users:
    concept, signature = programs["aggregate"].to_numpy() - 1, np.zeros(concepts, np.uint64)
    hashes = names.hashes(names.contiguous(pa.array(programs["program"], names.TEXT)))
    np.add.at(signature, concept, hashes)
    return Users(np.bincount(concept, minlength=concepts), signature)


def _are_crowded(users: Users, counts: Counts) -> np.ndarray:
    return users.programs >= crowd_of(counts)


def _first_grouping(all_data: pa.Table, users: Users) -> np.ndarray:
    """The concepts that two programs use.

    Parts of one record that have just the same programs are one: nothing could set them apart.
    """
    data = all_data.to_pandas()
    by_size = data.sort_values(["entries", "record"], ascending=[False, True], kind="stable")
    leads = by_size.drop_duplicates("concept").sort_values("concept")
    groups: dict[object, int] = {}
    grouping = np.zeros(len(users.programs), np.int32)
    # Without a layout, too few of an envelope's users can be made out to go by.
    records = leads["record"].where(leads["part"] == 0, "") if "part" in leads else leads["record"]
    for concept, record in zip(leads["concept"], records.tolist(), strict=True):
        if users.programs[concept] > 1:
            key = (record or concept, users.signature[concept])
            grouping[concept] = groups.setdefault(key, concept + 1)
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
    table.loc[promoted, ["kind", "evidence"]] = [DATA, "A decision of yours pins it to a domain."]
    table.loc[dismissed, ["kind", "evidence"]] = [DISMISSED, "A decision of yours dismisses it."]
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
