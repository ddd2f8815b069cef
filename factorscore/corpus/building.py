"""The way from clean tables to blocks."""

import math
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from factorscore.corpus.blocks import Blocks, Counts, Labels, Layout
from factorscore.corpus.columns import LocalBlock, make_local_blocks
from factorscore.corpus.details import Survey, by_entry, renumber
from factorscore.corpus.lookup import CLASS, Exclusion, LookupCounts, look_up_fields
from factorscore.corpus.plan import Plan
from factorscore.corpus.shared import SharedPart, count_shared, find_shared, total_columns
from factorscore.corpus.source import OpenTables
from factorscore.corpus.uses import gather_blocks
from factorscore.errors import InputError
from factorscore.io import names
from factorscore.io.names import codes_of, flags
from factorscore.kernels import ascending
from factorscore.kernels.ahead import compile_ahead
from factorscore.kernels.hashing import mix, salt
from factorscore.kernels.rows import reorder_columns, row_of_each
from factorscore.runtime.base import Runtime
from factorscore.runtime.graph import PerBlock, by_block, call, each
from factorscore.runtime.sums import add_all


class _BlockCounts(NamedTuple):
    cut_programs: list[int]  # their hashes, since several blocks report each
    uncut_programs: int
    paragraphs: int
    private_columns: int
    entries: int
    joined_by_class: int
    joined_by_name: int
    fingerprint: int


class _FinishedBlock(NamedTuple):
    cells: sp.csr_array
    layout: Layout
    labels: Labels
    counts: _BlockCounts
    members: pa.Table
    access: np.ndarray | None
    named: pa.Table | None


def build_blocks(
    runtime: Runtime, tables: OpenTables, exclusion: Exclusion, block_entries: int
) -> Blocks:
    if runtime.client is None and runtime.slots() > 1:
        compile_ahead()
    # Each `del` lets the workers free a stage's results.
    members = tables.classes.parts() if tables.classes else PerBlock()
    plan, uses, survey, members = gather_blocks(
        runtime, tables.usage.parts(), members, block_entries
    )
    shards = min(plan.blocks, math.ceil(2 * math.sqrt(plan.blocks)))
    lookup = look_up_fields(uses, members, exclusion, plan, shards)
    local, lookup_counts = runtime.keep_all(make_local_blocks(uses, lookup, plan), lookup.counts)
    del uses, members, lookup
    looked_up = runtime.total(lookup_counts)
    _check_classes_apply(looked_up)

    by_name = each(_order_keys, local)
    shared = find_shared(local, by_name, plan, shards)
    finished = each(_finish_block, local, by_name, shared, by_block(range(plan.blocks)), plan)
    wanted = ["cells", "layout", "labels", "counts", "members", *survey.columns]
    parts = [finished.part(_FinishedBlock._fields.index(name)) for name in wanted]
    shared_count, *parts = runtime.keep_all([call(count_shared, shared[0], placement=0)], *parts)
    kept = dict(zip(wanted, parts, strict=True))
    del local, by_name, finished, shared

    shared_columns, *block_counts = runtime.fetch_all([*shared_count, *kept["counts"]])
    excluded = dict(zip(exclusion.patterns, looked_up.excluded.tolist(), strict=True))
    counts = _count_corpus(add_all(block_counts), shared_columns, excluded, survey)
    fingerprints = tuple(block.fingerprint for block in block_counts)
    return Blocks(
        chunks=kept["cells"],
        layouts=kept["layout"],
        labels=kept["labels"],
        plan=plan,
        heights=tuple(block.paragraphs for block in block_counts),
        private_columns=tuple(block.private_columns for block in block_counts),
        shared_columns=shared_columns,
        counts=counts,
        fingerprint=f"{sum(fingerprints) % 2**64:016x}",
        block_fingerprints=fingerprints,
        members=kept["members"],
        access=kept.get("access"),
        named=kept.get("named"),
    )


def _check_classes_apply(counts: LookupCounts) -> None:
    if counts.members and not counts.members_used:
        raise InputError(
            f"None of the {counts.members:,} fields of the classes table occurs in the usage "
            "table. Write them as the usage table does, in the same letter case and with the same "
            "PROGRAM: prefix."
        )


