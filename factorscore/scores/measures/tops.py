"""Each factor's top fields and paragraphs, and what they cover."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from factorscore.corpus.blocks import Block, Labels, used_columns
from factorscore.io.names import positions_by
from factorscore.kernels.factors import top_rows
from factorscore.kernels.hashing import find_hashes
from factorscore.kernels.rows import Rows, ones_at, product_at, row_of_each, values_at
from factorscore.models.fits import Factors, Peaks, sizes_of
from factorscore.models.ranges import by_range, factor_ranges, place_in
from factorscore.runtime.graph import PerBlock, by_block, each, exchange, tree
from factorscore.runtime.sums import add_all
from factorscore.scores.fitted import FittedRound, once

TOP = 20
ANY_BLOCK = -1  # may have a shared column
FACTORS_AT_ONCE = 2048  # each may span every program
_ORDER = [("factor", "ascending"), ("grade", "descending")]
_FIELD_ORDER = [*_ORDER, ("is_class", "descending"), ("field", "ascending")]
_PARAGRAPH_ORDER = [*_ORDER, ("program", "ascending"), ("paragraph", "ascending")]


@dataclass(frozen=True)
class Tops:
    """The tables stay on the workers, by range of factors."""

    fields: PerBlock[pa.Table]
    paragraphs: PerBlock[pa.Table]
    top_loading: np.ndarray  # for each factor: the sum of its top fields' loadings
    covered: int  # entries
    programs: np.ndarray  # for each factor: how many its top fields belong to
    loading: np.ndarray  # the sum of all its field loadings
    class_loading: np.ndarray  # and of those in class columns


class _Marks(NamedTuple):
    """The top fields, or paragraphs, of some factors that a block may have."""

    factor: np.ndarray
    hash: np.ndarray


class _Sums(NamedTuple):
    covered: int
    programs: np.ndarray
    loading: np.ndarray
    class_loading: np.ndarray


@once
def find_tops(fitted: FittedRound) -> Tops:
    runtime, blocks, factors = fitted.runtime, fitted.matrix.blocks, fitted.fit.factors
    k, inputs = fitted.fit.summary.factors, (blocks, fitted.corpus.labels, factors, fitted.peaks)
    fields = _best_by_range(each(_field_candidates, *inputs), k, _FIELD_ORDER)
    paragraphs = _best_by_range(each(_paragraph_candidates, *inputs), k, _PARAGRAPH_ORDER)
    field_marks = exchange(each(_marks_by_block, fields, len(blocks)), len(blocks))
    paragraph_marks = exchange(each(_marks_by_block, paragraphs, len(blocks)), len(blocks))
    measured = each(_measure_tops, blocks, factors, field_marks, paragraph_marks)
    fields, paragraphs, top_loading, (sums,) = runtime.keep_all(
        each(_as_stored, fields),
        each(_as_stored, paragraphs),
        each(_top_loading, fields, by_block(factor_ranges(k))),
        [tree(add_all, measured, "measure-tops-sum")],
    )
    top_loadings = np.concatenate(runtime.fetch_all(top_loading))
    return Tops(fields, paragraphs, top_loadings, *runtime.fetch(sums))


def _best_by_range(
    candidates: PerBlock[pa.Table], k: int, order: list[tuple[str, str]]
) -> PerBlock[pa.Table]:
    return each(_best, by_range(candidates.inline(), k), order)


def _field_candidates(block: Block, labels: Labels, factors: Factors, peaks: Peaks) -> pa.Table:
    layout = block.layout
    column, best = _best_rows(factors.own_H(), np.argsort(layout.name_rank), peaks.H)
    label = layout.label[column]
    field_names = labels.columns(label) | {"member": labels.members.take(label)}
    best["hash"] = layout.column_hash[column]
    best["block"] = np.where(column < layout.shared, ANY_BLOCK, layout.index).astype(np.int32)
    return pa.table({"factor": best["factor"], **field_names, **best})


def _paragraph_candidates(block: Block, labels: Labels, factors: Factors, peaks: Peaks) -> pa.Table:
    layout = block.layout
    row, best = _best_rows(factors.W, np.arange(block.X.shape[0]), peaks.W)
    best["hash"] = layout.row_hash[row]
    best["block"] = np.full(len(row), layout.index, np.int32)
    return pa.table({"factor": best["factor"], **labels.rows(layout, row), **best})


def _best_rows(
    A: sp.csr_array, order: np.ndarray, peaks: np.ndarray
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """With each loading's rounded `grade`."""
    present, narrow = used_columns(A)  # a block has few of a large corpus's factors
    rows, grades = top_rows(Rows.of(narrow), order, peaks[present], TOP)
    at, place = np.nonzero(rows >= 0)
    row = rows[at, place]
    return row, {
        "factor": present[at].astype(np.int32) + 1,
        "loading": values_at(narrow, row, at),
        "grade": grades[at, place],
    }


def _best(candidates: list[pa.Table], order: list[tuple[str, str]]) -> pa.Table:
    table = pa.concat_tables(candidates)
    ranked = pc.sort_indices(table, order).to_numpy()
    factor = table["factor"].to_numpy()[ranked]
    return table.take(ranked[np.arange(len(factor)) - np.searchsorted(factor, factor) < TOP])


def _as_stored(best: pa.Table) -> pa.Table:
    return best.drop_columns(["grade", "hash", "block"])


def _top_loading(fields: pa.Table, factors: range) -> np.ndarray:
    loading = np.abs(fields["loading"].to_numpy())
    return np.bincount(place_in(factors, fields), loading, len(factors))


def _marks_by_block(best: pa.Table, blocks: int) -> list[_Marks]:
    factor, hashes = best["factor"].to_numpy() - 1, best["hash"].to_numpy()
    shared, *by_owner = positions_by(best["block"].to_numpy() - ANY_BLOCK, blocks + 1)
    chosen = (np.concatenate([shared, own]) for own in by_owner)
    return [_Marks(factor[rows], hashes[rows]) for rows in chosen]


def _measure_tops(
    block: Block, factors: Factors, fields: list[_Marks], paragraphs: list[_Marks]
) -> _Sums:
    layout, k = block.layout, factors.W.shape[1]
    top_H = _marked(fields, layout.column_hash, k)
    top_W = _marked(paragraphs, layout.row_hash, k)
    rows = np.flatnonzero(np.diff(top_W.indptr))
    entries = block.X[rows]
    covering = product_at(top_W, top_H, rows[row_of_each(entries)], entries.indices)
    programs = _count_programs(top_H.T.tocsr(), layout.program_columns.T.tocsr()) * layout.leads
    sizes = sizes_of(factors.own_H(), layout.joins)
    return _Sums(int(np.count_nonzero(covering)), programs, sizes.total, sizes.flagged)


def _count_programs(factor_columns: sp.csr_array, column_programs: sp.csr_array) -> np.ndarray:
    counts = np.zeros(factor_columns.shape[0], np.int32)
    present = np.flatnonzero(np.diff(factor_columns.indptr))
    for first in range(0, len(present), FACTORS_AT_ONCE):
        some = present[first : first + FACTORS_AT_ONCE]
        counts[some] = np.diff((factor_columns[some] @ column_programs).indptr)
    return counts


def _marked(marks: list[_Marks], hashes: np.ndarray, k: int) -> sp.csr_array:
    """Ones where this block's rows, or columns, are among a factor's top ones."""
    factor, wanted = map(np.concatenate, zip(*marks, strict=True))
    place = find_hashes(hashes, wanted)
    return ones_at(place[place >= 0], factor[place >= 0], (len(hashes), k))
