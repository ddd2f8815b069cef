"""Which rows of a residual R would make the best new factors."""

import numpy as np

from factorscore.kernels.jit import kernel
from factorscore.kernels.rows import Rows

MOST_ROWS = 128  # of each column that `alignments` looks at, which keeps its time linear
MOST_OVERLAP = 0.3  # of a seed's weight, on the columns of better seeds


@kernel
def alignments(R: Rows, RT: Rows, rows: np.ndarray, out: np.ndarray, sums: np.ndarray) -> None:
    """How alike the columns of each of these rows are: 1 if all are parallel.

    For a row v it is ‖Σ v[c] column c‖ over Σ v[c] ‖column c‖. `sums` is zero for each row of R.
    """
    for i in range(len(rows)):
        cells, apart, together = range(R.indptr[rows[i]], R.indptr[rows[i] + 1]), 0.0, 0.0
        for e in cells:
            first, squares = RT.indptr[R.indices[e]], 0.0
            for p in range(first, min(RT.indptr[R.indices[e] + 1], first + MOST_ROWS)):
                sums[RT.indices[p]] += R.data[e] * RT.data[p]
                squares += RT.data[p] ** 2
            apart += R.data[e] * np.sqrt(squares)
        for e in cells:
            first = RT.indptr[R.indices[e]]
            for p in range(first, min(RT.indptr[R.indices[e] + 1], first + MOST_ROWS)):
                together += sums[RT.indices[p]] ** 2
                sums[RT.indices[p]] = 0
        out[i] = np.sqrt(together) / apart


@kernel
def keep_apart(R: Rows, rows: np.ndarray, weight: np.ndarray, out: np.ndarray) -> None:
    """Mark each of these rows that lies mostly on other columns than those marked before it."""
    is_covered = np.zeros(len(weight), np.bool_)
    for i in range(len(rows)):
        cells, total, covered = range(R.indptr[rows[i]], R.indptr[rows[i] + 1]), 0.0, 0.0
        for e in cells:
            total += weight[R.indices[e]]
            covered += weight[R.indices[e]] * is_covered[R.indices[e]]
        out[i] = covered < MOST_OVERLAP * total
        for e in cells:
            is_covered[R.indices[e]] |= out[i]
