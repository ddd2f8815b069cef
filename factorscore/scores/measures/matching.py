"""Matching two fits' factors one to one, for the largest total cosine."""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components, min_weight_full_bipartite_matching

from factorscore.kernels.factors import DENSE_FACTORS
from factorscore.kernels.rows import keep_cells

LEAST_COSINE = 0.1  # among many factors, a lesser one counts as 0
MATCHED_AT_ONCE = 1024  # factors, unless more are linked by their cosines


def match_factors(cosines: sp.csr_array) -> np.ndarray:
    """Each row's cosine with its partner, or 0."""
    matched = np.zeros(cosines.shape[0])
    row, column = matching(cosines)
    if len(row):
        matched[row] = cosines[row, column]
    return matched


def matching(cosines: sp.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have a partner, and their partners' columns."""
    if max(cosines.shape) <= DENSE_FACTORS:
        from scipy.optimize import linear_sum_assignment

        return linear_sum_assignment(cosines.toarray(), maximize=True)
    cosines = keep_cells(cosines, cosines.data >= LEAST_COSINE)
    pairs = [_match_rows(cosines, rows) for rows in _batches(cosines)]
    row, column = map(np.concatenate, zip(*pairs, strict=True))
    return row, column


def _batches(cosines: sp.csr_array) -> list[np.ndarray]:
    """Groups of rows, no two of which want one column. A matching takes more than linear time."""
    graph = sp.block_array([[None, cosines], [sp.csr_array(cosines.shape[::-1]), None]])
    component = connected_components(graph, directed=False)[1][: cosines.shape[0]]
    order = np.argsort(component, kind="stable")
    _, starts = np.unique(component[order], return_index=True)
    _, firsts = np.unique(starts // MATCHED_AT_ONCE, return_index=True)
    return np.split(order, starts[firsts[1:]])


def _match_rows(cosines: sp.csr_array, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    part = cosines[rows]
    columns, place = np.unique(part.indices, return_inverse=True)
    # Whole numbers, so that rounding cannot make the solver's bidding go round for ever.
    costs = np.rint((2 - part.data.astype(float)) * 1e4)
    real = sp.csr_array((costs, place.astype(np.int32), part.indptr), (len(rows), len(columns)))
    alone = 2e4 * sp.eye_array(len(rows), format="csr")  # any row may stay unmatched
    row, column = min_weight_full_bipartite_matching(sp.hstack([real, alone], format="csr"))
    is_real = column < len(columns)
    return rows[row[is_real]], columns[column[is_real]]
