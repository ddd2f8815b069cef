"""Each factor's top fields and paragraphs, and the scores that rest on them: coverage, focus and reach."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from factorscore.corpus.blocks import Block, Labels
from factorscore.io.names import find_hashes
from factorscore.kernels.factors import top_rows
from factorscore.kernels.rows import Rows, ones_at, product_at, row_of_each, values_at
from factorscore.models.fits import Factors, Fit, sizes_of
from factorscore.runtime.base import Runtime
from factorscore.runtime.graph import PerBlock, each, tree

TOP = 20
FACTORS_AT_ONCE = 2048  # each may span every program
_ORDER = [("factor", "ascending"), ("grade", "descending")]
_FIELD_ORDER = [*_ORDER, ("is_class", "descending"), ("field", "ascending")]
_PARAGRAPH_ORDER = [*_ORDER, ("program", "ascending"), ("paragraph", "ascending")]


class Peaks(NamedTuple):
    W: np.ndarray
    H: np.ndarray


@dataclass(frozen=True)
class Tops:
    """Factors are numbered from 1, here as in every table."""

    fields: pa.Table
    paragraphs: pa.Table
    covered: int  # entries
    focus: np.ndarray  # for each factor
    programs: np.ndarray
    class_loading: np.ndarray


def find_peaks(runtime: Runtime, fit: Fit) -> Peaks:
    return Peaks(*(part.value for part in runtime.total(each(Factors.peaks, fit.factors))))


def find_tops(
    runtime: Runtime, blocks: PerBlock[Block], labels: PerBlock[Labels], fit: Fit, largest: Peaks
) -> Tops:
    candidates = each(_top_candidates, blocks, labels, fit.factors, largest)
    (best,) = runtime.keep([tree(_merge_tops, candidates, "top-candidates-merge")])
    covered, programs, loading, in_classes = runtime.total(
        each(_measure_tops, blocks, fit.factors, best)
    )
    fields, paragraphs = (table.drop_columns(["grade", "hash"]) for table in runtime.fetch(best))
    top_loading = np.bincount(
        fields["factor"].to_numpy() - 1, np.abs(fields["loading"].to_numpy()), len(loading)
    )
    return Tops(
        fields,
        paragraphs,
        covered,
        (top_loading / loading).clip(max=1),
        programs,
        in_classes / loading,
    )


def _top_candidates(
    block: Block, labels: Labels, factors: Factors, largest: Peaks
) -> tuple[pa.Table, pa.Table]:
    layout = block.layout
    column, fields = _best_rows(
        factors.own_H(), np.argsort(layout.name_rank), largest.H, layout.column_hash
    )
    row, paragraphs = _best_rows(factors.W, np.arange(block.X.shape[0]), largest.W, layout.row_hash)
    label = layout.label[column]
    return (
        pa.table(
            {
                "factor": fields["factor"],
                **labels.columns(label),
                "member": labels.members.take(label),
                **fields,
            }
        ),
        pa.table({"factor": paragraphs["factor"], **labels.rows(layout, row), **paragraphs}),
    )


def _best_rows(
    A: sp.csr_array, order: np.ndarray, largest: np.ndarray, hashes: np.ndarray
) -> tuple[np.ndarray, dict]:
    rows, grades = top_rows(Rows.of(A), order, largest, TOP)
    factor, place = np.nonzero(rows >= 0)
    row = rows[factor, place]
    loading = values_at(A, row, factor)
    return row, {
        "factor": factor.astype(np.int32) + 1,
        "loading": loading,
        "grade": grades[factor, place],
        "hash": hashes[row],
    }


def _merge_tops(parts: list[tuple[pa.Table, pa.Table]]) -> tuple[pa.Table, pa.Table]:
    fields, paragraphs = (pa.concat_tables(tables) for tables in zip(*parts, strict=True))
    return _first_of_each(fields.sort_by(_FIELD_ORDER)), _first_of_each(
        paragraphs.sort_by(_PARAGRAPH_ORDER)
    )


def _first_of_each(table: pa.Table) -> pa.Table:
    factor = table["factor"].to_numpy()
    return table.filter(np.arange(len(factor)) - np.searchsorted(factor, factor) < TOP)


def _measure_tops(block: Block, factors: Factors, best: tuple[pa.Table, pa.Table]) -> tuple:
    layout, H, k = block.layout, factors.own_H(), factors.W.shape[1]
    top_H, top_W = _marks(best[0], layout.column_hash, k), _marks(best[1], layout.row_hash, k)
    rows = np.flatnonzero(np.diff(top_W.indptr))
    entries = block.X[rows]
    covered = np.count_nonzero(
        product_at(top_W, top_H, rows[row_of_each(entries)], entries.indices)
    )
    by_factor, held = top_H.T.tocsr(), layout.program_columns.T.tocsr()
    spans = [
        np.diff((by_factor[t : t + FACTORS_AT_ONCE] @ held).indptr)
        for t in range(0, k, FACTORS_AT_ONCE)
    ]
    sizes = sizes_of(H, layout.joins)
    return covered, np.concatenate(spans) * layout.leads, sizes.total, sizes.flagged


def _marks(table: pa.Table, hashes: np.ndarray, k: int) -> sp.csr_array:
    """Ones where this block's rows, or columns, are among a factor's top ones."""
    place = find_hashes(hashes, table["hash"].to_numpy())
    return ones_at(place[place >= 0], table["factor"].to_numpy()[place >= 0] - 1, (len(hashes), k))
