"""X F for a sparse X, where F is dense or sparse."""

import numpy as np

from factorscore.kernels.jit import inlined, kernel
from factorscore.kernels.lanes import NARROW, WIDE, Lanes, add_scaled, after, store, zeros
from factorscore.kernels.rows import Rows
from factorscore.kernels.scratch import empty_dense, scratch_dense
from factorscore.kernels.writing import empty_rows, trimmed, with_room

# Costs, in terms of a sparse product, each of which takes about a nanosecond.
SPARSE_ENTRY = 5  # to find an entry's row of F, and to guess its length wrong
DENSE_CELL = 0.1
HALF = WIDE // 2


def times_dense(X: Rows, Q: np.ndarray) -> np.ndarray:
    """X Q."""
    product = empty_dense(X.height, Q.shape[1])
    multiply(X, Q, Q, 0.0, out=product)
    return product


def power_pass(X: Rows, XT: Rows, Q: np.ndarray, given: np.ndarray, shift: float) -> np.ndarray:
    """X Xᵀ Q − shift · Q.

    The first rows of Xᵀ Q are given: those of the columns that other blocks have a part of.
    """
    Z, Y = scratch_dense(XT.height, Q.shape[1]), empty_dense(*Q.shape)
    Z[: len(given)] = given
    multiply(XT.section(len(given), XT.height), Q, Q, 0.0, out=Z[len(given) :])
    multiply(X, Z, Q, shift, out=Y)
    return Y


def dense_if_faster(XT: Rows, F: Rows, k: int) -> np.ndarray:
    """F with its width padded to a multiple of WIDE. It has no rows if X F is faster without it."""
    width, entries = -(-k // WIDE) * WIDE, len(XT.indices)
    terms = np.diff(F.indptr).astype(np.int64) @ np.diff(XT.indptr).astype(np.int64)
    if DENSE_CELL * width * (entries + 2 * F.height) >= terms + SPARSE_ENTRY * entries:
        return np.empty((0, width), np.float32)
    return F.matrix(width).toarray(out=scratch_dense(F.height, width))


@kernel
def multiply(X: Rows, Q: np.ndarray, B: np.ndarray, shift: float, out: np.ndarray) -> None:
    """Write X Q − shift · B."""
    width = Q.shape[1]
    for r in range(len(X.indptr) - 1):
        s = 0
        while s + WIDE <= width:
            _multiply_part(X, Q, B, shift, out, r, s, zeros(WIDE))
            s += WIDE
        if s + HALF <= width:
            _multiply_part(X, Q, B, shift, out, r, s, zeros(HALF))
            s += HALF
        if s + NARROW <= width:
            _multiply_part(X, Q, B, shift, out, r, s, zeros(NARROW))
            s += NARROW
        while s < width:
            _multiply_part(X, Q, B, shift, out, r, s, zeros(1))
            s += 1


@inlined
def _multiply_part(
    X: Rows,
    Q: np.ndarray,
    B: np.ndarray,
    shift: float,
    out: np.ndarray,
    r: int,
    s: int,
    zero: Lanes,
) -> None:
    place = r * Q.shape[1] + s
    total = add_scaled(B, place, -shift, zero) if shift else zero
    store(out, place, add_dense_rows(X, X.indptr[r], X.indptr[r + 1], Q, s, total))


@inlined
def add_dense_rows(
    X: Rows, first: int | np.uint64, stop: int, Q: np.ndarray, s: int, total: Lanes
) -> Lanes:
    """Add the rows of Q that these cells of X pick, from column s on."""
    e = np.uint64(first)
    while e < stop:
        total = add_scaled(Q, np.int64(X.indices[e]) * Q.shape[1] + s, X.data[e], total)
        e = after(e)
    return total


@inlined
def add_sparse_rows(X: Rows, r: int, F: Rows, total: np.ndarray) -> None:
    """Add row r of X F."""
    for e in range(X.indptr[r], X.indptr[r + 1]):
        c, x = X.indices[e], X.data[e]
        p, stop = np.uint64(F.indptr[c]), F.indptr[c + 1]
        while p < stop:
            total[F.indices[p]] += x * F.data[p]
            p = after(p)


@kernel
def times_sparse(X: Rows, F: Rows, k: int) -> Rows:
    """X F."""
    height = len(X.indptr) - 1
    out, g = empty_rows(height, len(X.indices) + k), np.zeros(k, np.float32)
    r, size = 0, 0
    while r < height:
        out = with_room(out, r, k)
        while r < height and size + k <= len(out.indices):
            add_sparse_rows(X, r, F, g)
            for t in range(k):
                out.indices[size], out.data[size] = t, g[t]  # written either way, to spare a branch
                size += g[t] != 0
                g[t] = 0
            r += 1
            out.indptr[r] = size
    return trimmed(out)
