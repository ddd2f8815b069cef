"""Coordinate descent for X ≈ A Fᵀ with A ≥ 0, on sparse factors. W and H take turns as A."""

import numpy as np

from factorscore.kernels.jit import helper, kernel
from factorscore.kernels.rows import Rows


@kernel
def update(
    X: Rows, XT: Rows, F: Rows, G: np.ndarray, A: Rows, floor: np.ndarray, scale: np.ndarray, stride: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """Sweep once over every row of A, given G = FᵀF. Each step is `stride` times the exact one.

    A has the last rows of X. A loading below its factor's floor times its row's scale becomes zero.
    Gives the new A, and ⟨A, X F − A G⟩, from which the error follows.
    """
    k, height = len(G), len(A.starts) - 1
    skipped = len(X.starts) - 1 - height
    active = _rows_in_reach(XT, F, skipped + height)[skipped:]
    starts, (at, value) = np.zeros(height + 1, np.uint32), _room(len(A.at) + len(A.at) // 4 + k)
    a, g, step, entry = (
        np.zeros(k, np.float32),
        np.zeros(k, np.float32),
        np.zeros(k, np.float32),
        np.zeros(k, np.float32),
    )
    for t in range(k):
        step[t] = stride / G[t, t] if G[t, t] > 0 else 0
        entry[t] = floor[t] / step[t] if G[t, t] > 0 else np.inf
    r, size, slack = 0, 0, 0.0
    while r < height:
        at, value = _with_room(at, value, size, k)
        while r < height and size + k <= len(at):
            if active[r]:
                _gather(X, F, skipped + r, g)
                for p in range(A.starts[r], A.starts[r + 1]):
                    a[A.at[p]] = A.value[p]
                    _subtract(g, A.value[p], G, A.at[p])
                first, weight = size, scale[r]
                for t in range(k):
                    if (a[t] > 0) | (g[t] > entry[t] * weight):
                        new = a[t] + step[t] * g[t]
                        if new > floor[t] * weight and step[t] > 0:
                            at[size], value[size] = t, new
                            size += 1
                        else:
                            new = np.float32(0)
                        _subtract(g, new - a[t], G, np.uint32(t))
                        a[t] = 0
                for p in range(first, size):
                    slack += value[p] * g[at[p]]
            r += 1
            starts[r] = size
    return starts, at[:size], value[:size], slack


@kernel
def times_sparse(X: Rows, F: Rows, k: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """X F."""
    height = len(X.starts) - 1
    starts, (at, value), g = np.zeros(height + 1, np.uint32), _room(len(X.at) + k), np.zeros(k, np.float32)
    r, size = 0, 0
    while r < height:
        at, value = _with_room(at, value, size, k)
        while r < height and size + k <= len(at):
            _gather(X, F, r, g)
            for t in range(k):
                at[size], value[size] = t, g[t]  # written either way, to spare a branch
                size += g[t] != 0
            r += 1
            starts[r] = size
    return starts, at[:size].copy(), value[:size].copy()


@kernel
def gram_and_peaks(A: Rows, scale: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """AᵀA, and each factor's largest loading over its row's scale."""
    G, peaks = np.zeros((k, k)), np.zeros(k, np.float32)
    for r in range(len(A.starts) - 1):
        stop = A.starts[r + 1]
        for p in range(A.starts[r], stop):
            t, a = A.at[p], np.float64(A.value[p])
            peaks[t] = max(peaks[t], A.value[p] / scale[r])
            for q in range(p, stop):
                G[t, A.at[q]] += a * A.value[q]
    for t in range(k):
        for s in range(t):
            G[t, s] = G[s, t]
    return G, peaks


@helper
def _rows_in_reach(XT: Rows, F: Rows, height: int) -> np.ndarray:
    """A row can load on a factor only if one of its columns does. When factors are local, most rows cannot."""
    work = 0
    for c in range(len(F.starts) - 1):
        work += (F.starts[c + 1] > F.starts[c]) * np.int64(XT.starts[c + 1] - XT.starts[c])
    if 2 * work > len(XT.at):
        return np.ones(height, np.bool_)
    active = np.zeros(height, np.bool_)
    for c in range(len(F.starts) - 1):
        if F.starts[c + 1] > F.starts[c]:
            for e in range(XT.starts[c], XT.starts[c + 1]):
                active[XT.at[e]] = True
    return active


@helper
def _gather(X: Rows, F: Rows, r: int, g: np.ndarray) -> None:
    """Set g to row r of X F."""
    for t in range(len(g)):
        g[t] = 0
    for e in range(X.starts[r], X.starts[r + 1]):
        c, x = X.at[e], X.value[e]
        for p in range(F.starts[c], F.starts[c + 1]):
            g[F.at[p]] += x * F.value[p]


@helper
def _subtract(g: np.ndarray, amount: float, G: np.ndarray, t: np.uint32) -> None:
    for s in range(len(g)):
        g[s] -= amount * G[t, s]


@helper
def _room(size: int) -> tuple[np.ndarray, np.ndarray]:
    return np.empty(size, np.uint32), np.empty(size, np.float32)


@helper
def _with_room(at: np.ndarray, value: np.ndarray, size: int, more: int) -> tuple[np.ndarray, np.ndarray]:
    if size + more <= len(at):
        return at, value
    new_at, new_value = _room(2 * size + more)
    for p in range(size):
        new_at[p], new_value[p] = at[p], value[p]
    return new_at, new_value
