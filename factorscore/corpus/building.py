"""The way from clean tables to blocks."""

import math
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp
import sparse

from factorscore.corpus.blocks import Blocks, Counts, Labels, Layout
from factorscore.corpus.columns import Draft, draft_blocks, find_shared
from factorscore.corpus.directory import CLASS, Exclusion, Tally, look_up_fields
from factorscore.corpus.plan import Plan
from factorscore.corpus.tables.frames import Table, to_arrow
from factorscore.corpus.uses import gather_blocks
from factorscore.errors import InputError
from factorscore.io import names
from factorscore.io.names import codes_of, contiguous, flags
from factorscore.kernels.hashing import mix, salt
from factorscore.kernels.rows import reorder_columns, row_of_each
from factorscore.runtime.base import Runtime
from factorscore.runtime.graph import PerBlock, by_block, call, each, partitions
from factorscore.runtime.sums import add_all


class _Census(NamedTuple):
    programs: list[int]  # the hashes of a cut program, which several blocks may report
    whole_programs: int
    paragraphs: int
    private: int
    entries: int
    joined_by_class: int
    joined_by_name: int
    fingerprint: int


def build_blocks(
    runtime: Runtime, usage: Table, classes: Table | None, exclusion: Exclusion, size: int
) -> Blocks:
    plan, uses = gather_blocks(runtime, each(to_arrow, partitions(usage.frame)), size)
    members = each(to_arrow, partitions(classes.frame)) if classes else PerBlock()
    shards = min(plan.blocks, math.ceil(2 * math.sqrt(plan.blocks)))
    answers, claims, tallies = look_up_fields(uses, members, exclusion, plan, shards)
    drafts, tallies = runtime.keep_all(draft_blocks(uses, answers, claims, plan), tallies)
    del uses, answers, claims
    tally = runtime.total(tallies)
    _check_classes_apply(tally)
    shared = find_shared(drafts, plan, shards)
    settled = each(_settle, drafts, shared, by_block(range(plan.blocks)), plan)
    cells, layouts, labels, censuses, width = runtime.keep_all(
        *map(settled.part, range(4)), [call(len, shared)]
    )
    del drafts, settled, shared
    shared_columns, *each_block = runtime.fetch_all([*width, *censuses])
    counts = _count(
        add_all(each_block),
        shared_columns,
        dict(zip(exclusion.patterns, tally.dropped.tolist(), strict=True)),
    )
    firsts = np.cumsum([shared_columns, *(census.private for census in each_block)]).tolist()
    chunks = runtime.keep(each(_make_chunk, cells, layouts, by_block(firsts[:-1]), counts.columns))
    fingerprints = tuple(census.fingerprint for census in each_block)
    heights = tuple(census.paragraphs for census in each_block)
    fingerprint = f"{sum(fingerprints) % 2**64:016x}"
    return Blocks(
        chunks, layouts, labels, plan, heights, shared_columns, counts, fingerprint, fingerprints
    )


def _check_classes_apply(tally: Tally) -> None:
    if tally.members and not tally.members_used:
        raise InputError(
            f"None of the {tally.members:,} fields of the classes table occurs in the usage table. "
            "Write them as the usage table does, in the same letter case and with the same PROGRAM: prefix."
        )


def _count(total: _Census, shared_columns: int, excluded: dict[str, int]) -> Counts:
    if not total.entries:
        raise InputError(
            "--exclude drops every field. Narrow the patterns: each matches anywhere in a name."
        )
    programs, columns = (
        total.whole_programs + len(set(total.programs)),
        shared_columns + total.private,
    )
    return Counts(
        programs,
        total.paragraphs,
        columns,
        total.entries,
        total.joined_by_class,
        total.joined_by_name,
        excluded,
    )


def _settle(
    draft: Draft, shared: pa.Table, block: int, plan: Plan
) -> tuple[sp.csr_array, Layout, Labels, _Census]:
    """Put a block's columns in their final order, with what other blocks add to them."""
    occurrences, programs = draft.occurrences(), draft.programs_per_column()
    shared_id = pc.index_in(draft.keys, contiguous(shared["key"])).fill_null(-1).to_numpy()
    is_shared = shared_id >= 0
    owned = np.ones(len(draft.keys), bool)
    facts = shared.drop_columns("key").take(shared_id[is_shared])
    occurrences[is_shared], programs[is_shared] = (
        facts["occurrences"].to_numpy(),
        facts["programs"].to_numpy(),
    )
    owned[is_shared] = facts["owner"].to_numpy() == block
    by_name = names.name_order(draft.keys)
    order = np.concatenate(
        [by_name[is_shared[by_name]], by_name[(~is_shared & (occurrences > 0))[by_name]]]
    )
    members = draft.members.take(pa.array(order, mask=order >= len(draft.members)))
    labels = Labels(draft.program.dictionary, draft.paragraph, draft.keys.take(order), members)
    is_class, is_joint = flags(pc.starts_with(labels.keys, CLASS)), programs[order] > 1
    program_hash = names.hashes(labels.programs)
    layout = Layout(
        index=block,
        run=plan.run_of_block(block),
        row_hash=mix(program_hash[codes_of(draft.program)], names.hashes(labels.paragraphs)),
        program_of_row=codes_of(draft.program),
        program_hash=program_hash,
        shared_ids=shared_id[order[: is_shared.sum()]],
        label=np.arange(len(order), dtype=np.int32),
        column_hash=names.hashes(labels.keys),
        name_rank=names.ranks(by_name)[order],
        occurrences=occurrences[order].astype(np.int32),
        joins=is_class | is_joint,
        owned=owned[order],
        program_columns=reorder_columns(draft.program_columns, order),
    )
    cells = reorder_columns(draft.cells, order)
    return cells, layout, labels, _census(cells, layout, is_class, is_joint)


def _census(
    cells: sp.csr_array, layout: Layout, is_class: np.ndarray, is_joint: np.ndarray
) -> _Census:
    present = layout.program_hash[np.unique(layout.program_of_row)].tolist()
    joint = is_joint & layout.owned
    held = mix(
        layout.program_hash[row_of_each(layout.program_columns)],
        layout.column_hash[layout.program_columns.indices],
    )
    used = layout.cell_hashes(row_of_each(cells), cells.indices, salt("fingerprint"))
    return _Census(
        programs=present if layout.cut else [],
        whole_programs=0 if layout.cut else len(present),
        paragraphs=cells.shape[0],
        private=cells.shape[1] - layout.shared,
        entries=cells.nnz,
        joined_by_class=int((joint & is_class).sum()),
        joined_by_name=int((joint & ~is_class).sum()),
        fingerprint=int(used.sum()) + int(held.sum()) * layout.leads,
    )


def _make_chunk(cells: sp.csr_array, layout: Layout, first_private: int, width: int) -> Any:
    private = np.arange(
        first_private, first_private + cells.shape[1] - layout.shared, dtype=np.int32
    )
    coords = np.stack(
        [row_of_each(cells), np.concatenate([layout.shared_ids, private])[cells.indices]]
    )
    return sparse.COO(
        coords, cells.data, (cells.shape[0], width), sorted=True, has_duplicates=False
    )
