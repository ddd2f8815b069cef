"""Every program, paragraph, field and use."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from factorscore.display.report.data import columns, limits
from factorscore.display.report.data.columns import ACCESS, NONE, Column, Table, Tables
from factorscore.display.report.data.index import Fields, Paragraphs, Programs
from factorscore.io import names
from factorscore.kernels.rows import row_of_each
from factorscore.results.result import Result
from factorscore.results.tables import whole_table
from factorscore.runtime.memory import give_back_freed_memory

MEMBERS_AT_ONCE = 100_000  # splitting their names takes several times their size
NOT_STORED = "The release that stored this result kept no single uses. Score it again for them."


@dataclass(frozen=True)
class Names:
    """Past the limit on names, there are no paragraphs and no fields."""

    programs: Programs
    paragraphs: Paragraphs
    fields: Fields


class _Uses(NamedTuple):
    """A part of the table of uses."""

    paragraphs: pa.Table  # a row for each run of uses by one paragraph
    lengths: np.ndarray  # of the runs
    field: np.ndarray  # these two are empty if the page holds no uses
    access: np.ndarray


def corpus_tables(result: Result, left_out: limits.LeftOut) -> tuple[Names, Tables]:
    if "uses" not in result.tables:
        left_out |= dict.fromkeys(("uses", "program_fields"), NOT_STORED)
        return _of_loadings(result, left_out)
    sizes = whole_table(result.tables, "program_sizes", "result")
    programs = Programs([sizes["program"]])
    sizes = programs.aligned(sizes)
    program_table = programs.table() | {
        "paragraphs": columns.counts(sizes["paragraphs"].to_numpy()),
        "uses": columns.counts(sizes["entries"].to_numpy()),
    }
    if not limits.holds_names(result):
        return _without_names(result, programs, left_out), {"programs": program_table}
    known, tables = _of_uses(result, programs, left_out)
    return known, tables | {"programs": program_table}


def _without_names(result: Result, programs: Programs, left_out: limits.LeftOut) -> Names:
    absent = ("paragraphs", "fields", "uses", "program_fields", "aggregate_uses")
    left_out |= dict.fromkeys(absent, limits.too_many_names(result))
    return Names(programs, Paragraphs(programs, []), Fields([]))


def _of_uses(result: Result, programs: Programs, left_out: limits.LeftOut) -> tuple[Names, Tables]:
    listed = whole_table(result.tables, "columns", "result")
    fields, is_whole = Fields([listed]), limits.holds_uses(result)
    spellings = _spellings(result, programs, fields, left_out)
    give_back_freed_memory()
    parts = [_read_uses(part, fields, is_whole) for part in result.tables["uses"]()]
    paragraphs = Paragraphs(programs, [part.paragraphs for part in parts])
    of_run = np.concatenate([paragraphs.find(part.paragraphs) for part in parts])
    lengths = np.concatenate([part.lengths for part in parts])
    known = Names(programs, paragraphs, fields)
    tables = {
        "paragraphs": paragraphs.table() | {"fields": Column(np.bincount(of_run, lengths))},
        "fields": fields.table(),
        "spellings": spellings,
    }
    tables["fields"]["paragraphs"] = Column(fields.spread(listed, listed["occurrences"].to_numpy()))
    if not is_whole:
        left_out |= dict.fromkeys(("uses", "program_fields"), limits.too_many_uses(result))
        return known, tables
    field = np.concatenate([part.field for part in parts])
    access = np.concatenate([part.access for part in parts])
    paragraph = np.repeat(of_run, lengths)
    del parts
    tables["uses"] = _uses(known, paragraph, field, access)
    del paragraph, field, access
    tables["program_fields"] = _program_fields(known, tables["uses"])
    by_field = tables["program_fields"]["field"].values
    tables["fields"]["programs"] = columns.tally(by_field, len(fields))
    return known, tables


def _read_uses(part: pa.Table, fields: Fields, is_whole: bool) -> _Uses:
    program, paragraph = columns.coded(part["program"]), columns.coded(part["paragraph"])
    is_first = np.diff(names.codes_of(program), prepend=NONE) != 0
    is_first |= np.diff(names.codes_of(paragraph), prepend=NONE) != 0
    starts = np.flatnonzero(is_first)
    runs = pa.table({"program": program.take(starts), "paragraph": paragraph.take(starts)})
    lengths = np.diff(starts, append=len(part))
    if not is_whole:
        return _Uses(runs, lengths, np.zeros(0, np.int32), np.zeros(0, np.int8))
    return _Uses(runs, lengths, fields.find(part), columns.access_levels(part["access"]))


def _uses(known: Names, paragraph: np.ndarray, field: np.ndarray, access: np.ndarray) -> Table:
    """By paragraph, then by field."""
    shape = (len(known.paragraphs), len(known.fields))
    matrix = sp.csr_array((access, (paragraph, field)), shape)
    return {
        "paragraph": Column(row_of_each(matrix), table="paragraphs"),
        "field": Column(matrix.indices, table="fields"),
        "access": Column(matrix.data, ACCESS),
    }


def _program_fields(known: Names, uses: Table) -> Table:
    """Each field that a program uses, with its strongest access."""
    program = known.paragraphs.program.astype(np.int32)[uses["paragraph"].values]
    starts = np.searchsorted(program, np.arange(len(known.programs) + 1))
    pairs = sp.csr_array(
        (uses["access"].values, uses["field"].values, starts.astype(np.int32)),
        (len(known.programs), len(known.fields)),
        copy=True,
    )
    pairs.sort_indices()
    is_first = np.diff(pairs.indices, prepend=NONE) != 0
    is_first[starts[starts < len(is_first)]] = True
    firsts = np.flatnonzero(is_first)
    return {
        "program": Column(program[firsts], table="programs"),
        "field": Column(pairs.indices[firsts], table="fields"),
        "access": Column(np.maximum.reduceat(pairs.data, firsts), ACCESS),
    }


def _spellings(
    result: Result, programs: Programs, fields: Fields, left_out: limits.LeftOut
) -> Table:
    """Each name that a field goes by: its own, and for a class, each of its members'."""
    own = _split(fields.names, np.arange(len(fields), dtype=np.int32), programs)
    members = limits.gathered(_members(result, programs, fields, own.slice(0, 0)))
    if members is None:
        left_out["spellings"] = limits.too_many_rows("The members of classes")
        members = own.slice(0, 0)
    both = pa.concat_tables([own, members])
    table = {
        "field": Column(both["field"].to_numpy(), table="fields"),
        "program": Column(both["program"].to_numpy(), table="programs"),
        "name": columns.words(both["name"]),
        "member": Column(np.repeat([NONE, 0], [len(own), len(members)]), ["member"]),
    }
    key = table["field"].values.astype(np.int64) << 32 | (table["program"].values + 1)
    return columns.taken(table, np.argsort(key))


