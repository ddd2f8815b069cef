"""Bringing each block's rows together, from partitions in any order."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import scipy.sparse as sp
from dask.utils import format_bytes

from factorscore.corpus.plan import MOST_BLOCKS, Plan, add_sizes, make_plan
from factorscore.corpus.tables.schema import USAGE
from factorscore.errors import InputError
from factorscore.io import names
from factorscore.io.names import coded, codes_of, contiguous
from factorscore.kernels.rows import ones_at, row_of_each
from factorscore.runtime.base import Runtime
from factorscore.runtime.graph import PerBlock, by_block, call, each, tree
from factorscore.runtime.sizes import Sized

BYTES_PER_ROW = 250  # of a worker's memory limit, at the peak of building a block


@dataclass(frozen=True)
class Uses(Sized):
    """One block's distinct uses: paragraphs in name order × fields."""

    program: pa.DictionaryArray
    paragraph: pa.Array
    fields: pa.Array
    cells: sp.csr_array


def gather_blocks(
    runtime: Runtime, tables: PerBlock[pa.Table], block_entries: int
) -> tuple[Plan, PerBlock[Uses]]:
    """Repeated rows must not move a cut, and can be seen only once they are together. So plan, and plan again."""
    tables, sizes = runtime.keep_all(tables, each(_count_rows, tables))
    if not (rows := runtime.total(each(len, tables))):
        raise InputError(
            "The usage table has no uses. It needs rows of program, paragraph and field."
        )
    plan = runtime.fetch(call(make_plan, tree(add_sizes, sizes, "count-rows-sum"), block_entries))
    _check_room(runtime, rows / plan.blocks, plan.blocks)
    uses = _regroup(runtime, tables, sizes, plan)
    del tables
    if plan.blocks == 1:
        return plan, uses
    sizes = runtime.keep(each(_count_uses, uses))
    exact = runtime.fetch(call(make_plan, tree(add_sizes, sizes, "count-uses-sum"), block_entries))
    return exact, uses if exact == plan else _regroup(runtime, each(_as_table, uses), sizes, exact)


def _check_room(runtime: Runtime, rows: float, blocks: int) -> None:
    """The plan may not depend on the workers, or the scores would. So the user must change it."""
    if rows * BYTES_PER_ROW > (room := runtime.memory_for_each(blocks)):
        raise InputError(
            f"A block of {rows:,.0f} rows needs about "
            f"{format_bytes(int(rows * BYTES_PER_ROW))} of memory for each worker "
            f"thread, and there is {format_bytes(int(room))}. "
            f"Pass --block-entries {int(runtime.memory_for_each(MOST_BLOCKS) / BYTES_PER_ROW / 2)}, or add memory."
        )


def _regroup(
    runtime: Runtime, tables: PerBlock[pa.Table], sizes: PerBlock[pa.Table], plan: Plan
) -> PerBlock[Uses]:
    if plan.blocks == 1:
        return runtime.keep([call(_gather_uses, list(tables), placement=0)])
    arrivals: list[list] = [[] for _ in range(plan.blocks)]
    for table, blocks in zip(
        tables, runtime.fetch_all(each(_blocks_met, sizes, plan)), strict=True
    ):
        parcels = call(_split_rows, table, plan, tuple(blocks), placement=table.placement)
        for i, block in enumerate(blocks):
            arrivals[block].append(parcels.part(i) if len(blocks) > 1 else table)
    return runtime.keep(each(_gather_uses, by_block(arrivals)))


def _sizes(program: pa.DictionaryArray, weights: np.ndarray | None) -> pa.Table:
    uses = np.bincount(codes_of(program), weights, len(program.dictionary)).astype(np.int64)
    return add_sizes([pa.table({"program": program.dictionary, "uses": uses}).filter(uses > 0)])


def _count_rows(table: pa.Table) -> pa.Table:
    return _sizes(contiguous(table["program"]), None)


def _count_uses(uses: Uses) -> pa.Table:
    return _sizes(uses.program, np.diff(uses.cells.indptr))


def _blocks_met(sizes: pa.Table, plan: Plan) -> list[int]:
    return plan.blocks_of(contiguous(sizes["program"]))


def _split_rows(table: pa.Table, plan: Plan, blocks: Sequence[int]) -> list[pa.Table]:
    positions = names.positions_by(
        plan.block_of(contiguous(table["program"]), contiguous(table["paragraph"])), plan.blocks
    )
    return [names.take_rows(table, positions[block]) for block in blocks]


def _gather_uses(tables: list[pa.Table]) -> Uses:
    program, paragraph, field = (
        names.concatenate([contiguous(table[name]) for table in tables]) for name in USAGE.cleaned
    )
    program, paragraph = names.in_name_order(program), names.in_name_order(paragraph)
    row, program_of_row, paragraph_of_row = names.pairs(program, paragraph)
    cells = ones_at(row, codes_of(field), (len(program_of_row), len(field.dictionary)))
    paragraphs = paragraph.dictionary.take(paragraph_of_row)
    return Uses(coded(program_of_row, program.dictionary), paragraphs, field.dictionary, cells)


def _as_table(uses: Uses) -> pa.Table:
    row = row_of_each(uses.cells)
    columns = [
        uses.program.take(row),
        coded(row, uses.paragraph),
        coded(uses.cells.indices, uses.fields),
    ]
    return pa.table(columns, names=USAGE.cleaned)
