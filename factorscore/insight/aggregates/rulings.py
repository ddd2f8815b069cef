"""Applying the architect's entries to the aggregates that a run found."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factorscore.corpus.blocks import Labels
from factorscore.insight.aggregates.holdings import Holdings
from factorscore.insight.decisions import DISMISS, MERGE, PIN, RENAME, Decisions, Entry
from factorscore.io import names
from factorscore.io.names import codes_of, flags

# For each name of a field: the aggregates of the columns that go by it, with 0 for none.
Matches = dict[str, set[int]]


@dataclass
class Rulings:
    """What the entries come to, by the number that an aggregate has after merging."""

    merged: np.ndarray  # for each aggregate as it was found
    names: dict[int, str] = field(default_factory=dict)
    dismissed: set[int] = field(default_factory=set)
    pinned: dict[int, str] = field(default_factory=dict)
    subjects: dict[Entry, int] = field(default_factory=dict)  # the aggregate that it applied to
    faults: dict[Entry, str] = field(default_factory=dict)  # why it did not apply


def match_fields(
    wanted: list[str], labels: Labels, holdings: Holdings, aggregate_of_column: np.ndarray
) -> list[tuple[str, int]]:
    """The aggregates that hold fields of these names in one block, however they are qualified."""
    key = names.joined(
        holdings.record.dictionary_decode(), holdings.name.dictionary_decode(), between="."
    )
    key = pc.if_else(names.is_blank(holdings.record), holdings.name.dictionary_decode(), key)
    every = np.arange(len(aggregate_of_column))
    spellings = [
        (labels.columns(every)["field"], every),
        (names.joined(labels.programs.take(holdings.program), key, between=":"), holdings.column),
        (key, holdings.column),
        (holdings.name.dictionary.take(codes_of(holdings.name)), holdings.column),
    ]
    found: set[tuple[str, int]] = set()
    for texts, column in spellings:
        hit = flags(pc.is_in(texts, pa.array(wanted, names.TEXT)))
        aggregates = aggregate_of_column[column[hit]].tolist()
        found.update(zip(texts.filter(hit).to_pylist(), aggregates, strict=True))
    return sorted(found)


def rule(decisions: Decisions, found: list[tuple[str, int]], count: int) -> Rulings:
    """Merges come first, so that other entries may name any field of the merged aggregate."""
    matches: Matches = {}
    for name, aggregate in found:
        matches.setdefault(name, set()).add(aggregate)
    rulings = Rulings(merged=np.arange(count))
    for entry in decisions.of(MERGE):
        if subjects := _subjects(entry, matches, rulings):
            rulings.merged[np.isin(rulings.merged, subjects)] = min(subjects)
    for action in (MERGE, RENAME, DISMISS, PIN):
        for entry in decisions.of(action):
            if entry not in rulings.faults and (subjects := _subjects(entry, matches, rulings)):
                _apply(entry, subjects[0], rulings)
    return rulings


def _subjects(entry: Entry, matches: Matches, rulings: Rulings) -> list[int]:
    """The aggregate of each of an entry's fields; or none, with the fault noted."""
    subjects: list[int] = []
    for name in entry.fields:
        aggregates = {int(rulings.merged[found]) for found in matches.get(name, ())} - {0}
        if len(aggregates) != 1:
            rulings.faults[entry] = _fault(name, name in matches, len(aggregates))
            return []
        subjects += aggregates
    return subjects


def _fault(name: str, is_used: bool, aggregates: int) -> str:
    if not is_used:
        return f"No paragraph uses a field called {name!r}."
    if not aggregates:
        return f"{name!r} is in no aggregate."
    return (
        f"{aggregates} aggregates have a field called {name!r}. Write it as PROGRAM:RECORD.FIELD."
    )


def _apply(entry: Entry, aggregate: int, rulings: Rulings) -> None:
    chosen = rulings.pinned if entry.action == PIN else rulings.names
    if entry.name and chosen.setdefault(aggregate, entry.name) != entry.name:
        rulings.faults[entry] = (
            f"An earlier decision chose {chosen[aggregate]!r} for that aggregate."
        )
        return
    if entry.action == DISMISS:
        rulings.dismissed.add(aggregate)
    rulings.subjects[entry] = aggregate
