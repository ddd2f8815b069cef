"""Loops over finished factors."""

import math
from typing import NamedTuple

import numpy as np

from factorscore.kernels.jit import loop
from factorscore.kernels.rows import Rows, find_in_row

DENSE_FACTORS = 2048  # the most for which a k × k matrix is held dense


class _GramRoom(NamedTuple):
    """For the Gram matrix of just those factors that one program uses."""

    slot: np.ndarray  # each factor's place among them, or -1
    factor: np.ndarray  # in each place
    places: np.ndarray  # of one column's loadings
    values: np.ndarray
    G: np.ndarray  # row after row


def column_sizes(A: Rows, width: int, flagged: np.ndarray) -> np.ndarray:
    """Each column's peak, sum of squares, sum of magnitudes, and that sum in flagged rows."""
    sizes = np.zeros((4, width))
    _add_sizes(A, flagged, sizes=sizes)
    return sizes


def reaches(A: Rows, floor: np.ndarray) -> np.ndarray:
    """Which stored cells are not zero, and in magnitude reach their column's floor."""
    out = np.empty(len(A.data), bool)
    _mark_reaching(A, floor.astype(np.float64, copy=False), out=out)
    return out


def cross_gram(A: Rows, B: Rows, A_width: int, B_width: int) -> np.ndarray:
    """AᵀB, dense."""
    C = np.zeros((A_width, B_width))
    _add_products(A, B, C=C)
    return C


def top_rows(
    A: Rows, order: np.ndarray, peaks: np.ndarray, most: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each column, the rows of its largest magnitudes, and those in 1e-5 of its peak.

    Ties go to the row that comes first in `order`. One that rounds to zero has no place, and
    unused places have row -1.
    """
    rows, grades = np.full((len(peaks), most), -1, np.int32), np.zeros((len(peaks), most), np.int32)
    _insert_tops(A, order, peaks, rows=rows, grades=grades)
    return rows, grades


def leading_factors(W: Rows, H: Rows, row: np.ndarray, column: np.ndarray) -> np.ndarray:
    """The factor that adds most to each of these cells of W Hᵀ, or -1 if none adds anything."""
    out = np.full(len(row), -1, np.int32)
    _find_leading(W, H, row, column, out=out)
    return out


def expected_squares(
    W: Rows, H: Rows, program_columns: Rows, program_of_row: np.ndarray, k: int
) -> np.ndarray:
    """The sum of squares of each row of W Hᵀ over its program's columns, by their Gram matrix."""
    longest = int(np.diff(W.indptr).max(initial=0))
    most = min(k, DENSE_FACTORS + longest)
    room = _GramRoom(
        slot=np.full(k, -1, np.int64),
        factor=np.empty(most, np.uint32),
        places=np.empty(most + 1, np.int64),
        values=np.empty(most + 1),
        G=np.zeros(most * most),
    )
    out = np.zeros(len(program_of_row))
    _expect_squares(W, H, program_columns, program_of_row, room=room, out=out)
    return out


@loop
def _add_sizes(A: Rows, flagged: np.ndarray, sizes: np.ndarray) -> None:
    for r in range(len(A.indptr) - 1):
        for p in range(A.indptr[r], A.indptr[r + 1]):
            t, size = A.indices[p], math.fabs(np.float64(A.data[p]))
            sizes[0, t] = size if size > sizes[0, t] else sizes[0, t]
            sizes[1, t] += size * size
            sizes[2, t] += size
            sizes[3, t] += size * flagged[r]


@loop
def _mark_reaching(A: Rows, floor: np.ndarray, out: np.ndarray) -> None:
    for p in range(len(out)):
        out[p] = (abs(A.data[p]) >= floor[A.indices[p]]) & (A.data[p] != 0)


@loop
def _add_products(A: Rows, B: Rows, C: np.ndarray) -> None:
    for r in range(len(A.indptr) - 1):
        for p in range(A.indptr[r], A.indptr[r + 1]):
            t, a = A.indices[p], np.float64(A.data[p])
            for q in range(B.indptr[r], B.indptr[r + 1]):
                C[t, B.indices[q]] += a * B.data[q]


@loop
def _insert_tops(
    A: Rows, order: np.ndarray, peaks: np.ndarray, rows: np.ndarray, grades: np.ndarray
) -> None:
    for r in order:
        for p in range(A.indptr[r], A.indptr[r + 1]):
            t, place = A.indices[p], rows.shape[1] - 1
            grade = np.int32(np.rint(math.fabs(np.float64(A.data[p])) / peaks[t] * 1e5))
            if grade > grades[t, place]:
                while place > 0 and grade > grades[t, place - 1]:
                    rows[t, place], grades[t, place] = rows[t, place - 1], grades[t, place - 1]
                    place -= 1
                rows[t, place], grades[t, place] = r, grade


@loop
def _find_leading(W: Rows, H: Rows, row: np.ndarray, column: np.ndarray, out: np.ndarray) -> None:
    for e in range(len(row)):
        most, first, stop = 0.0, H.indptr[column[e]], H.indptr[column[e] + 1]
        for p in range(W.indptr[row[e]], W.indptr[row[e] + 1]):
            part = W.data[p] * find_in_row(H, first, stop, W.indices[p])
            if part > most:
                most, out[e] = part, W.indices[p]


@loop
def _expect_squares(
    W: Rows,
    H: Rows,
    program_columns: Rows,
    program_of_row: np.ndarray,
    room: _GramRoom,
    out: np.ndarray,
) -> None:
    slot, factor, places, values, G = room
    first = 0
    while first < len(out):
        program, stop, used = program_of_row[first], first, 0
        while stop < len(out) and program_of_row[stop] == program and used < DENSE_FACTORS:
            for p in range(W.indptr[stop], W.indptr[stop + 1]):
                if slot[W.indices[p]] < 0:
                    slot[W.indices[p]], factor[used] = used, W.indices[p]
                    used += 1
            stop += 1
        for i in range(used * used):
            G[i] = 0
        for e in range(program_columns.indptr[program], program_columns.indptr[program + 1]):
            c = program_columns.indices[e]
            low, high, n = H.indptr[c], H.indptr[c + 1], 0
            if high - low > 16 * used:  # a class may load on factors of a thousand other programs
                for s in range(used):
                    places[n], values[n] = s, find_in_row(H, low, high, factor[s])
                    n += values[n] != 0
            else:
                for p in range(low, high):
                    places[n], values[n] = slot[H.indices[p]], H.data[p]
                    n += places[n] >= 0
            for i in range(n):
                for j in range(n):
                    G[np.uint64(places[i] * used + places[j])] += values[i] * values[j]
        for r in range(first, stop):
            total = 0.0
            for p in range(W.indptr[r], W.indptr[r + 1]):
                start = slot[W.indices[p]] * used
                for q in range(W.indptr[r], W.indptr[r + 1]):
                    total += G[np.uint64(start + slot[W.indices[q]])] * W.data[p] * W.data[q]
            out[r] = total
        for s in range(used):
            slot[factor[s]] = -1
        first = stop
