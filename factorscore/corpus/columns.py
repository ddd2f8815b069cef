"""A block's columns: its fields and classes."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from factorscore.corpus.blocks import select_columns
from factorscore.corpus.details import renumber
from factorscore.corpus.lookup import (
    CLASS,
    EXCLUDED,
    FIELD,
    UNCLASSED,
    FieldClasses,
    Lookup,
    field_shards,
)
from factorscore.corpus.plan import Plan
from factorscore.corpus.uses import Uses
from factorscore.io import names
from factorscore.io.names import coded, codes_of
from factorscore.kernels.hashing import mix
from factorscore.kernels.rows import add_rows, ones_at, row_of_each
from factorscore.runtime.graph import PerBlock, by_block, each
from factorscore.runtime.sizes import Sized


@dataclass(frozen=True)
class LocalBlock(Sized):
    """A block before it knows of the others.

    Its columns are in no order, and some may be used only in other blocks.
    """

    program: pa.DictionaryArray
    paragraph: pa.Array
    keys: pa.Array
    cells: sp.csr_array
    program_columns: sp.csr_array  # programs × columns
    typical_members: pa.Array  # for each of the first columns, which are classes, one field
    members: pa.Table  # see `Blocks.members`
    details: pa.Table | None  # see `gather_details`

    def occurrences(self) -> np.ndarray:
        return np.bincount(self.cells.indices, minlength=len(self.keys))

    def row_hashes(self) -> np.ndarray:
        program_hash = names.hashes(self.program.dictionary)
        return mix(program_hash[codes_of(self.program)], names.hashes(self.paragraph))

    def programs_per_column(self) -> np.ndarray:
        return np.bincount(self.program_columns.indices, minlength=len(self.keys))


def make_local_blocks(uses: PerBlock[Uses], lookup: Lookup, plan: Plan) -> PerBlock[LocalBlock]:
    blocks = each(_make_columns, uses, lookup.field_classes)
    # A program that is cut across blocks has all its columns in each of them.
    listed = each(_list_program_columns, blocks)
    from_siblings = []
    for run in plan.runs():
        for block in run:
            from_siblings.append([listed[other] for other in run if other != block])
    return each(_add_program_columns, blocks, lookup.memberships, by_block(from_siblings))


def _make_columns(uses: Uses, replies: list[FieldClasses]) -> LocalBlock:
    class_of_field, classes = _merge_replies(uses.fields, replies)
    is_unclassed = class_of_field == UNCLASSED
    column_of_field = class_of_field.copy()
    column_of_field[is_unclassed] = len(classes) + np.arange(is_unclassed.sum())
    keys = pa.concat_arrays(
        [names.joined(CLASS, classes), names.joined(FIELD, uses.fields.filter(is_unclassed))]
    )
    cells = _merge_columns(uses.cells, column_of_field, len(keys))
    details = renumber(uses.details, "column", column_of_field)

    # A paragraph whose fields are all excluded is no row.
    has_uses = np.diff(cells.indptr) > 0
    if not has_uses.all():
        cells = cells[has_uses]
        details = renumber(details, "row", np.cumsum(has_uses) - 1)
    program = names.compact(uses.program.filter(has_uses))
    members = _list_members(uses, class_of_field, has_uses, program)
    return LocalBlock(
        program=program,
        paragraph=uses.paragraph.filter(has_uses),
        keys=keys,
        cells=cells,
        program_columns=add_rows(cells, codes_of(program), len(program.dictionary)),
        typical_members=_typical_members(members, len(classes)),
        members=members,
        details=details,
    )


def _merge_replies(fields: pa.Array, replies: list[FieldClasses]) -> tuple[np.ndarray, pa.Array]:
    """Each field's class, from all the shards, and the classes' names."""
    class_numbers, classes = names.number([reply.classes for reply in replies])
    class_of_field = np.empty(len(fields), np.int32)
    for shard, positions in enumerate(field_shards(fields, len(replies))):
        # The two marks are negative, so as indices they pick themselves from the end.
        numbers = np.concatenate([class_numbers[shard], [EXCLUDED, UNCLASSED]])
        class_of_field[positions] = numbers[replies[shard].class_of_field]
    return class_of_field, classes


def _merge_columns(cells: sp.csr_array, column_of_field: np.ndarray, width: int) -> sp.csr_array:
    row, column = row_of_each(cells), column_of_field[cells.indices]
    kept = column != EXCLUDED
    if not kept.all():
        row, column = row[kept], column[kept]
    return ones_at(row, column, (cells.shape[0], width))


def _list_members(
    uses: Uses, class_of_field: np.ndarray, has_uses: np.ndarray, program: pa.DictionaryArray
) -> pa.Table:
    """`program` names the rows that have uses."""
    is_member = class_of_field >= 0
    program_of_row = np.zeros(len(has_uses), np.int32)
    program_of_row[has_uses] = codes_of(program)
    member_cells = select_columns(uses.cells, is_member)
    counts = add_rows(member_cells, program_of_row, max(len(program.dictionary), 1))
    return pa.table(
        {
            "program": row_of_each(counts),
            "column": class_of_field[is_member][counts.indices],
            "field": coded(counts.indices, uses.fields.filter(is_member)),
            "paragraphs": counts.data.astype(np.int32),
        }
    )


def _typical_members(members: pa.Table, classes: int) -> pa.Array:
    """Each class's most used member. Hashes settle ties, so the input's order cannot matter."""
    field = names.contiguous(members["field"])
    member, class_ = codes_of(field), members["column"].to_numpy()
    occurrences = np.bincount(member, members["paragraphs"].to_numpy(), len(field.dictionary))
    tie_breaker = names.hashes(field.dictionary) >> np.uint64(24)
    merit = (occurrences.astype(np.uint64) << np.uint64(40) | tie_breaker)[member]
    best = np.zeros(classes, np.uint64)
    np.maximum.at(best, class_, merit)
    wins = merit == best[class_]
    chosen = np.zeros(classes, np.int64)
    chosen[class_[wins]] = member[wins]
    return field.dictionary.take(chosen)


def _list_program_columns(block: LocalBlock) -> pa.Table:
    program = coded(row_of_each(block.program_columns), block.program.dictionary)
    column = coded(block.program_columns.indices, block.keys)
    return pa.table({"program": program, "column": column})


def _add_program_columns(
    block: LocalBlock, memberships: list[pa.Table], from_siblings: list[pa.Table]
) -> LocalBlock:
    """Give programs the columns that they have without using them in this block."""
    # The block's own names come first, and so keep their numbers.
    tables = [_list_program_columns(block), *memberships, *from_siblings]
    program = names.stack_column(tables, "program")
    column = names.stack_column(tables, "column")
    width = len(column.dictionary)
    program_columns = ones_at(codes_of(program), codes_of(column), (len(program.dictionary), width))
    cells = block.cells
    return replace(
        block,
        program=coded(codes_of(block.program), program.dictionary),
        keys=column.dictionary,
        cells=sp.csr_array((cells.data, cells.indices, cells.indptr), (cells.shape[0], width)),
        program_columns=program_columns,
    )
