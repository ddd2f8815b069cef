"""Leaving out a residual's faintest entries until a fit's last iterations.

A use that earlier rounds nearly explain stays in the residual as a tiny value. Such entries can be
most of a later round, and yet hold almost none of its sum of squares.
"""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from factorscore.kernels.rows import Rows, keep_cells
from factorscore.models.linalg.problem import Problem

FAINT_SQUARES = 1e-3  # the share of a block's sum of squares that may be left out
LEAST_SAVING = 0.2  # of the entries
_MANTISSA = 22  # without these bits, a positive float32 numbers its half octave


def thinned(problem: Problem) -> Problem:
    """It keeps the whole problem too, for the last iterations."""
    X, XT = problem.X.matrix(problem.XT.height), problem.XT.matrix(problem.X.height)
    if not (cut := _faint_below(X.data)):
        return problem
    thin_X, thin_XT = (Rows.of(keep_cells(A, A.data >= cut)) for A in (X, XT))
    return replace(problem, X=thin_X, XT=thin_XT, whole=problem)


def without_faint(X: sp.csr_array) -> sp.csr_array:
    """For a fit that never needs those entries. Its problem is then quicker to make."""
    return keep_cells(X, X.data >= _faint_below(X.data))


def _faint_below(values: np.ndarray) -> np.float32:
    """Zero, if too few are faint."""
    size = values.view(np.int32) >> _MANTISSA
    squares = np.cumsum(np.bincount(size, np.square(values), minlength=1))
    least = np.searchsorted(squares, FAINT_SQUARES * squares[-1]) << _MANTISSA
    cut = np.int32(least).view(np.float32)
    return cut if np.count_nonzero(values < cut) > LEAST_SAVING * len(values) else np.float32(0)
