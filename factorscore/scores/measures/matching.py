"""Matching two fits' factors one to one, for the largest total cosine."""

import numpy as np
import scipy.sparse as sp

from factorscore.kernels.factors import DENSE_FACTORS
from factorscore.kernels.rows import keep_cells, row_of_each

LEAST_COSINE = 0.1  # among many factors, a lesser one counts as 0
MATCHED_AT_ONCE = 1024  # factors, unless more are linked by their cosines
CLEAR_PASSES = 3
# The solver counts a cosine in so many steps. Many factors have many near ties, which slow it.
FINE_STEPS, COARSE_STEPS = 1e6, 1e4


def match_factors(cosines: sp.csr_array) -> np.ndarray:
    """Each row's cosine with its partner, or 0."""
    matched = np.zeros(cosines.shape[0])
    row, column = matching(cosines)
    if len(row):
        matched[row] = cosines[row, column]
    return matched


def matching(cosines: sp.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have a partner, and their partners' columns."""
    steps = FINE_STEPS
    if max(cosines.shape) > DENSE_FACTORS:
        steps = COARSE_STEPS
        cosines = keep_cells(cosines, cosines.data >= LEAST_COSINE)
    pairs = []
    for _ in range(CLEAR_PASSES):
        row, column = _clear_pairs(cosines)
        pairs.append((row, column))
        cosines = _without(cosines, row, column)
    if cosines.nnz:
        pairs += [_match_rows(cosines, rows, steps) for rows in _batches(cosines)]
    row, column = map(np.concatenate, zip(*pairs, strict=True))
    return row, column


def _clear_pairs(cosines: sp.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Pairs worth more than the next best of their row and of their column together.

    Every best matching has them, and they are most pairs.
    """
    row, column = row_of_each(cosines), cosines.indices
    rivals = _best_other(cosines.data, row) + _best_other(cosines.data, column)
    is_clear = cosines.data > rivals
    return row[is_clear], column[is_clear]


def _best_other(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """For each value, the largest of the others in its group, or 0."""
    best, second = np.zeros((2, group.max(initial=0) + 1), values.dtype)
    np.maximum.at(best, group, values)
    is_best = values == best[group]
    np.maximum.at(second, group[~is_best], values[~is_best])
    is_tied = np.bincount(group[is_best], minlength=len(best)) > 1
    second[is_tied] = best[is_tied]
    return np.where(is_best, second[group], best[group])


def _without(cosines: sp.csr_array, row: np.ndarray, column: np.ndarray) -> sp.csr_array:
    free_row, free_column = np.ones(cosines.shape[0], bool), np.ones(cosines.shape[1], bool)
    free_row[row] = free_column[column] = False
    return keep_cells(cosines, free_row[row_of_each(cosines)] & free_column[cosines.indices])


def _batches(cosines: sp.csr_array) -> list[np.ndarray]:
    """Groups of rows, no two of which want one column. A matching takes more than linear time."""
    graph = sp.block_array([[None, cosines], [sp.csr_array(cosines.shape[::-1]), None]])
    component = sp.csgraph.connected_components(graph, directed=False)[1][: cosines.shape[0]]
    rows = np.flatnonzero(np.diff(cosines.indptr))
    order = rows[np.argsort(component[rows], kind="stable")]
    _, starts = np.unique(component[order], return_index=True)
    _, firsts = np.unique(starts // MATCHED_AT_ONCE, return_index=True)
    return np.split(order, starts[firsts[1:]])


def _match_rows(
    cosines: sp.csr_array, rows: np.ndarray, steps: float
) -> tuple[np.ndarray, np.ndarray]:
    part = cosines[rows]
    columns, place = np.unique(part.indices, return_inverse=True)
    # Whole numbers, so that rounding cannot make the solver's bidding go round for ever.
    costs = np.rint((2 - part.data.astype(float)) * steps)
    real = sp.csr_array((costs, place.astype(np.int32), part.indptr), (len(rows), len(columns)))
    alone = 2 * steps * sp.eye_array(len(rows), format="csr")  # any row may stay unmatched
    choices = sp.hstack([real, alone], format="csr")
    row, column = sp.csgraph.min_weight_full_bipartite_matching(choices)
    is_real = column < len(columns)
    return rows[row[is_real]], columns[column[is_real]]
