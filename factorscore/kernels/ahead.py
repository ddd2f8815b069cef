"""The first run's second core. numba compiles one kernel at a time in each process.

So while a run compiles its first kernels, another process compiles those that it needs later,
and leaves them in the cache. The run never waits for it: what it does not find, it compiles.
"""

import atexit
import os
import subprocess
import sys
from contextlib import suppress
from functools import cache

import numpy as np
import scipy.sparse as sp

from factorscore.kernels import assignment, factors, growth, hashing, sparse_nmf, votes
from factorscore.kernels.cache import cache_folder, has_kernels_of
from factorscore.kernels.rows import Rows, product_at, values_at


@cache
def compile_ahead() -> None:
    """Start that process, unless the cache has the last of its kernels or cannot be written."""
    folder = cache_folder()
    if folder is None or not os.access(folder, os.W_OK) or has_kernels_of(votes.__name__):
        return
    with suppress(OSError):
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        atexit.register(child.kill)


def call_later_kernels() -> None:
    """With the types that a run gives them, and in the order in which it needs them."""
    matrix = sp.csr_array(np.ones((1, 1), np.float32))
    A, single, double = Rows.of(matrix), np.ones(1, np.float32), np.ones(1)
    index, long_index = np.zeros(1, np.int32), np.zeros(1, np.int64)
    product_at(matrix, matrix, index, index)
    growth.unexplained_uses(A, double, single, single, index)
    sparse_nmf.largest_loadings(A, single, 1)
    sparse_nmf.times(A, A, 1)
    growth.power_sums(A, single, single, 1)
    growth.likeness_to_stronger([A], double, double)
    factors.column_sizes(A, 1, np.ones(1, bool))
    factors.expected_squares(A, A, A, index, 1)
    factors.cross_gram(A, A, 1, 1)
    factors.reaches(A, double)
    values_at(matrix, index, index)
    hashing.find_hashes(long_index, long_index)
    factors.top_rows(A, long_index, double, 1)
    factors.leading_factors(A, A, index, index)
    assignment.heaviest_matching(A, 1)
    votes.neighbour_votes(A, index, A, A, 1)


if __name__ == "__main__":
    call_later_kernels()
