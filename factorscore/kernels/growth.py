"""Loops that decide where factors grow, and which of them stay."""

from collections.abc import Sequence

import numpy as np

from factorscore.kernels.jit import loop
from factorscore.kernels.rows import Rows


def power_sums(A: Rows, scale: np.ndarray, count: np.ndarray, k: int) -> np.ndarray:
    """Each factor's sums of squares and of fourth powers. A row stands for `count` of them."""
    sums = np.zeros((2, k))
    _add_powers(A, scale, count, sums=sums)
    return sums


def likeness_to_stronger(
    parts: Sequence[Rows], squares: np.ndarray, strength: np.ndarray
) -> np.ndarray:
    """Each factor's largest squared cosine with a stronger one, or an earlier one as strong.

    `squares` is the diagonal of a Gram matrix. Each other cell is the largest of the parts'.
    """
    likeness = np.zeros(len(strength))
    for G in parts:
        _raise_likeness(G, squares, strength, likeness=likeness)
    return likeness


def unexplained_uses(
    X: Rows, rebuilt: np.ndarray, rows: np.ndarray, columns: np.ndarray, only: np.ndarray
) -> np.ndarray:
    """X less what is rebuilt, without the scales of its rows and columns.

    A row for which `only` names a column has zeros in its other columns.
    """
    left = np.empty_like(X.data)
    _subtract_rebuilt(X, rebuilt, rows, columns, only, left=left)
    return left


def count_votes(X: Rows, appeal: np.ndarray, voters: np.ndarray) -> np.ndarray:
    """Each row casts so many votes for the most appealing of its columns, if any appeals."""
    votes = np.zeros(len(appeal))
    _cast_votes(X, appeal, voters, votes=votes)
    return votes


def overlap_statistics(X: Rows, first: np.ndarray, stop: np.ndarray, width: int) -> np.ndarray:
    """For each run of rows, three figures on the number of columns that two of its rows share.

    They are its mean; its variance, over that which independent cells would give; and the run's
    most used column.
    """
    out, users, marked = np.zeros((len(first), 3)), np.zeros(width), np.zeros(width, np.uint8)
    _measure_overlaps(X, first, stop, users=users, marked=marked, out=out)
    return out


def renumbered(A: Rows, numbers: np.ndarray) -> Rows:
    """With a new number for each column. NumPy would first widen every index to 64 bits."""
    indices = np.empty_like(A.indices)
    if len(indices):  # which spares a run on one block the compiling
        _renumber(A.indices, numbers.view(np.uint32), out=indices)
    return A._replace(indices=indices)


@loop
def _renumber(indices: np.ndarray, numbers: np.ndarray, out: np.ndarray) -> None:
    for p in range(len(indices)):
        out[p] = numbers[indices[p]]


@loop
def mark_columns(A: Rows, is_marked: np.ndarray) -> None:
    """Those in which A has a cell."""
    for t in A.indices:
        is_marked[t] = True


@loop
def _add_powers(A: Rows, scale: np.ndarray, count: np.ndarray, sums: np.ndarray) -> None:
    for r in range(len(A.indptr) - 1):
        for p in range(A.indptr[r], A.indptr[r + 1]):
            square = (np.float64(A.data[p]) / scale[r]) ** 2
            sums[0, A.indices[p]] += count[r] * square
            sums[1, A.indices[p]] += count[r] * square * square


@loop
def _raise_likeness(
    G: Rows, diagonal: np.ndarray, strength: np.ndarray, likeness: np.ndarray
) -> None:
    for t in range(len(strength)):
        for p in range(G.indptr[t], G.indptr[t + 1]):
            s = G.indices[p]
            is_stronger = strength[s] > strength[t] or (strength[s] == strength[t] and s < t)
            if is_stronger and diagonal[s] * diagonal[t] > 0:
                square = G.data[p] ** 2 / (diagonal[s] * diagonal[t])
                if square > likeness[t]:
                    likeness[t] = square


@loop
def _subtract_rebuilt(
    X: Rows,
    rebuilt: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    only: np.ndarray,
    left: np.ndarray,
) -> None:
    for r in range(len(rows)):
        for e in range(X.indptr[r], X.indptr[r + 1]):
            c = X.indices[e]
            value = (X.data[e] - np.float32(rebuilt[e])) / (rows[r] * columns[c])
            left[e] = value if only[r] < 0 or only[r] == c else 0


@loop
def _cast_votes(X: Rows, appeal: np.ndarray, voters: np.ndarray, votes: np.ndarray) -> None:
    for r in range(len(voters)):
        best, choice = 0.0, -1
        for e in range(X.indptr[r], X.indptr[r + 1]):
            if appeal[X.indices[e]] > best:
                best, choice = appeal[X.indices[e]], X.indices[e]
        if choice >= 0:
            votes[choice] += voters[r]


@loop
def _measure_overlaps(
    X: Rows,
    first: np.ndarray,
    stop: np.ndarray,
    users: np.ndarray,
    marked: np.ndarray,
    out: np.ndarray,
) -> None:
    for run in range(len(first)):
        # Sums over pairs of rows. A pair's expected overlap is in proportion to its two lengths.
        pairs = overlaps = squares = lengths = length_squares = products = 0.0
        for r in range(first[run], stop[run]):
            for e in range(X.indptr[r], X.indptr[r + 1]):
                marked[X.indices[e]] = 1
                users[X.indices[e]] += 1
            for s in range(first[run], r):
                overlap = 0
                for e in range(X.indptr[s], X.indptr[s + 1]):
                    overlap += marked[X.indices[e]]
                length = np.float64(X.indptr[r + 1] - X.indptr[r]) * (X.indptr[s + 1] - X.indptr[s])
                pairs += length > 0
                overlaps += overlap
                squares += overlap * overlap
                lengths += length
                length_squares += length * length
                products += overlap * length
            for e in range(X.indptr[r], X.indptr[r + 1]):
                marked[X.indices[e]] = 0
        rows, chance, spread, most = (1 + np.sqrt(1 + 8 * pairs)) / 2, 0.0, 0.0, 0.0
        for e in range(X.indptr[first[run]], X.indptr[stop[run]]):
            share = users[X.indices[e]] / rows
            chance += share**2
            spread += (share * (1 - share)) ** 2
            if share > most:
                most, out[run, 2] = share, X.indices[e]
            users[X.indices[e]] = 0
        rate = overlaps / lengths
        misfit = squares - 2 * rate * products + rate**2 * length_squares
        out[run, 0], out[run, 1] = overlaps / pairs, misfit / (overlaps * spread / chance)
