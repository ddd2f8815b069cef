"""Coordinate descent for X ≈ A Fᵀ with A ≥ 0, on sparse factors. W and H take turns as A."""

from typing import NamedTuple

import numpy as np

from factorscore.kernels.jit import helper, kernel
from factorscore.kernels.rows import Rows


class Step(NamedTuple):
    """A loading below its factor's floor times its row's scale becomes zero."""

    floor: np.ndarray
    scale: np.ndarray
    relaxation: float  # the step taken, over the exact one


@kernel
def update(X: Rows, XT: Rows, F: Rows, G: np.ndarray, A: Rows, step: Step) -> tuple[Rows, float]:
    """Sweep once over every row of A, given G = FᵀF. A has the last rows of X.

    Gives the new A, and ⟨A, X F − A G⟩, from which the loss follows.
    """
    floor, scale, relaxation = step
    k, height = len(G), len(A.indptr) - 1
    skipped = len(X.indptr) - 1 - height
    active = _rows_in_reach(XT, F, skipped + height)[skipped:]
    indptr = np.zeros(height + 1, np.uint32)
    indices, data = _room(len(A.indices) + len(A.indices) // 4 + k)
    a, g = np.zeros(k, np.float32), np.zeros(k, np.float32)  # a row of A, and its negative gradient
    rate, least_gradient = np.zeros(k, np.float32), np.zeros(k, np.float32)
    for t in range(k):
        rate[t] = relaxation / G[t, t] if G[t, t] > 0 else 0
        least_gradient[t] = floor[t] / rate[t] if G[t, t] > 0 else np.inf
    r, size, slack = 0, 0, 0.0
    while r < height:
        indices, data = _with_room(indices, data, size, k)
        while r < height and size + k <= len(indices):
            if active[r]:
                _gather(X, F, skipped + r, g)
                for p in range(A.indptr[r], A.indptr[r + 1]):
                    a[A.indices[p]] = A.data[p]
                    _subtract(g, A.data[p], G, A.indices[p])
                first, weight = size, scale[r]
                for t in range(k):
                    if (a[t] > 0) | (g[t] > least_gradient[t] * weight):
                        new = a[t] + rate[t] * g[t]
                        if new > floor[t] * weight and rate[t] > 0:
                            indices[size], data[size] = t, new
                            size += 1
                        else:
                            new = np.float32(0)
                        _subtract(g, new - a[t], G, np.uint32(t))
                        a[t] = 0
                for p in range(first, size):
                    slack += data[p] * g[indices[p]]
            r += 1
            indptr[r] = size
    return Rows(indptr, indices[:size], data[:size]), slack


@kernel
def times_sparse(X: Rows, F: Rows, k: int) -> Rows:
    """X F."""
    height = len(X.indptr) - 1
    indptr = np.zeros(height + 1, np.uint32)
    indices, data = _room(len(X.indices) + k)
    g = np.zeros(k, np.float32)
    r, size = 0, 0
    while r < height:
        indices, data = _with_room(indices, data, size, k)
        while r < height and size + k <= len(indices):
            _gather(X, F, r, g)
            for t in range(k):
                indices[size], data[size] = t, g[t]  # written either way, to spare a branch
                size += g[t] != 0
            r += 1
            indptr[r] = size
    return Rows(indptr, indices[:size].copy(), data[:size].copy())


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


@helper
def _gather(X: Rows, F: Rows, r: int, g: np.ndarray) -> None:
    """Set g to row r of X F."""
    for t in range(len(g)):
        g[t] = 0
    for e in range(X.indptr[r], X.indptr[r + 1]):
        c, x = X.indices[e], X.data[e]
        for p in range(F.indptr[c], F.indptr[c + 1]):
            g[F.indices[p]] += x * F.data[p]


@helper
def _subtract(g: np.ndarray, amount: float, G: np.ndarray, t: np.uint32) -> None:
    for s in range(len(g)):
        g[s] -= amount * G[t, s]


@helper
def _room(size: int) -> tuple[np.ndarray, np.ndarray]:
    return np.empty(size, np.uint32), np.empty(size, np.float32)


@helper
def _with_room(
    indices: np.ndarray, data: np.ndarray, size: int, more: int
) -> tuple[np.ndarray, np.ndarray]:
    if size + more <= len(indices):
        return indices, data
    new_at, new_value = _room(2 * size + more)
    for p in range(size):
        new_at[p], new_value[p] = indices[p], data[p]
    return new_at, new_value
