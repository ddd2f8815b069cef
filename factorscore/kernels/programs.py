"""A whole fit for each of many small programs, from the same kernels as a large fit but with no Python between them."""

import numpy as np

from factorscore.kernels import nmf, svd
from factorscore.kernels.jit import helper, inside, kernel
from factorscore.kernels.rows import Rows

_update, _gram_and_peaks = inside(nmf.update), inside(nmf.gram_and_peaks)
_times_dense, _signed_parts = inside(svd.times_dense), inside(svd.signed_parts)
_choose_halves, _large_parts = inside(svd.choose_halves), inside(svd.large_parts)


@kernel
def row_spectra(
    XT: Rows, row_starts: np.ndarray, column_starts: np.ndarray, column_scale: np.ndarray
) -> tuple:
    """Each program's singular values, descending, end to end; and its left singular vectors, likewise.

    Program p has these rows and columns of X, and the indices in X and XT count from its own first ones.
    """
    size = 0
    for p in range(len(row_starts) - 1):
        size += (row_starts[p + 1] - row_starts[p]) ** 2
    values, vectors, size = np.zeros(row_starts[-1] - row_starts[0]), np.empty(size, np.float32), 0
    for p in range(len(row_starts) - 1):
        height, first, stop = (
            row_starts[p + 1] - row_starts[p],
            column_starts[p],
            column_starts[p + 1],
        )
        squares, U = np.linalg.eigh(
            _gram_and_peaks(_part(XT, first, stop), column_scale[first:stop], height)[0]
        )
        for t in range(height):
            values[row_starts[p] - row_starts[0] + t] = np.sqrt(max(squares[height - 1 - t], 0))
            for r in range(height):
                vectors[size + t * height + r] = U[r, height - 1 - t]
        size += height * height
    return values, vectors


@kernel
def fit_programs(
    X: Rows,
    XT: Rows,
    row_starts: np.ndarray,
    column_starts: np.ndarray,
    row_scale: np.ndarray,
    column_scale: np.ndarray,
    vectors: np.ndarray,
    ks: np.ndarray,
    floor_share: float,
    least_gain: float,
    max_iter: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each program's W, then likewise H, dense and end to end; and its iterations."""
    W_size = H_size = U_size = 0
    for p in range(len(ks)):
        W_size += ks[p] * (row_starts[p + 1] - row_starts[p])
        H_size += ks[p] * (column_starts[p + 1] - column_starts[p])
    Ws, Hs, iterations = (
        np.zeros(W_size, np.float32),
        np.zeros(H_size, np.float32),
        np.zeros(len(ks), np.int64),
    )
    W_size = H_size = 0
    for p in range(len(ks)):
        top, bottom, left, right = (
            row_starts[p],
            row_starts[p + 1],
            column_starts[p],
            column_starts[p + 1],
        )
        U = np.empty((bottom - top, ks[p]), np.float32)
        for t in range(ks[p]):
            for r in range(len(U)):
                U[r, t] = vectors[U_size + t * len(U) + r]
        U_size += len(U) ** 2
        parts = (
            _part(X, top, bottom),
            _part(XT, left, right),
            row_scale[top:bottom],
            column_scale[left:right],
        )
        W, H, iterations[p] = _fit(*parts, U, floor_share, least_gain, max_iter)
        W_size, H_size = _write(W, ks[p], Ws, W_size), _write(H, ks[p], Hs, H_size)
    return Ws, Hs, iterations


@helper
def _part(X: Rows, first: int, stop: int) -> Rows:
    return Rows(X.indptr[first : stop + 1], X.indices, X.data)


@helper
def _fit(
    X: Rows,
    XT: Rows,
    row_scale: np.ndarray,
    column_scale: np.ndarray,
    U: np.ndarray,
    floor_share: float,
    least_gain: float,
    most: int,
) -> tuple[Rows, Rows, int]:
    V, k = _times_dense(XT, U), U.shape[1]
    (U_squares, U_peaks), (V_squares, V_peaks) = (
        _signed_parts(U, row_scale),
        _signed_parts(V, column_scale),
    )
    W_gain, H_gain, W_peaks, H_peaks = _choose_halves(U_squares, V_squares, U_peaks, V_peaks)
    W = Rows(*_large_parts(U, W_gain, _scaled(W_peaks, floor_share), row_scale))
    H = Rows(*_large_parts(V, H_gain, _scaled(H_peaks, floor_share), column_scale))
    H_gram, explained = _gram_and_peaks(H, column_scale, k)[0], 0.0
    for iteration in range(most):
        W, W_gram, W_peaks, _ = _half_step(
            X, XT, H, H_gram, W, _scaled(W_peaks, floor_share), row_scale
        )
        H, H_gram, H_peaks, now = _half_step(
            XT, X, W, W_gram, H, _scaled(H_peaks, floor_share), column_scale
        )
        if now - explained <= least_gain * now:
            return W, H, iteration + 1
        explained = now
    return W, H, most + 1


@helper
def _half_step(
    X: Rows, XT: Rows, F: Rows, G: np.ndarray, A: Rows, floor: np.ndarray, scale: np.ndarray
) -> tuple:
    k = len(G)
    indptr, indices, data, slack = _update(
        X, XT, F, _scaled(G.reshape(k * k), 1.0).reshape(k, k), A, floor, scale, 1.0
    )
    A = Rows(indptr, indices, data)
    gram, peaks = _gram_and_peaks(A, scale, k)
    explained = 2 * slack
    for t in range(k):
        for s in range(k):
            explained += G[t, s] * gram[t, s]
    return A, gram, peaks, explained


@helper
def _scaled(values: np.ndarray, by: float) -> np.ndarray:
    out = np.empty(len(values), np.float32)
    for i in range(len(values)):
        out[i] = values[i] * by
    return out


@helper
def _write(A: Rows, k: int, out: np.ndarray, size: int) -> int:
    for r in range(len(A.indptr) - 1):
        for p in range(A.indptr[r], A.indptr[r + 1]):
            out[size + r * k + A.indices[p]] = A.data[p]
    return size + (len(A.indptr) - 1) * k
