"""Coordinate descent for X ≈ A Fᵀ with A ≥ 0, on sparse factors. W and H take turns as A."""

from typing import NamedTuple

import numpy as np

from factorscore.kernels.jit import helper, inlined, kernel
from factorscore.kernels.rows import Rows


class Step(NamedTuple):
    """A loading below its factor's floor times its row's scale becomes zero."""

    floor: np.ndarray
    scale: np.ndarray
    relaxation: float  # the step taken, over the exact one


class Row(NamedTuple):
    """One row of A while it is updated, with an item for each factor that it may load on."""

    a: np.ndarray  # its loadings
    g: np.ndarray  # their negative gradient
    rate: np.ndarray  # a step, over the gradient
    floor: np.ndarray
    least_gradient: np.ndarray  # that would lift a loading from zero to the floor


@inlined
def new_row(size: int) -> Row:
    parts = np.zeros((5, size), np.float32)
    return Row(parts[0], parts[1], parts[2], parts[3], parts[4])


@inlined
def descend(row: Row, G: np.ndarray, k: int, scale: float, out: Rows, r: int) -> float:
    """Step each of a row's first k loadings in turn, and move them to row r of `out`.

    Gives ⟨a, g⟩ after the steps.
    """
    a, g, rate, floor, least_gradient = row
    first = size = np.uint64(out.indptr[r])
    for t in range(np.uint64(k)):
        if (a[t] > 0) | (g[t] > least_gradient[t] * scale):
            new = a[t] + rate[t] * g[t]
            if new > floor[t] * scale and rate[t] > 0:
                out.indices[size], out.data[size] = t, new
                size += np.uint64(1)
            else:
                new = np.float32(0)
            _subtract(g, new - a[t], G, np.uint32(t), k)
            a[t] = 0
    out.indptr[r + 1] = size
    slack = 0.0
    for p in range(first, size):
        slack += out.data[p] * g[out.indices[p]]
    return slack


@kernel
def update(X: Rows, XT: Rows, F: Rows, G: np.ndarray, A: Rows, step: Step) -> tuple[Rows, float]:
    """Sweep once over every row of A, given G = FᵀF. A has the last rows of X.

    Gives the new A, and ⟨A, X F − A G⟩, from which the loss follows.
    """
    k, height = len(G), len(A.indptr) - 1
    skipped = len(X.indptr) - 1 - height
    active = _rows_in_reach(XT, F, skipped + height)[skipped:]
    out, row = empty_rows(height, len(A.indices) + len(A.indices) // 4 + k), new_row(k)
    for t in range(k):
        row.rate[t] = step.relaxation / G[t, t] if G[t, t] > 0 else 0
        row.floor[t] = step.floor[t]
        row.least_gradient[t] = step.floor[t] / row.rate[t] if G[t, t] > 0 else np.inf
    r, slack = 0, 0.0
    while r < height:
        out = with_room(out, r, k)
        while r < height and out.indptr[r] + k <= len(out.indices):
            out.indptr[r + 1] = out.indptr[r]
            if active[r]:
                _gather(X, F, skipped + r, row.g)
                for p in range(A.indptr[r], A.indptr[r + 1]):
                    row.a[A.indices[p]] = A.data[p]
                    _subtract(row.g, A.data[p], G, A.indices[p], k)
                slack += descend(row, G, k, step.scale[r], out, r)
            r += 1
    return Rows(out.indptr, out.indices[: out.indptr[r]], out.data[: out.indptr[r]]), slack


@kernel
def times_sparse(X: Rows, F: Rows, k: int) -> Rows:
    """X F."""
    height = len(X.indptr) - 1
    out, g = empty_rows(height, len(X.indices) + k), np.zeros(k, np.float32)
    r, size = 0, 0
    while r < height:
        out = with_room(out, r, k)
        while r < height and size + k <= len(out.indices):
            _gather(X, F, r, g)
            for t in range(k):
                out.indices[size], out.data[size] = t, g[t]  # written either way, to spare a branch
                size += g[t] != 0
            r += 1
            out.indptr[r] = size
    return trimmed(out)


@kernel
def gram_and_peaks(A: Rows, scale: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """AᵀA, and each factor's largest loading over its row's scale."""
    G, peaks = np.zeros((k, k)), np.zeros(k, np.float32)
    for r in range(len(A.indptr) - 1):
        stop = A.indptr[r + 1]
        for p in range(A.indptr[r], stop):
            t, a = A.indices[p], np.float64(A.data[p])
            peaks[t] = max(peaks[t], A.data[p] / scale[r])
            for q in range(p, stop):
                G[t, A.indices[q]] += a * A.data[q]
    for t in range(k):
        for s in range(t):
            G[t, s] = G[s, t]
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


@inlined
def _gather(X: Rows, F: Rows, r: int, g: np.ndarray) -> None:
    """Set g to row r of X F."""
    for t in range(len(g)):
        g[t] = 0
    for e in range(X.indptr[r], X.indptr[r + 1]):
        c, x = X.indices[e], X.data[e]
        for p in range(F.indptr[c], F.indptr[c + 1]):
            g[F.indices[p]] += x * F.data[p]


@inlined
def _subtract(g: np.ndarray, amount: float, G: np.ndarray, t: np.uint32, k: int) -> None:
    for s in range(k):
        g[s] -= amount * G[t, s]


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
