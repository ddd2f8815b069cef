"""Some rows and columns of a sparse matrix, in one pass. Only runs on several blocks need it."""

import numpy as np

from factorscore.kernels.jit import kernel
from factorscore.kernels.rows import Rows


def submatrix(
    X: Rows, width: int, rows: np.ndarray, columns: np.ndarray, numbers: np.ndarray
) -> Rows:
    """These rows and columns of X, which is so wide. The columns take these new numbers."""
    table = np.zeros(width, np.uint32)  # the system clears only the pages that are touched
    table[columns] = numbers + 1
    return Rows(*_submatrix(X, rows.astype(np.uint32), table))


@kernel
def _submatrix(
    X: Rows, rows: np.ndarray, table: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    room = 1
    for r in rows:
        room += X.indptr[r + 1] - X.indptr[r]
    indptr = np.zeros(len(rows) + 1, np.uint32)
    indices, data = np.empty(room, np.uint32), np.empty(room, np.float32)
    size = np.uint64(0)
    for place in range(len(rows)):
        r = rows[place]
        for e in range(X.indptr[r], X.indptr[r + 1]):
            number = table[X.indices[e]]
            indices[size], data[size] = number - 1, X.data[e]  # either way, to spare a branch
            size += np.uint64(number > 0)
        indptr[place + 1] = size
    return indptr, indices[:size], data[:size]
