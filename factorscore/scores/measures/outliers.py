"""The paragraphs that all rounds together explain worst.

A paragraph's error is Σ (use − Σ W H)² over its program's admitted columns. The part of it on
cells that the paragraph does not use is its missing loading.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from factorscore.corpus.blocks import Block, Blocks, Labels, select_columns
from factorscore.kernels.factors import expected_squares
from factorscore.kernels.rows import Rows, product_at, row_of_each
from factorscore.models.fits import Factors, Peaks
from factorscore.runtime.base import Runtime
from factorscore.runtime.graph import each, tree
from factorscore.scores.measures.loadings import RoundFactors

WORST = 20
FIELDS_NAMED = 10
FLOOR = 1e-2  # of a factor's largest loading: smaller ones cannot change who is an outlier
SURPRISE = 0.5  # a cell is unexpected, or missing, when the model is off by this much
LEAST_ERROR = 1e-2


class _Large(NamedTuple):
    """A round's large loadings on one block."""

    threshold: int
    W: sp.csr_array
    H: sp.csr_array


def find_outliers(runtime: Runtime, corpus: Blocks, rounds: Sequence[RoundFactors]) -> pa.Table:
    large = [each(_large_loadings, r.threshold, r.fit.factors, r.peaks).inline() for r in rounds]
    found = each(_find_outliers, corpus.ones(), corpus.labels, *large)
    return runtime.fetch(tree(_worst, found, "find-outliers-merge"))


def _large_loadings(threshold: int, factors: Factors, peaks: Peaks) -> _Large:
    large = factors.above(peaks.times(FLOOR)).predictive()
    return _Large(threshold, large.W, large.H)


def _find_outliers(ones: Block, labels: Labels, *rounds: _Large) -> pa.Table:
    admitted = ones.layout.occurrences >= rounds[-1].threshold
    block = Block(select_columns(ones.X, admitted), ones.layout.select(admitted))
    W = sp.hstack([large.W for large in rounds], format="csr")
    H = sp.hstack([_widened_H(large, block.layout.occurrences) for large in rounds], format="csr")
    error, missing = _errors(block, W, H)
    rows = np.union1d(_largest(error), _largest(missing))
    rows = rows[error[rows] > LEAST_ERROR]
    surprises = [_surprises(block, labels, W, H, row) for row in rows]
    name_lists = pa.list_(pa.string())
    table = labels.rows(block.layout, rows) | {
        "uses": np.diff(block.X.indptr)[rows],
        "error": error[rows],
        "missing": missing[rows],
        "unexpected_fields": pa.array([unexpected for unexpected, _ in surprises], name_lists),
        "missing_fields": pa.array([left_out for _, left_out in surprises], name_lists),
    }
    return _worst([pa.table(table)])


def _widened_H(large: _Large, occurrences: np.ndarray) -> sp.csr_array:
    """A round's H on the columns of the last round, which admits at least as many."""
    H, is_admitted = large.H, occurrences >= large.threshold
    indptr = H.indptr[np.append(0, np.cumsum(is_admitted))]
    return sp.csr_array((H.data, H.indices, indptr), (len(occurrences), H.shape[1]))


def _errors(block: Block, W: sp.csr_array, H: sp.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Each paragraph's error, and the part of it that is missing loading."""
    layout, row, height = block.layout, row_of_each(block.X), block.X.shape[0]
    rebuilt = product_at(W, H, row, block.X.indices)
    program_columns = Rows.of(layout.program_columns)
    expected = expected_squares(
        Rows.of(W), Rows.of(H), program_columns, layout.program_of_row, W.shape[1]
    )
    missing = (expected - np.bincount(row, rebuilt**2, height)).clip(0).round(4)
    return (missing + np.bincount(row, (1 - rebuilt) ** 2, height)).round(4), missing


def _largest(values: np.ndarray) -> np.ndarray:
    return np.argsort(-values, kind="stable")[:WORST]


def _surprises(
    block: Block, labels: Labels, W: sp.csr_array, H: sp.csr_array, row: int
) -> tuple[list[str], list[str]]:
    """The fields that a paragraph uses against expectation, and those that it leaves out."""
    layout = block.layout
    columns = _row_indices(layout.program_columns, layout.program_of_row[row])
    used = np.isin(columns, _row_indices(block.X, row))
    error = (used - product_at(W, H, np.full(len(columns), row), columns)).round(4)

    def most_surprising(size: np.ndarray) -> list[str]:
        order = np.lexsort([layout.name_rank[columns], -size])[:FIELDS_NAMED]
        chosen = columns[order[size[order] >= SURPRISE]]
        return labels.columns(layout.label[chosen])["field"].to_pylist()

    return most_surprising(error * used), most_surprising(-error * ~used)


def _row_indices(matrix: sp.csr_array, row: int) -> np.ndarray:
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]


def _worst(parts: list[pa.Table]) -> pa.Table:
    """The rows that rank among the worst by either measure."""
    table = pa.concat_tables(parts)
    table = table.drop_columns({"missing_rank", "error_rank"} & set(table.column_names))
    table = _ranked(_ranked(table, "missing"), "error")
    by_error = table["error_rank"].is_valid().to_numpy()
    return table.filter(by_error | table["missing_rank"].is_valid().to_numpy())


def _ranked(table: pa.Table, measure: str) -> pa.Table:
    order = [(measure, "descending"), ("program", "ascending"), ("paragraph", "ascending")]
    table = table.sort_by(order)
    rank = np.arange(1, len(table) + 1, dtype=np.int32)
    unranked = (rank > WORST) | (table[measure].to_numpy() <= LEAST_ERROR)
    return table.append_column(f"{measure}_rank", pa.array(rank, mask=unranked))
