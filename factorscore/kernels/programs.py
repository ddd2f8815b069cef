"""A whole fit for each of many small programs: a large fit's kernels, with no Python between."""

from typing import NamedTuple

import numpy as np

from factorscore.kernels import nmf, products, svd
from factorscore.kernels.jit import helper, inside, kernel
from factorscore.kernels.nmf import Fixed, Step
from factorscore.kernels.rows import Rows

_sweep, _gram_and_peaks = inside(nmf.sweep), inside(nmf.gram_and_peaks)
_multiply, _signed_parts = inside(products.multiply), inside(svd.signed_parts)
_choose_halves, _large_parts = inside(svd.choose_halves), inside(svd.large_parts)


class Programs(NamedTuple):
    """A block-diagonal matrix. The indices in X and XT count from each program's own first."""

    X: Rows
    XT: Rows
    row_starts: np.ndarray  # of each program, and the end of the last
    column_starts: np.ndarray
    row_scale: np.ndarray
    column_scale: np.ndarray


class Limits(NamedTuple):
    floor: float  # of a factor's largest loading
    least_gain: float  # of the explained sum of squares, in one iteration
    max_iter: int


class _Side(NamedTuple):
    """One program, seen from its rows or from its columns."""

    X: Rows
    XT: Rows
    scale: np.ndarray


class _Loadings(NamedTuple):
    """W or H."""

    A: Rows
    gram: np.ndarray
    peaks: np.ndarray


@kernel
def row_spectra(programs: Programs) -> tuple[np.ndarray, np.ndarray]:
    """Each program's singular values, descending, end to end; likewise its left vectors."""
    starts = programs.row_starts
    size = 0
    for p in range(len(starts) - 1):
        size += (starts[p + 1] - starts[p]) ** 2
    values, vectors = np.zeros(starts[-1] - starts[0]), np.empty(size, np.float32)
    size = 0
    for p in range(len(starts) - 1):
        height, (_, columns) = starts[p + 1] - starts[p], _sides(programs, p)
        squares, U = np.linalg.eigh(_gram_and_peaks(columns.X, columns.scale, height)[0])
        for t in range(height):
            values[starts[p] - starts[0] + t] = np.sqrt(max(squares[height - 1 - t], 0))
            for r in range(height):
                vectors[size + t * height + r] = U[r, height - 1 - t]
        size += height * height
    return values, vectors


@kernel
def fit_programs(
    programs: Programs, vectors: np.ndarray, ks: np.ndarray, limits: Limits
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each program's W, dense and end to end; likewise its H; and its iterations."""
    W_size = H_size = U_size = 0
    for p in range(len(ks)):
        W_size += ks[p] * (programs.row_starts[p + 1] - programs.row_starts[p])
        H_size += ks[p] * (programs.column_starts[p + 1] - programs.column_starts[p])
    Ws, Hs = np.zeros(W_size, np.float32), np.zeros(H_size, np.float32)
    iterations = np.zeros(len(ks), np.int64)
    W_size = H_size = 0
    for p in range(len(ks)):
        rows, columns = _sides(programs, p)
        U = np.empty((len(rows.scale), ks[p]), np.float32)
        for t in range(ks[p]):
            for r in range(len(U)):
                U[r, t] = vectors[U_size + t * len(U) + r]
        U_size += len(U) ** 2
        W, H, iterations[p] = _fit(rows, columns, U, limits)
        W_size = _write(W, ks[p], Ws, W_size)
        H_size = _write(H, ks[p], Hs, H_size)
    return Ws, Hs, iterations


@helper
def _sides(programs: Programs, p: int) -> tuple[_Side, _Side]:
    top, bottom = programs.row_starts[p], programs.row_starts[p + 1]
    left, right = programs.column_starts[p], programs.column_starts[p + 1]
    X = Rows(programs.X.indptr[top : bottom + 1], programs.X.indices, programs.X.data)
    XT = Rows(programs.XT.indptr[left : right + 1], programs.XT.indices, programs.XT.data)
    rows = _Side(X, XT, programs.row_scale[top:bottom])
    return rows, _Side(XT, X, programs.column_scale[left:right])


@helper
def _fit(rows: _Side, columns: _Side, U: np.ndarray, limits: Limits) -> tuple[Rows, Rows, int]:
    """A fit that does not converge gives max_iter + 1 iterations."""
    W, H = _start(rows, columns, U, limits.floor)
    explained = 0.0
    for iteration in range(limits.max_iter):
        W, _ = _half_step(rows, W, H, limits.floor)
        H, now = _half_step(columns, H, W, limits.floor)
        if now - explained <= limits.least_gain * now:
            return W.A, H.A, iteration + 1
        explained = now
    return W.A, H.A, limits.max_iter + 1


@helper
def _start(rows: _Side, columns: _Side, U: np.ndarray, floor: float) -> tuple[_Loadings, _Loadings]:
    k = U.shape[1]
    V = np.empty((len(columns.scale), k), np.float32)
    _multiply(columns.X, U, U, 0.0, V)
    U_squares, U_peaks = _signed_parts(U, rows.scale)
    V_squares, V_peaks = _signed_parts(V, columns.scale)
    W_gain, H_gain, W_peaks, H_peaks = _choose_halves(U_squares, V_squares, U_peaks, V_peaks)
    W = _large_parts(U, W_gain, _scaled(W_peaks, floor), rows.scale)
    H = _large_parts(V, H_gain, _scaled(H_peaks, floor), columns.scale)
    H_gram, _ = _gram_and_peaks(H, columns.scale, k)
    return _Loadings(W, np.zeros((k, k)), W_peaks), _Loadings(H, H_gram, H_peaks)


@helper
def _half_step(
    side: _Side, old: _Loadings, other: _Loadings, floor: float
) -> tuple[_Loadings, float]:
    """Update one side's loadings. Also gives the explained sum of squares."""
    k = len(other.gram)
    fixed = Fixed(other.A, np.empty((0, 0), np.float32), other.gram)
    step = Step(_scaled(old.peaks, floor), side.scale, 1.0)
    A, agreement = _sweep(side.X, side.XT, fixed, old.A, step)
    gram, peaks = _gram_and_peaks(A, side.scale, k)
    explained = 2 * agreement
    for t in range(k):
        for s in range(k):
            explained -= other.gram[t, s] * gram[t, s]
    return _Loadings(A, gram, peaks), explained


@helper
def _scaled(values: np.ndarray, by: float) -> np.ndarray:
    out = np.empty(len(values), np.float32)
    for i in range(len(values)):
        out[i] = values[i] * by
    return out


@helper
def _write(A: Rows, k: int, out: np.ndarray, size: int) -> int:
    height = len(A.indptr) - 1
    for r in range(height):
        for p in range(A.indptr[r], A.indptr[r + 1]):
            out[size + r * k + A.indices[p]] = A.data[p]
    return size + height * k
