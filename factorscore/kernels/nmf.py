"""Coordinate descent for X ≈ A Fᵀ with A ≥ 0, on sparse factors. W and H take turns as A."""

from typing import NamedTuple

import numpy as np

from factorscore.kernels.jit import helper, inlined, kernel
from factorscore.kernels.lanes import (
    NARROW,
    WIDE,
    Lanes,
    add_scaled,
    after,
    count_bits,
    greater,
    load,
    lowest_bit,
    store,
    zeros,
)
from factorscore.kernels.products import add_dense_rows, add_sparse_rows, dense_if_faster
from factorscore.kernels.rows import Rows
from factorscore.kernels.writing import empty_rows, with_room


class Step(NamedTuple):
    """A loading below its factor's floor times its row's scale becomes zero."""

    floor: np.ndarray
    scale: np.ndarray
    relaxation: float  # the step taken, over the exact one


class Fixed(NamedTuple):
    """F, which the sweep does not change."""

    sparse: Rows
    dense: np.ndarray  # with no rows, unless this form is the faster
    G: np.ndarray  # FᵀF


class _Factors(NamedTuple):
    """An item for each factor, padded to a multiple of WIDE."""

    minus_G: np.ndarray
    rate: np.ndarray  # a step, over the gradient
    floor: np.ndarray
    least_gradient: np.ndarray  # that would lift a loading from zero to the floor


class _Row(NamedTuple):
    """Room for the row that is being updated. It is all zero between rows."""

    a: np.ndarray  # its old loadings
    held: np.ndarray  # a bit for each of those
    xf: np.ndarray  # its row of X F
    gradient: np.ndarray  # of WIDE factors at a time


def update(X: Rows, XT: Rows, F: Rows, G: np.ndarray, A: Rows, step: Step) -> tuple[Rows, float]:
    """Sweep once over every row of A, given G = FᵀF. A has the last rows of X.

    Gives the new A, and ⟨A, X F⟩, from which the loss follows.
    """
    fixed = Fixed(F, dense_if_faster(XT, F, len(G)), G.astype(np.float64, copy=False))
    return sweep(X, XT, fixed, A, step)


