"""Matching two fits' factors one to one, for the largest total cosine."""

import numpy as np
import scipy.sparse as sp

from factorscore.kernels.assignment import heaviest_matching
from factorscore.kernels.factors import DENSE_FACTORS
from factorscore.kernels.rows import Rows, keep_cells

LEAST_COSINE = 0.1  # among many factors, a lesser one counts as 0


def match_factors(cosines: sp.csr_array) -> np.ndarray:
    """Each row's cosine with its partner, or 0."""
    matched = np.zeros(cosines.shape[0])
    row, column = matching(cosines)
    if len(row):
        matched[row] = cosines[row, column]
    return matched


def matching(cosines: sp.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have a partner, and their partners' columns."""
    if max(cosines.shape) > DENSE_FACTORS:
        cosines = keep_cells(cosines, cosines.data >= LEAST_COSINE)
    return heaviest_matching(Rows.of(cosines), cosines.shape[1])
