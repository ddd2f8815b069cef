"""What becomes of each field: excluded, merged into a class, or a column of its own.

Field names are sharded by hash, so each is looked up once and no task holds them all.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factorscore.corpus.plan import Plan
from factorscore.corpus.uses import Uses
from factorscore.errors import InputError
from factorscore.io import names
from factorscore.io.names import coded, codes_of, contiguous, flags
from factorscore.runtime.graph import PerBlock, each, exchange
from factorscore.runtime.sizes import Sized

# A column's key is its name after one of these, so that keys sort in name order and a class cannot pass for a field.
CLASS, FIELD = "0", "1"
EXCLUDED, UNCLASSED = -2, -1


@dataclass(frozen=True)
class Exclusion:
    patterns: tuple[str, ...]
    bare_too: bool  # the program prefix is ours, not the user's, so a pattern may match without it

    def __post_init__(self) -> None:
        for pattern in self.patterns:
            try:
                pc.match_substring_regex(names.texts([""]), pattern)
            except pa.ArrowInvalid as error:
                cause = str(error).removeprefix("Invalid regular expression: ")
                raise InputError(
                    f"--exclude {pattern!r} is not a regular expression: {cause}. "
                    "Escape special characters with a backslash; look-arounds and back-references are not supported."
                ) from None

    def matches(self, fields: pa.Array) -> list[np.ndarray]:
        forms = [fields]
        if self.bare_too and self.patterns:
            forms.append(pc.replace_substring_regex(fields, "^[^:]*:", "", max_replacements=1))
        return [
            np.logical_or.reduce([flags(pc.match_substring_regex(form, pattern)) for form in forms])
            for pattern in self.patterns
        ]


class Tally(NamedTuple):
    dropped: np.ndarray  # fields, by pattern
    members: int
    members_used: int


@dataclass(frozen=True)
class Answer(Sized):
    """For the fields that a block asked about: a class's number, EXCLUDED or UNCLASSED."""

    verdicts: np.ndarray
    classes: pa.Array


def look_up_fields(
    uses: PerBlock[Uses], members: PerBlock[pa.Table], exclusion: Exclusion, plan: Plan, shards: int
) -> tuple[PerBlock, PerBlock, PerBlock[Tally]]:
    """Gives each block's answers and claims (`program`, `column`: it holds a member of that class), and tallies."""
    asked = exchange(each(_shard_fields, uses, shards), shards)
    listed = exchange(each(_shard_members, members, shards), shards) if members else []
    found = each(_look_up, asked, listed, exclusion, plan)
    return exchange(found.part(0), plan.blocks), exchange(found.part(1), plan.blocks), found.part(2)


def field_shards(fields: pa.Array, shards: int) -> list[np.ndarray]:
    return (
        names.positions_by(names.shard_of(fields, shards), shards)
        if shards > 1
        else [np.arange(len(fields))]
    )


def _shard_fields(uses: Uses, shards: int) -> list[pa.Array]:
    return (
        [uses.fields]
        if shards == 1
        else [uses.fields.take(at) for at in field_shards(uses.fields, shards)]
    )


def _shard_members(members: pa.Table, shards: int) -> list[pa.Table]:
    if shards == 1:
        return [members]
    field = contiguous(members["field"])
    shard = names.shard_of(field.dictionary, shards)[codes_of(field)]
    return [names.take_rows(members, at) for at in names.positions_by(shard, shards)]


def _look_up(
    asked: list[pa.Array], members: list[pa.Table], exclusion: Exclusion, plan: Plan
) -> tuple[list[Answer], list[pa.Table], Tally]:
    listed = [contiguous(table["field"]) for table in members]
    numbers, fields = names.number([*asked, *(column.dictionary for column in listed)])
    per_table = zip(numbers[len(asked) :], listed, strict=True)
    member = np.concatenate(
        [np.zeros(0, np.int32), *(number[codes_of(column)] for number, column in per_table)]
    )
    class_, program = (
        names.concatenate([contiguous(table[name]) for table in members])
        for name in ("class", "program")
    )
    verdicts = _class_of_each(fields, member, class_)
    used = np.zeros(len(fields), bool)
    used[np.concatenate(numbers[: len(asked)])] = True
    matches = exclusion.matches(fields)
    for match in matches:
        verdicts[match] = EXCLUDED
    answers = [_answer(verdicts[number], class_.dictionary) for number in numbers[: len(asked)]]
    claiming = (verdicts[member] != EXCLUDED) & flags(pc.not_equal(program.dictionary, ""))[
        codes_of(program)
    ]
    keys = coded(codes_of(class_), names.joined(CLASS, class_.dictionary))
    claims = pa.table({"program": program.filter(claiming), "column": keys.filter(claiming)})
    tally = Tally(
        np.array([(match & used).sum() for match in matches]), len(member), int(used[member].sum())
    )
    return answers, route_claims(claims, plan), tally


def _class_of_each(fields: pa.Array, member: np.ndarray, class_: pa.DictionaryArray) -> np.ndarray:
    verdicts = np.full(len(fields), UNCLASSED, np.int32)
    verdicts[member] = codes_of(class_)
    if len(clashes := np.flatnonzero(verdicts[member] != codes_of(class_))):
        field, one = member[clashes[0]], class_[clashes[0]].as_py()
        other = class_.dictionary[verdicts[field]].as_py()
        raise InputError(
            f"The classes table lists the field {fields[field].as_py()!r} under two classes, {one!r} and {other!r}. "
            "Keep one, or merge the classes."
        )
    return verdicts


def _answer(verdicts: np.ndarray, classes: pa.Array) -> Answer:
    classed = verdicts >= 0
    needed = names.compact(coded(verdicts[classed], classes))
    verdicts[classed] = codes_of(needed)
    return Answer(verdicts, needed.dictionary)


def route_claims(claims: pa.Table, plan: Plan) -> list[pa.Table]:
    """For each block, the claims of its programs."""
    program = contiguous(claims["program"])
    runs = names.positions_by(plan.run_of(program.dictionary)[codes_of(program)], len(plan.widths))
    tables = [names.take_rows(claims, at) for at in runs]
    return [table for table, width in zip(tables, plan.widths, strict=True) for _ in range(width)]
