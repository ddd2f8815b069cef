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

# A column's key is its name after one of these marks. So keys sort in name order, and a class
# cannot pass for a field.
CLASS, FIELD = "0", "1"
EXCLUDED, UNCLASSED = -2, -1


@dataclass(frozen=True)
class Exclusion:
    """The regular expressions of fields to leave out."""

    patterns: tuple[str, ...]
    prefix_optional: bool  # we added the PROGRAM: prefix, so a pattern may match without it

    def __post_init__(self) -> None:
        for pattern in self.patterns:
            try:
                pc.match_substring_regex(names.texts([""]), pattern)
            except pa.ArrowInvalid as error:
                cause = str(error).removeprefix("Invalid regular expression: ")
                raise InputError(
                    f"`exclude` {pattern!r} is not a regular expression: {cause}. Escape special "
                    "characters with a backslash; look-arounds and back-references are not "
                    "supported."
                ) from None

    def matches(self, fields: pa.Array) -> list[np.ndarray]:
        """For each pattern, whether it matches each field."""
        matches = [flags(pc.match_substring_regex(fields, pattern)) for pattern in self.patterns]
        if self.prefix_optional and self.patterns:
            bare = pc.replace_substring_regex(fields, "^[^:]*:", "", max_replacements=1)
            for match, pattern in zip(matches, self.patterns, strict=True):
                match |= flags(pc.match_substring_regex(bare, pattern))
        return matches


class LookupCounts(NamedTuple):
    excluded: np.ndarray  # fields, by pattern
    members: int
    members_used: int


@dataclass(frozen=True)
class FieldClasses(Sized):
    """The classes of the fields that one block sent to one shard."""

    class_of_field: np.ndarray  # a place in `classes`, EXCLUDED or UNCLASSED
    classes: pa.Array


class Lookup(NamedTuple):
    """Each block gets a list, with an item from each shard. The counts stay with the shards."""

    field_classes: PerBlock[list[FieldClasses]]
    memberships: PerBlock[list[pa.Table]]  # the `program` has a member of the class `column`
    counts: PerBlock[LookupCounts]


def look_up_fields(
    uses: PerBlock[Uses], members: PerBlock[pa.Table], exclusion: Exclusion, plan: Plan, shards: int
) -> Lookup:
    used_fields = exchange(each(_shard_fields, uses, shards), shards)
    listed_members = exchange(each(_shard_members, members, shards), shards) if members else []
    results = each(_look_up, used_fields, listed_members, exclusion, plan)
    return Lookup(
        field_classes=exchange(results.part(0), plan.blocks),
        memberships=exchange(results.part(1), plan.blocks),
        counts=results.part(2),
    )


def field_shards(fields: pa.Array, shards: int) -> list[np.ndarray]:
    """The positions of the fields that belong to each shard."""
    if shards == 1:
        return [np.arange(len(fields))]
    return names.positions_by(names.shard_of(fields, shards), shards)


def _shard_fields(uses: Uses, shards: int) -> list[pa.Array]:
    if shards == 1:
        return [uses.fields]
    return [uses.fields.take(positions) for positions in field_shards(uses.fields, shards)]


def _shard_members(members: pa.Table, shards: int) -> list[pa.Table]:
    if shards == 1:
        return [members]
    field = contiguous(members["field"])
    shard = names.shard_of(field.dictionary, shards)[codes_of(field)]
    return [names.take_rows(members, positions) for positions in names.positions_by(shard, shards)]


def _look_up(
    used_fields: list[pa.Array], members: list[pa.Table], exclusion: Exclusion, plan: Plan
) -> tuple[list[FieldClasses], list[pa.Table], LookupCounts]:
    """One shard's work: `used_fields` come from each block, `members` from the classes table."""
    fields, fields_by_block, member = _number_fields(used_fields, members)
    class_ = names.stack_column(members, "class")
    class_of_field = _class_of_each(fields, member, class_)
    is_used = np.zeros(len(fields), bool)
    is_used[np.concatenate(fields_by_block)] = True
    excluded = []
    for match in exclusion.matches(fields):
        class_of_field[match] = EXCLUDED
        excluded.append((match & is_used).sum())
    counts = LookupCounts(np.array(excluded), len(member), int(is_used[member].sum()))

    program = names.stack_column(members, "program")
    keys = coded(codes_of(class_), names.joined(CLASS, class_.dictionary))
    kept = (class_of_field[member] != EXCLUDED) & ~names.is_blank(program)
    memberships = pa.table({"program": program.filter(kept), "column": keys.filter(kept)})
    replies = [_reply(class_of_field[numbers], class_.dictionary) for numbers in fields_by_block]
    return replies, _split_by_block(memberships, plan), counts


def _number_fields(
    used_fields: list[pa.Array], members: list[pa.Table]
) -> tuple[pa.Array, list[np.ndarray], np.ndarray]:
    """The distinct fields, the numbers of each block's fields, and the number of each member."""
    listed = [contiguous(table["field"]) for table in members]
    numbers, fields = names.number([*used_fields, *(column.dictionary for column in listed)])
    blocks = len(used_fields)
    member = [np.zeros(0, np.int32)]
    for number, column in zip(numbers[blocks:], listed, strict=True):
        member.append(number[codes_of(column)])
    return fields, numbers[:blocks], np.concatenate(member)


def _class_of_each(fields: pa.Array, member: np.ndarray, class_: pa.DictionaryArray) -> np.ndarray:
    class_of_field = np.full(len(fields), UNCLASSED, np.int32)
    class_of_field[member] = codes_of(class_)
    clashes = np.flatnonzero(class_of_field[member] != codes_of(class_))
    if len(clashes):
        field = member[clashes[0]]
        one = class_[clashes[0]].as_py()
        other = class_.dictionary[class_of_field[field]].as_py()
        raise InputError(
            f"The classes table lists the field {fields[field].as_py()!r} under two classes, "
            f"{one!r} and {other!r}. Keep one, or merge the classes."
        )
    return class_of_field


def _reply(class_of_field: np.ndarray, classes: pa.Array) -> FieldClasses:
    """Renumber the classes, so that a block is sent only the names that it needs."""
    has_class = class_of_field >= 0
    needed = names.compact(coded(class_of_field[has_class], classes))
    class_of_field[has_class] = codes_of(needed)
    return FieldClasses(class_of_field, needed.dictionary)


def _split_by_block(memberships: pa.Table, plan: Plan) -> list[pa.Table]:
    """For each block, the rows of its programs."""
    program = contiguous(memberships["program"])
    run_of_row = plan.run_of(program.dictionary)[codes_of(program)]
    tables = []
    for run, positions in enumerate(names.positions_by(run_of_row, len(plan.widths))):
        tables += [names.take_rows(memberships, positions)] * plan.widths[run]
    return tables