@kernel
def sweep(X: Rows, XT: Rows, F: Fixed, A: Rows, step: Step) -> tuple[Rows, float]:
    k, height = len(F.G), len(A.indptr) - 1
    skipped = len(X.indptr) - 1 - height
    active = _rows_in_reach(XT, F.sparse, skipped + height)
    out = empty_rows(height, len(A.indices) + len(A.indices) // 4 + k + 1)
    factors = _prepare(F.G, step)
    room = np.zeros((3, len(factors.rate)), np.float32)
    row = _Row(room[0], np.zeros(len(factors.rate) // WIDE, np.int64), room[1], room[2])
    r, agreement = 0, 0.0
    while r < height:
        out = with_room(out, r, k + 1)
        while r < height and out.indptr[r] + k < len(out.indices):
            out.indptr[r + 1] = out.indptr[r]
            if active[skipped + r]:
                _multiply(X, F, skipped + r, row.xf)
                agreement += _descend(A, r, step.scale[r], factors, row, out)
            r += 1
    return Rows(out.indptr, out.indices[: out.indptr[r]], out.data[: out.indptr[r]]), agreement


@helper
def _prepare(G: np.ndarray, step: Step) -> _Factors:
    k = len(G)
    width = (k + WIDE - 1) // WIDE * WIDE
    room = np.zeros((k + 3) * width + NARROW, np.float32)
    first = -np.int64(room.ctypes.data) // 4 % NARROW  # so that each row starts a cache line
    parts = room[first : first + (k + 3) * width].reshape(k + 3, width)
    minus_G, rate, floor, least_gradient = parts, parts[k], parts[k + 1], parts[k + 2]
    for t in range(width):
        floor[t] = least_gradient[t] = np.inf
        if t < k and G[t, t] > 0:
            rate[t], floor[t] = step.relaxation / G[t, t], step.floor[t]
            least_gradient[t] = floor[t] / rate[t]
    for t in range(k):
        for s in range(k):
            minus_G[t, s] = -G[t, s]
    return _Factors(minus_G, rate, floor, least_gradient)


@inlined
def _multiply(X: Rows, F: Fixed, r: int, xf: np.ndarray) -> None:
    """Write row r of X F."""
    if len(F.dense):
        for s in range(0, len(xf), WIDE):
            store(xf, s, add_dense_rows(X, X.indptr[r], X.indptr[r + 1], F.dense, s, zeros(WIDE)))
    else:
        add_sparse_rows(X, r, F.sparse, xf)


@inlined
def _descend(A: Rows, r: int, scale: float, factors: _Factors, row: _Row, out: Rows) -> float:
    """Step the loadings of one row in turn, WIDE factors at a time. Gives ⟨a, x F⟩."""
    old, stop = np.uint64(A.indptr[r]), A.indptr[r + 1]
    _hold(A, old, stop, row)
    agreement = 0.0
    for s in range(0, len(row.a), WIDE):
        g, held = load(row.xf, s, WIDE), row.held[s // WIDE]
        if held or greater(g, zeros(WIDE)):
            # The loadings before factor s are new already, and the others are still the old ones.
            g = add_dense_rows(out, out.indptr[r], out.indptr[r + 1], factors.minus_G, s, g)
            g = add_dense_rows(A, old, stop, factors.minus_G, s, g)
            # A factor that only these steps would lift waits for the next sweep.
            rising = greater(g, add_scaled(factors.least_gradient, s, scale, zeros(WIDE)))
            agreement += _step_each(held | rising, s, g, scale, factors, row, out, r)
            old += np.uint64(count_bits(held))
            row.held[s // WIDE] = 0
            store(row.xf, s, zeros(WIDE))
    return agreement


@inlined
def _hold(A: Rows, p: np.uint64, stop: int, row: _Row) -> None:
    while p < stop:
        t = A.indices[p]
        row.a[t] = A.data[p]
        row.held[t // WIDE] |= 1 << t % WIDE
        p = after(p)


@inlined
def _step_each(
    waiting: int, s: int, g: Lanes, scale: float, factors: _Factors, row: _Row, out: Rows, r: int
) -> float:
    """Step factor s + i for each bit i. `g` is the negative gradient, from factor s on."""
    size, agreement = np.uint64(out.indptr[r + 1]), 0.0
    while waiting:
        lane = lowest_bit(waiting)
        waiting &= waiting - 1
        t = np.uint64(s + lane)
        store(row.gradient, 0, g)
        new = row.a[t] + factors.rate[t] * row.gradient[np.uint64(lane)]
        is_kept = new > factors.floor[t] * scale
        new = new if is_kept else np.float32(0)
        g = add_scaled(factors.minus_G, np.int64(t) * len(row.a) + s, new - row.a[t], g)
        out.indices[size], out.data[size] = t, new  # written either way, to spare a branch
        size += np.uint64(is_kept)
        agreement += new * row.xf[t]
        row.a[t] = 0
    out.indptr[r + 1] = size
    return agreement


@kernel
def gram_and_peaks(A: Rows, scale: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """AᵀA, and each factor's largest loading over its row's scale."""
    G, peaks = np.zeros((k, k)), np.zeros(k, np.float32)
    for r in range(len(A.indptr) - 1):
        p, stop, shrink = np.uint64(A.indptr[r]), A.indptr[r + 1], np.float32(1) / scale[r]
        while p < stop:
            t, a, q = A.indices[p], np.float64(A.data[p]), p
            peaks[t] = max(peaks[t], A.data[p] * shrink)
            while q < stop:
                G[t, A.indices[q]] += a * A.data[q]
                q = after(q)
            p = after(p)
    for t in range(k):
        for s in range(t + 1, k):
            if G[t, s]:  # most are zero, and a write down a column is slow
                G[s, t] = G[t, s]
    return G, peaks


@helper
def _rows_in_reach(XT: Rows, F: Rows, height: int) -> np.ndarray:
    """A row can load on a factor only if one of its columns does, which is often few rows."""
    work = 0
    for c in range(len(F.indptr) - 1):
        work += (F.indptr[c + 1] > F.indptr[c]) * np.int64(XT.indptr[c + 1] - XT.indptr[c])
    if 2 * work > len(XT.indices):
        return np.ones(height, np.bool_)
    active = np.zeros(height, np.bool_)
    for c in range(len(F.indptr) - 1):
        if F.indptr[c + 1] > F.indptr[c]:
            for e in range(XT.indptr[c], XT.indptr[c + 1]):
                active[XT.indices[e]] = True
    return active
