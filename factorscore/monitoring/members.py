"""The programs that came and went, and who started or stopped using and owning each aggregate."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import pyarrow as pa

from factorscore.insight.aggregates.kinds import DATA
from factorscore.insight.rows import among, decoded, mapping, rows_where
from factorscore.results.result import Result

LEAST_OVERLAP = 0.5  # of the columns of the smaller of two aggregates
_OWNING = {"store": ["store"], "write": ["write", "store"]}  # by what makes an owner
_EVIDENCE = {"store": "stores", "write": "writes but no stores", None: "no access"}

Row = dict[str, Any]


@dataclass
class Changes:
    programs: list[Row] = field(default_factory=list)
    aggregates: list[Row] = field(default_factory=list)
    alarms: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class _Side:
    """One result's aggregates by their numbers, which mean nothing in the other."""

    def __init__(self, result: Result) -> None:
        self.result = result
        self.aggregates = {row["aggregate"]: row for row in result.table("aggregates").to_pylist()}
        self.domain_names = mapping(result.tables["domains"], "domain", "name")
        self.domain_of = mapping(result.tables["domain_programs"], "program", "domain")
        self.users: dict[int | None, set[str]] = defaultdict(set)
        self.owners: dict[int | None, set[str]] = defaultdict(set)
        for row in result.table("aggregate_programs").to_pylist():
            self.users[row["aggregate"]].add(row["program"])
            if row["is_owner"]:
                self.owners[row["aggregate"]].add(row["program"])
        columns = result.table("aggregate_fields").select(["aggregate", "field", "is_class"])
        self.columns = decoded(columns)

    def name(self, number: int | None) -> str | None:
        return None if number is None else self.aggregates[number]["name"]

    def is_data(self, number: int | None) -> bool:
        return number is not None and self.aggregates[number]["kind"] == DATA


def compare_members(old: Result, new: Result) -> Changes:
    changes = Changes()
    _compare_programs(old, new, changes)
    for word, result in (("old", old), ("new", new)):
        if "aggregates" not in result.tables:
            reason = "was stored before factorscore found them"
        elif result.insight.get("aggregates_undefined"):
            reason = f"has none: {result.insight['aggregates_undefined']}"
        else:
            continue
        changes.notes.append(f"Aggregates are not compared, as the {word} result {reason}.")
        return changes
    _compare_aggregates(_Side(old), _Side(new), changes)
    return changes


def _compare_programs(old: Result, new: Result, changes: Changes) -> None:
    before, after = _programs(old), _programs(new)
    if before is None or after is None:
        changes.notes.append(
            "Programs are not listed, as format version 1 names only those that use a factor."
        )
        return
    for status, ours, theirs in (("gone", before, after), ("new", after, before)):
        for program in sorted(ours.keys() - theirs.keys()):
            changes.programs.append({"status": status, "program": program, "domain": ours[program]})


def _programs(result: Result) -> dict[str, str | None] | None:
    """Every program and the name of its domain. None if the result does not name them all."""
    if "domain_programs" in result.tables:
        names = mapping(result.tables["domains"], "domain", "name")
        domains = mapping(result.tables["domain_programs"], "program", "domain")
        return {program: names[domain] for program, domain in domains.items()}
    named: set[str] = set()
    for round_ in result.rounds:
        if "programs" in round_.tables:
            named.update(round_.table("programs")["program"].to_pylist())
    return dict.fromkeys(named) if len(named) == result.corpus.programs else None


def _compare_aggregates(old: _Side, new: _Side, changes: Changes) -> None:
    with_owners = _can_compare_owners(old.result, new.result, changes)
    overlaps = _overlaps(old, new)
    predecessors = _nearest(overlaps, "new", "old")
    by_name = {row["name"]: number for number, row in old.aggregates.items()}
    for number in new.aggregates:
        was = predecessors.get(number, by_name.get(str(new.name(number))))
        predecessors[number] = was
        if not (new.is_data(number) or old.is_data(was)):
            continue
        row = _difference(old, was, new, number, with_owners)
        if row["new_users"] or row["lost_users"] or row["new_owners"] or row["lost_owners"]:
            changes.aggregates.append(row)
        if was is not None and new.is_data(number) and row["new_owners"]:
            changes.alarms += _intruders(old, was, new, number, row["new_owners"])
    successors = _nearest(overlaps, "old", "new")
    for was in sorted(old.aggregates.keys() - set(predecessors.values())):
        if old.is_data(was):
            into = new.name(successors.get(was))
            row = _difference(old, was, new, successors.get(was), with_owners)
            row |= {"status": "merged" if into else "gone", "name": old.name(was), "into": into}
            changes.aggregates.append(row)


