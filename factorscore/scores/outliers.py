"""The paragraphs that all rounds together explain worst.

A paragraph's error is Σ (use − Σ W H)² over its program's admitted columns. The part of it on cells that the
paragraph does not use is its missing loading.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from factorscore.corpus.blocks import Block, Labels, select_columns
from factorscore.kernels.factors import expected_squares
from factorscore.kernels.rows import Rows, product_at, row_of_each
from factorscore.models.fits import Factors, Fit
from factorscore.runtime.base import Runtime
from factorscore.runtime.graph import PerBlock, by_block, each, tree
from factorscore.scores.tops import Peaks

WORST = 20
FIELDS_NAMED = 10
FLOOR = 1e-2  # of a factor's largest loading: smaller ones cannot change who is an outlier
SURPRISE = 0.5  # a cell is unexpected, or missing, when the model is off by this much
LEAST_ERROR = 1e-2


def find_outliers(
    runtime: Runtime,
    ones: PerBlock[Block],
    labels: PerBlock[Labels],
    rounds: Sequence[tuple[int, Fit, Peaks]],
) -> pa.Table:
    """`rounds` gives each round's threshold, fit and peaks."""
    thresholds, fits, peaks = zip(*rounds, strict=True)
    factors = by_block(map(list, zip(*(fit.factors for fit in fits), strict=True)))
    found = each(_find_outliers, ones, labels, factors, thresholds, peaks)
    return runtime.fetch(tree(_worst, found, "find-outliers-merge"))


def _find_outliers(
    ones: Block,
    labels: Labels,
    fits: list[Factors],
    thresholds: tuple[int, ...],
    peaks: tuple[Peaks, ...],
) -> pa.Table:
    admitted = ones.layout.occurrences >= thresholds[-1]
    X, layout = select_columns(ones.X, admitted), ones.layout.select(admitted)
    parts = [
        _large(*of_round, layout.occurrences)
        for of_round in zip(fits, thresholds, peaks, strict=True)
    ]
    W, H = (sp.hstack(side, format="csr") for side in zip(*parts, strict=True))
    row = row_of_each(X)
    rebuilt = product_at(W, H, row, X.indices)
    expected = expected_squares(
        Rows.of(W), Rows.of(H), Rows.of(layout.program_columns), layout.program_of_row, W.shape[1]
    )
    missing = (expected - np.bincount(row, rebuilt**2, len(expected))).clip(0).round(4)
    error = (missing + np.bincount(row, (1 - rebuilt) ** 2, len(expected))).round(4)
    rows = np.union1d(*(np.argsort(-values, kind="stable")[:WORST] for values in (error, missing)))
    rows = rows[error[rows] > LEAST_ERROR]
    surprises = [_surprises(Block(X, layout), labels, W, H, r) for r in rows]
    table = labels.rows(layout, rows) | {
        "uses": np.diff(X.indptr)[rows],
        "error": error[rows],
        "missing": missing[rows],
    }
    for i, name in enumerate(("unexpected_fields", "missing_fields")):
        table[name] = pa.array([found[i] for found in surprises], pa.list_(pa.string()))
    return _worst([pa.table(table)])


def _large(
    factors: Factors, threshold: int, peaks: Peaks, occurrences: np.ndarray
) -> tuple[sp.csr_array, sp.csr_array]:
    """A round's large loadings, with H on the columns of the last round."""
    large = factors.above(FLOOR * peaks.W, FLOOR * peaks.H).predictive()
    W, H = large.W, large.H
    starts = H.indptr[np.append(0, np.cumsum(occurrences >= threshold))]
    return W, sp.csr_array((H.data, H.indices, starts), (len(occurrences), H.shape[1]))


def _surprises(
    block: Block, labels: Labels, W: sp.csr_array, H: sp.csr_array, row: int
) -> list[list[str]]:
    """The fields that a paragraph uses against expectation, and those that it leaves out."""
    layout, X = block.layout, block.X
    program = layout.program_of_row[row]
    columns = layout.program_columns.indices[
        layout.program_columns.indptr[program] : layout.program_columns.indptr[program + 1]
    ]
    used = np.isin(columns, X.indices[X.indptr[row] : X.indptr[row + 1]])
    off = (used - product_at(W, H, np.full(len(columns), row), columns)).round(4)
    found = []
    for size in (off * used, -off * ~used):
        order = np.lexsort([layout.name_rank[columns], -size])[:FIELDS_NAMED]
        found.append(
            labels.columns(layout.label[columns[order[size[order] >= SURPRISE]]])[
                "field"
            ].to_pylist()
        )
    return found


def _worst(parts: list[pa.Table]) -> pa.Table:
    table = pa.concat_tables(parts)
    for score in ("missing", "error"):
        table = table.drop_columns({f"{score}_rank"} & set(table.column_names))
        table = table.sort_by(
            [(score, "descending"), ("program", "ascending"), ("paragraph", "ascending")]
        )
        rank = np.arange(1, len(table) + 1, dtype=np.int32)
        table = table.append_column(
            f"{score}_rank",
            pa.array(rank, mask=(rank > WORST) | (table[score].to_numpy() <= LEAST_ERROR)),
        )
    return table.filter(
        np.logical_or(
            *(table[f"{score}_rank"].is_valid().to_numpy() for score in ("error", "missing"))
        )
    )
