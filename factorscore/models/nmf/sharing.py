"""The rows of H for the columns that several blocks have.

Each such column has an owner among its blocks. The others send it their part of Xᵀ W, it updates
the column's row of H, and they get a copy.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from factorscore.kernels.rows import Rows
from factorscore.models.linalg.problem import Problem
from factorscore.runtime.pools import Pool


class Loadings(NamedTuple):
    W: Rows
    H: Rows  # of the block's private columns
    shared_H: Rows  # of its shared ones

    @property
    def block_H(self) -> Rows:
        return self.shared_H.above(self.H)


def own_shared(problem: Problem) -> np.ndarray:
    """The places of the shared columns that the block owns."""
    return np.flatnonzero(problem.owned[: problem.shared])


def own_scale(problem: Problem) -> np.ndarray:
    return problem.columns.scale[own_shared(problem)]


def to_owners(problem: Problem, XtW: sp.csr_array) -> Pool:
    """From a row for each of the block's shared columns, the totals for those that it owns."""
    return Pool(problem.shared_ids, XtW, wanted=problem.shared_ids[own_shared(problem)])


def from_owners(problem: Problem, H: sp.csr_array) -> Pool:
    """From a row for each shared column that the block owns, one for each that it has."""
    return Pool(problem.shared_ids[own_shared(problem)], H, wanted=problem.shared_ids)


def own_rows(problem: Problem, shared_H: Rows, k: int) -> Rows:
    return Rows.of(shared_H.matrix(k)[own_shared(problem)])


def identity(size: int) -> Rows:
    """With this for X, and Xᵀ W for W, the kernel that updates private rows updates shared ones."""
    places = np.arange(size + 1, dtype=np.uint32)
    return Rows(places, places[:size], np.ones(size, np.float32))


def no_loadings(height: int) -> Rows:
    return Rows(np.zeros(height + 1, np.uint32), np.zeros(0, np.uint32), np.zeros(0, np.float32))