def _can_compare_owners(old: Result, new: Result, changes: Changes) -> bool:
    before, after = old.insight["owners"], new.insight["owners"]
    if before == after:
        if after is None:
            changes.notes.append("Owners are unknown, as the usage tables have no access column.")
        return after is not None
    sentence = (
        f"Owners cannot be compared: the usage table had {_EVIDENCE[before]}, "
        f"and now has {_EVIDENCE[after]}."
    )
    # Were this run to become the reference unnoticed, no later owner would raise an alarm.
    is_loss = before == "store" or after is None
    (changes.alarms if is_loss else changes.notes).append(sentence)
    return False


def _overlaps(old: _Side, new: _Side) -> pd.DataFrame:
    """The `old` and `new` aggregates that are much the same columns, with most `shared` first."""
    before = old.columns.rename_columns({"aggregate": "old"})
    after = new.columns.rename_columns({"aggregate": "new"})
    both = before.join(after, ["field", "is_class"], join_type="inner")
    pairs = both.select(["old", "new"]).to_pandas().value_counts().rename("shared").reset_index()
    sizes = {"old": _sizes(before["old"]), "new": _sizes(after["new"])}
    smaller = pd.DataFrame({side: pairs[side].map(sizes[side]) for side in sizes}).min(axis=1)
    pairs = pairs[pairs["shared"] >= LEAST_OVERLAP * smaller]
    return pairs.sort_values(["shared", "old", "new"], ascending=[False, True, True])


def _sizes(aggregates: pa.ChunkedArray) -> pd.Series:
    return aggregates.to_pandas().value_counts()


def _nearest(overlaps: pd.DataFrame, ours: str, theirs: str) -> dict[int, int | None]:
    best = overlaps.drop_duplicates(ours)
    return dict(zip(best[ours].tolist(), best[theirs].tolist(), strict=True))


def _difference(
    old: _Side, was: int | None, new: _Side, number: int | None, with_owners: bool
) -> Row:
    owners_before = old.owners[was] if with_owners else set()
    owners_after = new.owners[number] if with_owners else set()
    return {
        "status": "new" if was is None else "changed",
        "name": new.name(number),
        "was": old.name(was),
        "into": None,
        "new_users": sorted(new.users[number] - old.users[was]),
        "lost_users": sorted(old.users[was] - new.users[number]),
        "new_owners": sorted(owners_after - owners_before),
        "lost_owners": sorted(owners_before - owners_after),
    }


def _intruders(old: _Side, was: int, new: _Side, number: int, owners: list[str]) -> list[str]:
    """An alarm for each new owner from another domain.

    The old domains decide, since owning an aggregate may well pull a program into its domain.
    """
    alarms = {}
    for program in owners:
        side, aggregate = (old, was) if program in old.domain_of else (new, number)
        theirs, ours = side.domain_of[program], side.aggregates[aggregate]["domain"]
        if theirs != ours:
            alarms[program] = (
                f"{new.name(number)}, of the domain {side.domain_names[ours]}, has a new owner "
                f"from another domain: {program}, of {side.domain_names[theirs]}."
            )
    regrouped = _only_regrouped(old, new, number, list(alarms)) if alarms else set()
    return [alarm for program, alarm in alarms.items() if program not in regrouped]


def _only_regrouped(old: _Side, new: _Side, number: int, programs: list[str]) -> set[str]:
    """Those that own no column of the aggregate that they did not own before, in whatever group."""
    if "uses" not in old.result.tables or "uses" not in new.result.tables:
        return set()
    columns = rows_where(lambda: [new.columns], aggregate=among([number]))
    before = _owned_columns(old.result, columns, programs)
    after = _owned_columns(new.result, columns, programs)
    return {program for program, owned in after.items() if owned <= before[program]}


def _owned_columns(
    result: Result, columns: pd.DataFrame, programs: list[str]
) -> dict[str, set[tuple[str, bool]]]:
    uses = rows_where(
        result.tables["uses"],
        program=among(programs),
        field=among(columns["field"].tolist()),
        access=among(_OWNING[result.insight["owners"]]),
    )
    owned = defaultdict(set)
    for use in uses.merge(columns, on=["field", "is_class"]).itertuples():
        owned[use.program].add((use.field, use.is_class))
    return owned
