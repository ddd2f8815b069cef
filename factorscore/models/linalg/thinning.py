"""Leaving out a residual's faintest entries until a fit's last iterations.

A use that earlier rounds nearly explain stays in the residual as a tiny value. Such entries can be
most of a later round, and yet hold almost none of its sum of squares.
"""

from dataclasses import replace

import numpy as np

from factorscore.kernels.rows import Rows, keep_cells
from factorscore.models.linalg.problem import Problem

FAINT_SQUARES = 1e-3  # the share of a block's sum of squares that may be left out
LEAST_SAVING = 0.2  # of the entries
_MANTISSA = 22  # without these bits, a positive float32 numbers its half octave


def thinned(problem: Problem, *, keep_whole: bool) -> Problem:
    X, XT = problem.X, problem.XT
    size = X.data.view(np.int32) >> _MANTISSA
    squares = np.cumsum(np.bincount(size, np.square(X.data), minlength=1))
    least = np.searchsorted(squares, FAINT_SQUARES * squares[-1]) << _MANTISSA
    cut = np.int32(least).view(np.float32)
    if np.count_nonzero(X.data < cut) <= LEAST_SAVING * len(X.data):
        return problem
    whole = problem if keep_whole else None
    return replace(problem, X=_from(cut, X, XT.height), XT=_from(cut, XT, X.height), whole=whole)


def _from(cut: np.float32, X: Rows, width: int) -> Rows:
    return Rows.of(keep_cells(X.matrix(width), X.data >= cut))
