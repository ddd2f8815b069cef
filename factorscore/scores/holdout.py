"""The held-out AUC, and the two figures that put it in context."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from factorscore.corpus.blocks import Block, Layout
from factorscore.io.names import find_hashes
from factorscore.kernels.hashing import below, mix, pick, salt
from factorscore.kernels.rows import keep_cells, product_at, reorder_columns, row_of_each, values_at
from factorscore.models.base import Shape
from factorscore.models.fits import Factors, Fit
from factorscore.models.views import HIDDEN_SHARE, Holdout
from factorscore.runtime.base import Runtime
from factorscore.runtime.graph import Node, PerBlock, call, each, tree
from factorscore.runtime.sizes import Sized
from factorscore.runtime.sums import SomeRows, add_all
from factorscore.scores.ranking import merged_auc, sort_keys

PARTNER_TRIES = 8
ANYWHERE_COLUMNS = 8192  # sampled, since their loadings go to every block
ANYWHERE_LEAST_CELLS = 20_000


class Cells(NamedTuple):
    row: np.ndarray
    column: np.ndarray


@dataclass(frozen=True)
class Probe(Sized):
    """A block's hidden entries, and the empty cells that they are ranked against."""

    hidden: Cells
    partners: Cells


def make_probe(block: Block, view: Holdout) -> Probe:
    entries, layout = keep_cells(block.X, view.hidden(block)), block.layout
    hidden = Cells(row_of_each(entries), entries.indices)
    hashes, program = layout.cell_hashes(*hidden, view.salt), layout.program_of_row[hidden.row]
    first, count, choices = (
        layout.program_columns.indptr[program],
        np.diff(layout.program_columns.indptr)[program],
        _held_by_name(layout),
    )
    partner, seeking = np.full(len(hashes), -1, np.int32), np.arange(len(hashes))
    for attempt in range(PARTNER_TRIES):
        column = choices[
            first[seeking] + pick(mix(hashes[seeking], salt("partner", attempt)), count[seeking])
        ]
        is_empty = values_at(block.X, hidden.row[seeking], column) == 0
        partner[seeking[is_empty]] = column[is_empty]
        seeking = seeking[~is_empty]
    return Probe(hidden, Cells(hidden.row[partner >= 0], partner[partner >= 0]))


def _held_by_name(layout: Layout) -> np.ndarray:
    """Each program's columns, in name order."""
    if not layout.shared:
        return layout.program_columns.indices
    order = np.argsort(layout.name_rank)
    return order[reorder_columns(layout.program_columns, order).indices]


def holdout_scores(
    runtime: Runtime, blocks: PerBlock[Block], view: Holdout, refit: Fit, shape: Shape
) -> dict[str, float]:
    probes, factors = each(make_probe, blocks, view), each(Factors.predictive, refit.factors)
    sample = sample_columns(blocks, factors, view.salt, ANYWHERE_COLUMNS / shape.columns)
    cut_counts = tree(add_all, each(_count_cut_program, blocks, view), "count-uses-sum")
    scored = each(_score_probe, probes, factors)
    counted = each(_score_by_popularity, blocks, probes, view, cut_counts)
    elsewhere = each(_score_anywhere, blocks, factors, sample, view, shape)
    hidden, partners, anywhere, *popular = runtime.keep_all(
        scored.part(0), scored.part(1), elsewhere, counted.part(0), counted.part(1)
    )
    auc = merged_auc(runtime, hidden, partners)
    return {
        "auc": auc.value,
        "auc_error": auc.error,
        "auc_anywhere": merged_auc(runtime, hidden, anywhere).value,
        "auc_no_factors": merged_auc(runtime, *popular).value,
    }


def _score_probe(probe: Probe, factors: Factors) -> list[np.ndarray]:
    return [
        sort_keys(product_at(factors.W, factors.H, *cells))
        for cells in (probe.hidden, probe.partners)
    ]


def _cut_numbers(layout: Layout) -> np.ndarray:
    """Numbers for the columns of a program that is cut, alike in all its blocks. All of them are shared."""
    return (layout.run[0] << 32) + layout.shared_ids.astype(np.int64)


def _count_cut_program(block: Block, view: Holdout) -> SomeRows | None:
    if not block.layout.cut:
        return None
    return SomeRows(
        _cut_numbers(block.layout),
        np.bincount(view.shown(block).indices, minlength=block.X.shape[1]),
    )


def _score_by_popularity(
    block: Block, probe: Probe, view: Holdout, cut_counts: SomeRows
) -> list[np.ndarray]:
    """Score a cell by how many of its program's paragraphs are shown to use its column."""
    layout, both = block.layout, (probe.hidden, probe.partners)
    if layout.cut:
        return [sort_keys(cut_counts.at(_cut_numbers(layout))[cells.column]) for cells in both]
    counts = layout.by_program(view.shown(block).sign()).tocsc().tocsr()
    return [
        sort_keys(values_at(counts, layout.program_of_row[cells.row], cells.column))
        for cells in both
    ]


def sample_columns(
    blocks: PerBlock[Block], factors: PerBlock[Factors], salt: np.uint64, chance: float
) -> Node[tuple]:
    """Some columns' hashes, ascending, and their loadings."""
    return call(
        _stack_sample,
        tree(add_all, each(_sample_columns, blocks, factors, salt, chance), "sample-columns-sum"),
    )


def _sample_columns(block: Block, factors: Factors, salt: np.uint64, chance: float) -> list[tuple]:
    hashes = block.layout.column_hash
    chosen = below(mix(hashes, salt), chance)
    return [(hashes[chosen], factors.own_H()[chosen])]


def _stack_sample(parts: list[tuple]) -> tuple[np.ndarray, sp.csr_array]:
    hashes, place = np.unique(np.concatenate([hashes for hashes, _ in parts]), return_inverse=True)
    cells = sp.vstack([H for _, H in parts], format="coo")
    return hashes, sp.csr_array(
        (cells.data, (place[cells.row], cells.col)), (len(hashes), cells.shape[1])
    )


def _score_anywhere(
    block: Block, factors: Factors, sample: tuple, view: Holdout, shape: Shape
) -> np.ndarray:
    """Each paragraph draws as many of the sampled columns, so that the cells are uniform over the whole matrix."""
    (hashes, H), layout = sample, block.layout
    draws = math.ceil(max(shape.entries * HIDDEN_SHARE, ANYWHERE_LEAST_CELLS) / shape.paragraphs)
    row = np.repeat(np.arange(block.X.shape[0]), draws)
    drawn = pick(
        mix(mix(layout.row_hash, view.salt)[row], np.arange(len(row)) % draws), len(hashes)
    )
    column = find_hashes(layout.column_hash, hashes)[drawn]
    is_empty = (column < 0) | (values_at(block.X, row, column.clip(0)) == 0)
    return sort_keys(product_at(factors.W, H, row[is_empty], drawn[is_empty]))