def _count_corpus(
    total: _BlockCounts, shared_columns: int, excluded: dict[str, int], survey: Survey
) -> Counts:
    if not total.entries:
        raise InputError(
            "`exclude` drops every field. Narrow the patterns: each matches anywhere in a name."
        )
    return Counts(
        programs=total.uncut_programs + len(set(total.cut_programs)),
        paragraphs=total.paragraphs,
        columns=shared_columns + total.private_columns,
        entries=total.entries,
        joined_by_class=total.joined_by_class,
        joined_by_name=total.joined_by_name,
        excluded=excluded,
        has_access=survey.has_access,
        has_store=survey.has_store,
        ignored_access=survey.ignored_access,
    )


def _order_keys(block: LocalBlock) -> np.ndarray:
    return names.name_order(block.keys)


def _finish_block(
    block: LocalBlock, by_name: np.ndarray, shared: list[SharedPart], index: int, plan: Plan
) -> _FinishedBlock:
    """Put a block's columns in their final order, with what other blocks add to them."""
    totals = total_columns(block, shared)
    is_shared = totals.shared_id >= 0
    is_private = ~is_shared & (totals.occurrences > 0)
    order = np.concatenate([by_name[is_shared[by_name]], by_name[is_private[by_name]]])

    is_unused_or_field = order >= len(block.typical_members)
    labels = Labels(
        programs=block.program.dictionary,
        paragraphs=block.paragraph,
        keys=block.keys.take(order),
        members=block.typical_members.take(pa.array(order, mask=is_unused_or_field)),
    )
    is_class = flags(pc.starts_with(labels.keys, CLASS))
    is_joint = totals.programs[order] > 1
    layout = Layout(
        index=index,
        run=plan.run_of_block(index),
        row_hash=block.row_hashes(),
        program_of_row=codes_of(block.program),
        program_hash=names.hashes(labels.programs),
        shared_ids=totals.shared_id[order[: is_shared.sum()]],
        label=np.arange(len(order), dtype=np.int32),
        column_hash=names.hashes(labels.keys),
        name_rank=names.ranks(by_name)[order],
        occurrences=totals.occurrences[order].astype(np.int32),
        joins=is_class | is_joint,
        owned=totals.owned[order],
        program_columns=reorder_columns(block.program_columns, order),
    )
    cells = reorder_columns(block.cells, order)
    new_column = np.full(len(block.keys), -1, np.int32)
    new_column[order] = layout.label
    access, named = by_entry(renumber(block.details, "column", new_column), cells)
    return _FinishedBlock(
        cells=cells,
        layout=layout,
        labels=labels,
        counts=_count_block(cells, layout, is_class, is_joint),
        members=renumber(block.members, "column", new_column),
        access=access,
        named=named,
    )


def _count_block(
    cells: sp.csr_array, layout: Layout, is_class: np.ndarray, is_joint: np.ndarray
) -> _BlockCounts:
    programs = layout.program_hash[ascending.distinct(layout.program_of_row)].tolist()
    counts_as_joint = is_joint & layout.owned
    return _BlockCounts(
        cut_programs=programs if layout.cut else [],
        uncut_programs=0 if layout.cut else len(programs),
        paragraphs=cells.shape[0],
        private_columns=cells.shape[1] - layout.shared,
        entries=cells.nnz,
        joined_by_class=int((counts_as_joint & is_class).sum()),
        joined_by_name=int((counts_as_joint & ~is_class).sum()),
        fingerprint=_fingerprint(cells, layout),
    )


def _fingerprint(cells: sp.csr_array, layout: Layout) -> int:
    """A sum of hashes, of the cells and of each program's columns, so that order cannot matter."""
    total = int(layout.entry_hashes(cells, salt("fingerprint")).sum())
    if layout.leads:
        programs = layout.program_hash[row_of_each(layout.program_columns)]
        columns = layout.column_hash[layout.program_columns.indices]
        total += int(mix(programs, columns).sum())
    return total
