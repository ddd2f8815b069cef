"""Each factor's top fields and paragraphs, and what they cover."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from factorscore.corpus.blocks import Block, Labels
from factorscore.io.names import find_hashes
from factorscore.kernels.factors import top_rows
from factorscore.kernels.rows import Rows, ones_at, product_at, row_of_each, values_at
from factorscore.models.fits import Factors, Peaks, sizes_of
from factorscore.runtime.graph import each, tree
from factorscore.scores.fitted import FittedRound, once

TOP = 20
FACTORS_AT_ONCE = 2048  # each may span every program
_ORDER = [("factor", "ascending"), ("grade", "descending")]
_FIELD_ORDER = [*_ORDER, ("is_class", "descending"), ("field", "ascending")]
_PARAGRAPH_ORDER = [*_ORDER, ("program", "ascending"), ("paragraph", "ascending")]


@dataclass(frozen=True)
class Tops:
    """Factors are numbered from 1 in the tables, as in every table."""

    fields: pa.Table
    paragraphs: pa.Table
    covered: int  # entries
    programs: np.ndarray  # for each factor: how many its top fields belong to
    loading: np.ndarray  # the sum of all its field loadings
    class_loading: np.ndarray  # and of those in class columns


class _Candidates(NamedTuple):
    """With each loading's rounded `grade`, and its row's or column's `hash`."""

    fields: pa.Table
    paragraphs: pa.Table


class _Sums(NamedTuple):
    covered: int
    programs: np.ndarray
    loading: np.ndarray
    class_loading: np.ndarray


@once
def find_tops(fitted: FittedRound) -> Tops:
    runtime, blocks, factors = fitted.runtime, fitted.matrix.blocks, fitted.fit.factors
    candidates = each(_top_candidates, blocks, fitted.corpus.labels, factors, fitted.peaks)
    (best,) = runtime.keep([tree(_merge_tops, candidates, "top-candidates-merge")])
    sums = runtime.total(each(_measure_tops, blocks, factors, best))
    fields, paragraphs = (table.drop_columns(["grade", "hash"]) for table in runtime.fetch(best))
    return Tops(fields, paragraphs, *sums)


def _top_candidates(block: Block, labels: Labels, factors: Factors, peaks: Peaks) -> _Candidates:
    layout = block.layout
    column, fields = _best_rows(factors.own_H(), np.argsort(layout.name_rank), peaks.H)
    row, paragraphs = _best_rows(factors.W, np.arange(block.X.shape[0]), peaks.W)
    label = layout.label[column]
    field_names = labels.columns(label) | {"member": labels.members.take(label)}
    return _Candidates(
        _named(fields, field_names, layout.column_hash[column]),
        _named(paragraphs, labels.rows(layout, row), layout.row_hash[row]),
    )


def _best_rows(
    A: sp.csr_array, order: np.ndarray, peaks: np.ndarray
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    rows, grades = top_rows(Rows.of(A), order, peaks, TOP)
    factor, place = np.nonzero(rows >= 0)
    row = rows[factor, place]
    return row, {
        "factor": factor.astype(np.int32) + 1,
        "loading": values_at(A, row, factor),
        "grade": grades[factor, place],
    }


def _named(best: dict[str, np.ndarray], names: dict[str, pa.Array], hashes: np.ndarray) -> pa.Table:
    return pa.table({"factor": best["factor"], **names, **best, "hash": hashes})


def _merge_tops(parts: list[_Candidates]) -> _Candidates:
    fields = pa.concat_tables(part.fields for part in parts).sort_by(_FIELD_ORDER)
    paragraphs = pa.concat_tables(part.paragraphs for part in parts).sort_by(_PARAGRAPH_ORDER)
    return _Candidates(_first_of_each(fields), _first_of_each(paragraphs))


def _first_of_each(table: pa.Table) -> pa.Table:
    factor = table["factor"].to_numpy()
    return table.filter(np.arange(len(factor)) - np.searchsorted(factor, factor) < TOP)


def _measure_tops(block: Block, factors: Factors, best: _Candidates) -> _Sums:
    layout, k = block.layout, factors.W.shape[1]
    top_H = _marks(best.fields, layout.column_hash, k)
    top_W = _marks(best.paragraphs, layout.row_hash, k)
    rows = np.flatnonzero(np.diff(top_W.indptr))
    entries = block.X[rows]
    covering = product_at(top_W, top_H, rows[row_of_each(entries)], entries.indices)
    programs = _count_programs(top_H.T.tocsr(), layout.program_columns.T.tocsr()) * layout.leads
    sizes = sizes_of(factors.own_H(), layout.joins)
    return _Sums(int(np.count_nonzero(covering)), programs, sizes.total, sizes.flagged)


def _count_programs(factor_columns: sp.csr_array, column_programs: sp.csr_array) -> np.ndarray:
    counts = []
    for first in range(0, factor_columns.shape[0], FACTORS_AT_ONCE):
        factor_programs = factor_columns[first : first + FACTORS_AT_ONCE] @ column_programs
        counts.append(np.diff(factor_programs.indptr))
    return np.concatenate(counts)


def _marks(table: pa.Table, hashes: np.ndarray, k: int) -> sp.csr_array:
    """Ones where this block's rows, or columns, are among a factor's top ones."""
    place = find_hashes(hashes, table["hash"].to_numpy())
    return ones_at(place[place >= 0], table["factor"].to_numpy()[place >= 0] - 1, (len(hashes), k))
