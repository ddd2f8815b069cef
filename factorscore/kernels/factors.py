"""Loops over finished factors."""

import numpy as np

from factorscore.kernels.jit import kernel
from factorscore.kernels.rows import Rows


@kernel
def cross_gram(A: Rows, B: Rows, A_width: int, B_width: int) -> np.ndarray:
    """AᵀB, dense."""
    C = np.zeros((A_width, B_width))
    for r in range(len(A.starts) - 1):
        for p in range(A.starts[r], A.starts[r + 1]):
            t, a = A.at[p], np.float64(A.value[p])
            for q in range(B.starts[r], B.starts[r + 1]):
                C[t, B.at[q]] += a * B.value[q]
    return C


@kernel
def top_rows(A: Rows, order: np.ndarray, peaks: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """For each column, the rows of its largest magnitudes, and those as whole hundred-thousandths of its peak.

    Ties go to the row that comes first in `order`. Unused places have row -1.
    """
    rows, grades = np.full((len(peaks), most), -1, np.int32), np.full((len(peaks), most), -1, np.int32)
    for r in order:
        for p in range(A.starts[r], A.starts[r + 1]):
            t, place = A.at[p], most - 1
            grade = np.int32(np.rint(abs(np.float64(A.value[p])) / peaks[t] * 1e5))
            if grade > grades[t, place]:
                while place > 0 and grade > grades[t, place - 1]:
                    rows[t, place], grades[t, place] = rows[t, place - 1], grades[t, place - 1]
                    place -= 1
                rows[t, place], grades[t, place] = r, grade
    return rows, grades
