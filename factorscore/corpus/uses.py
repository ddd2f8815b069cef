"""Bringing each block's rows together, from partitions in any order."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import scipy.sparse as sp
from dask.utils import format_bytes

from factorscore.corpus.details import Survey, gather_details
from factorscore.corpus.plan import MOST_BLOCKS, Plan, add_sizes, make_plan
from factorscore.corpus.tables.schema import USAGE
from factorscore.errors import InputError
from factorscore.io import names
from factorscore.io.names import coded, codes_of, contiguous
from factorscore.kernels.rows import ones_at, row_of_each
from factorscore.runtime.base import Runtime
from factorscore.runtime.graph import Node, PerBlock, by_block, call, each, tree
from factorscore.runtime.sizes import Sized

NO_USES = "The usage table has no uses. It needs rows of program, paragraph and field."
BYTES_PER_ROW = 250  # of a worker's memory limit, at the peak of building a block


@dataclass(frozen=True)
class Uses(Sized):
    """One block's distinct uses: paragraphs in name order × fields."""

    program: pa.DictionaryArray
    paragraph: pa.Array
    fields: pa.Array
    cells: sp.csr_array
    details: pa.Table | None  # see `gather_details`


class Gathered(NamedTuple):
    plan: Plan
    uses: PerBlock[Uses]
    survey: Survey
    members: PerBlock[pa.Table]  # the classes table, read already if a core was free for it


def gather_blocks(
    runtime: Runtime, tables: PerBlock[pa.Table], members: PerBlock[pa.Table], block_entries: int
) -> Gathered:
    """Plan the blocks, and bring each one's rows together.

    Repeated rows must not move a cut, and show only once they are together. So we plan twice.
    """
    tables, sizes = runtime.keep_all(tables, each(count_rows, tables))
    survey = runtime.total(each(_survey_columns, tables))
    if not survey.rows:
        raise InputError(NO_USES)
    plan = runtime.fetch(call(make_plan, tree(add_sizes, sizes, "count-rows-sum"), block_entries))
    _check_memory(runtime, survey.rows / plan.blocks, plan.blocks)
    if plan.blocks == 1:
        reading = runtime.in_background(runtime.keep, members)
        uses = _regroup(runtime, tables, sizes, plan, survey.columns)
        return Gathered(plan, uses, survey, reading.result())
    uses = _regroup(runtime, tables, sizes, plan, survey.columns)
    del tables
    sizes = runtime.keep(each(_count_uses, uses))
    exact = runtime.fetch(call(make_plan, tree(add_sizes, sizes, "count-uses-sum"), block_entries))
    if exact != plan:
        uses = _regroup(runtime, each(_as_table, uses), sizes, exact, survey.columns)
    return Gathered(exact, uses, survey, members)


def _survey_columns(table: pa.Table) -> Survey:
    return Survey.of(table)


def _check_memory(runtime: Runtime, rows: float, blocks: int) -> None:
    """The plan may not depend on the workers, or the scores would. So the user must change it."""
    needed = int(rows * BYTES_PER_ROW)
    available = runtime.memory_for_each(blocks)
    if needed > available:
        fitting_entries = int(runtime.memory_for_each(MOST_BLOCKS) / BYTES_PER_ROW / 2)
        raise InputError(
            f"A block of {rows:,.0f} rows needs about {format_bytes(needed)} of memory for each "
            f"worker thread, and there is {format_bytes(int(available))}. "
            f"Pass `block_entries={fitting_entries}`, or add memory."
        )


def _regroup(
    runtime: Runtime,
    tables: PerBlock[pa.Table],
    sizes: PerBlock[pa.Table],
    plan: Plan,
    optional_columns: tuple[str, ...],
) -> PerBlock[Uses]:
    if plan.blocks == 1:
        return runtime.keep([call(_gather_uses, list(tables), optional_columns, placement=0)])
    arrivals: list[list[Node]] = [[] for _ in range(plan.blocks)]
    destinations = runtime.fetch_all(each(_find_destinations, sizes, plan))
    for table, blocks in zip(tables, destinations, strict=True):
        parcels = call(_split_rows, table, plan, tuple(blocks), placement=table.placement)
        for i, block in enumerate(blocks):
            arrivals[block].append(parcels.part(i) if len(blocks) > 1 else table)
    return runtime.keep(each(_gather_uses, by_block(arrivals), optional_columns))


def _program_sizes(program: pa.DictionaryArray, weights: np.ndarray | None) -> pa.Table:
    uses = np.bincount(codes_of(program), weights, len(program.dictionary)).astype(np.int64)
    table = pa.table({"program": program.dictionary, "uses": uses})
    return add_sizes([table.filter(uses > 0)])


def count_rows(table: pa.Table) -> pa.Table:
    return _program_sizes(contiguous(table["program"]), None)


def _count_uses(uses: Uses) -> pa.Table:
    return _program_sizes(uses.program, np.diff(uses.cells.indptr))


def _find_destinations(sizes: pa.Table, plan: Plan) -> list[int]:
    return plan.blocks_of(contiguous(sizes["program"]))


def _split_rows(table: pa.Table, plan: Plan, blocks: Sequence[int]) -> list[pa.Table]:
    block_of_row = plan.block_of(contiguous(table["program"]), contiguous(table["paragraph"]))
    positions = names.positions_by(block_of_row, plan.blocks)
    return [names.take_rows(table, positions[block]) for block in blocks]


def _gather_uses(tables: list[pa.Table], optional_columns: tuple[str, ...]) -> Uses:
    program = names.in_name_order(names.stack_column(tables, "program"))
    paragraph = names.in_name_order(names.stack_column(tables, "paragraph"))
    field = names.stack_column(tables, "field")
    row, program_of_row, paragraph_of_row = names.pairs(program, paragraph)
    return Uses(
        program=coded(program_of_row, program.dictionary),
        paragraph=paragraph.dictionary.take(paragraph_of_row),
        fields=field.dictionary,
        cells=ones_at(row, codes_of(field), (len(program_of_row), len(field.dictionary))),
        details=gather_details(tables, optional_columns, row, codes_of(field)),
    )


def _as_table(uses: Uses) -> pa.Table:
    """A block's uses as a usage table again."""
    optional = {}
    if uses.details is None:
        row, field = row_of_each(uses.cells), uses.cells.indices
    else:
        row, field = uses.details["row"].to_numpy(), uses.details["column"].to_numpy()
        for name in USAGE.details:
            if name in uses.details.column_names:
                optional[name] = uses.details[name]
    required = {
        "program": uses.program.take(row),
        "paragraph": coded(row, uses.paragraph),
        "field": coded(field, uses.fields),
    }
    return pa.table(required | optional)
