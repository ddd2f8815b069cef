"""A block's columns: made from its fields, widened by its programs' claims, and matched with other blocks' columns."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from factorscore.corpus.directory import CLASS, EXCLUDED, FIELD, UNCLASSED, Answer, field_shards
from factorscore.corpus.plan import Plan
from factorscore.corpus.uses import Uses
from factorscore.io import names
from factorscore.io.names import coded, codes_of, contiguous
from factorscore.kernels.rows import add_rows, ones_at, row_of_each
from factorscore.runtime.graph import Node, PerBlock, by_block, call, each, exchange
from factorscore.runtime.sizes import Sized

_SHARED = pa.schema(
    {"key": names.TEXT, "occurrences": pa.int64(), "programs": pa.int64(), "owner": pa.int16()}
)


@dataclass(frozen=True)
class Draft(Sized):
    """A block before it knows of the others. Its columns are in no order, and some may be used only elsewhere."""

    program: pa.DictionaryArray
    paragraph: pa.Array
    keys: pa.Array
    cells: sp.csr_array
    program_columns: sp.csr_array  # programs × columns
    members: pa.Array  # for each of the first columns, which are classes, one of its fields

    def occurrences(self) -> np.ndarray:
        return np.bincount(self.cells.indices, minlength=len(self.keys))

    def programs_per_column(self) -> np.ndarray:
        return np.bincount(self.program_columns.indices, minlength=len(self.keys))


def draft_blocks(
    uses: PerBlock[Uses], answers: PerBlock, claims: PerBlock, plan: Plan
) -> PerBlock[Draft]:
    drafts = each(_make_columns, uses, answers)
    # A program cut across blocks holds all its columns in each of them.
    held = each(_own_claims, drafts)
    siblings = by_block(
        [held[other] for other in run if other != block] for run in plan.runs() for block in run
    )
    return each(_add_claims, drafts, claims, siblings)


def find_shared(drafts: PerBlock[Draft], plan: Plan, shards: int) -> Node[pa.Table]:
    """The used columns that two or more blocks hold, in name order, with their totals and their first block."""
    if plan.blocks == 1:
        return call(_list_shared, [])
    leads = by_block(block == run[0] for run in plan.runs() for block in run)
    listed = each(_shard_columns, drafts, by_block(range(plan.blocks)), leads, shards)
    return call(_list_shared, list(each(_find_repeats, exchange(listed, shards))))


def _make_columns(uses: Uses, answers: list[Answer]) -> Draft:
    class_numbers, classes = names.number([answer.classes for answer in answers])
    column = np.empty(len(uses.fields), np.int32)
    for at, answer, number in zip(
        field_shards(uses.fields, len(answers)), answers, class_numbers, strict=True
    ):
        column[at] = np.concatenate([number, [EXCLUDED, UNCLASSED]])[answer.verdicts]
    members = _typical_members(uses, column, len(classes))
    alone = column == UNCLASSED
    column[alone] = len(classes) + np.arange(alone.sum())
    keys = pa.concat_arrays(
        [names.joined(CLASS, classes), names.joined(FIELD, uses.fields.filter(alone))]
    )
    row, column = row_of_each(uses.cells), column[uses.cells.indices]
    if not (kept := column != EXCLUDED).all():
        row, column = row[kept], column[kept]
    cells = ones_at(row, column, (len(uses.paragraph), len(keys)))
    left = np.diff(cells.indptr) > 0
    program, cells = names.compact(uses.program.filter(left)), cells if left.all() else cells[left]
    program_columns = add_rows(cells, codes_of(program), len(program.dictionary))
    return Draft(program, uses.paragraph.filter(left), keys, cells, program_columns, members)


def _typical_members(uses: Uses, class_of_field: np.ndarray, classes: int) -> pa.Array:
    """Each class's most used member, with ties settled by hash so that the order of the input cannot matter."""
    member = np.flatnonzero(class_of_field >= 0)
    occurrences = np.bincount(uses.cells.indices, minlength=len(uses.fields))[member].astype(
        np.uint64
    )
    merit = occurrences << np.uint64(40) | names.hashes(uses.fields)[member] >> np.uint64(24)
    best, chosen = np.zeros(classes, np.uint64), np.zeros(classes, np.int64)
    np.maximum.at(best, class_of_field[member], merit)
    winners = member[merit == best[class_of_field[member]]]
    chosen[class_of_field[winners]] = winners
    return uses.fields.take(chosen)


def _own_claims(draft: Draft) -> pa.Table:
    program = coded(row_of_each(draft.program_columns), draft.program.dictionary)
    return pa.table(
        {"program": program, "column": coded(draft.program_columns.indices, draft.keys)}
    )


def _add_claims(draft: Draft, claims: list[pa.Table], siblings: list[pa.Table]) -> Draft:
    tables = [_own_claims(draft), *claims, *siblings]
    # The draft's own names come first, and so keep their numbers.
    program, column = (
        names.concatenate([contiguous(table[name]) for table in tables])
        for name in ("program", "column")
    )
    program_columns = ones_at(
        codes_of(program), codes_of(column), (len(program.dictionary), len(column.dictionary))
    )
    cells = sp.csr_array(
        (draft.cells.data, draft.cells.indices, draft.cells.indptr),
        (len(draft.program), program_columns.shape[1]),
    )
    program = coded(codes_of(draft.program), program.dictionary)
    return replace(
        draft, program=program, keys=column.dictionary, cells=cells, program_columns=program_columns
    )


def _shard_columns(draft: Draft, block: int, leads: bool, shards: int) -> list[pa.Table]:
    counts = {"occurrences": draft.occurrences(), "programs": draft.programs_per_column() * leads}
    small = {name: values.astype(np.int32) for name, values in counts.items()}
    table = pa.table(
        {"key": draft.keys, **small, "owner": np.full(len(draft.keys), block, np.int16)}
    )
    return [table.take(at) for at in field_shards(draft.keys, shards)]


def _find_repeats(parts: list[pa.Table]) -> pa.Table:
    table = pa.concat_tables(parts)
    column = names.distinct(table["key"])
    repeated = np.bincount(column)[column] > 1
    totals = {"occurrences": np.add, "programs": np.add, "owner": np.minimum}
    table = names.totals_by(table.filter(repeated), column[repeated], totals)
    return table.filter(table["occurrences"].to_numpy() > 0).cast(_SHARED)


def _list_shared(parts: list[pa.Table]) -> pa.Table:
    return pa.concat_tables([_SHARED.empty_table(), *parts]).sort_by("key").combine_chunks()
