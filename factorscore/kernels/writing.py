"""Writing a sparse matrix row by row, when its size is not known beforehand."""

import numpy as np

from factorscore.kernels.jit import helper
from factorscore.kernels.rows import Rows


@helper
def empty_rows(height: int, room: int) -> Rows:
    """A matrix that is to be written row by row."""
    indptr = np.zeros(height + 1, np.uint32)
    return Rows(indptr, np.empty(room, np.uint32), np.empty(room, np.float32))


@helper
def with_room(out: Rows, r: int, more: int) -> Rows:
    """The rows before r, with room for so many more cells."""
    size = np.int64(out.indptr[r])
    if size + more <= len(out.indices):
        return out
    indices, data = np.empty(2 * size + more, np.uint32), np.empty(2 * size + more, np.float32)
    for p in range(size):
        indices[p], data[p] = out.indices[p], out.data[p]
    return Rows(out.indptr, indices, data)


@helper
def trimmed(out: Rows) -> Rows:
    """Without the room that was not needed."""
    size = out.indptr[-1]
    return Rows(out.indptr, out.indices[:size].copy(), out.data[:size].copy())