def _members(
    result: Result, programs: Programs, fields: Fields, empty: pa.Table
) -> Iterator[pa.Table]:
    """Of the classes that some paragraph uses."""
    yield empty
    for part in result.tables.get("class_members", list)():
        for first in range(0, len(part), MEMBERS_AT_ONCE):
            some = part.slice(first, MEMBERS_AT_ONCE)
            field = fields.find_classes(some["class"])
            members = names.contiguous(some["field"].filter(field != NONE)).cast(names.TEXT)
            yield _split(members, field[field != NONE], programs)


def _split(texts: pa.Array, field: np.ndarray, programs: Programs) -> pa.Table:
    """PROGRAM:RECORD.FIELD as a program and the rest, which many programs have in common."""
    halves = pc.split_pattern(texts, ":", max_splits=1)
    pieces, offsets = halves.flatten(), halves.offsets.to_numpy()
    program = np.where(np.diff(offsets) == 2, programs.find(pieces.take(offsets[:-1])), NONE)
    rest = pc.if_else(program != NONE, pieces.take(offsets[1:] - 1), texts)
    return pa.table({"field": field, "program": program, "name": columns.coded(rest)})


def _of_loadings(result: Result, left_out: limits.LeftOut) -> tuple[Names, Tables]:
    """Format version 1 names only the paragraphs and the fields that some factor holds."""

    def distinct(tables: tuple[str, ...], keys: list[str]) -> list[pa.Table]:
        found = []
        for round_ in result.rounds:
            for name in set(tables).intersection(round_.tables):
                for part in round_.tables[name]():
                    found.append(
                        part.select(keys).unify_dictionaries().group_by(keys).aggregate([])
                    )
        return found

    if not limits.holds_names(result):
        programs = Programs([part["program"] for part in distinct(("programs",), ["program"])])
        return _without_names(result, programs, left_out), {"programs": programs.table()}
    rows = distinct(("paragraphs", "top_paragraphs"), ["program", "paragraph"])
    users = distinct(("programs",), ["program"])
    programs = Programs([part["program"] for part in rows + users])
    fields = Fields(distinct(("fields", "large_fields"), ["field", "is_class"]))
    known = Names(programs, Paragraphs(programs, rows), fields)
    return known, {
        "programs": programs.table(),
        "paragraphs": known.paragraphs.table(),
        "fields": fields.table(),
        "spellings": _spellings(result, programs, fields, left_out),
    }
