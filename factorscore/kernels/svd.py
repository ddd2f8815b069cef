"""The loops of the NNDSVD start."""

import numpy as np

from factorscore.kernels.jit import kernel
from factorscore.kernels.rows import Rows


@kernel
def signed_parts(A: np.ndarray, scale: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sums of squares, and peaks over `scale`, of each column's positive and negative part."""
    squares, peaks = np.zeros((2, A.shape[1])), np.zeros((2, A.shape[1]), np.float32)
    for r in range(len(A)):
        shrink = np.float32(1) / scale[r]
        for side in range(2):
            sign = np.float32(1 - 2 * side)
            for t in range(A.shape[1]):
                part = sign * A[r, t] if sign * A[r, t] > 0 else np.float32(0)
                squares[side, t] += part * part
                peak = peaks[side, t]
                peaks[side, t] = part * shrink if part * shrink > peak else peak
    return squares, peaks


@kernel
def choose_halves(
    U_squares: np.ndarray, V_squares: np.ndarray, U_peaks: np.ndarray, V_peaks: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The gains that turn the larger halves of U and Xᵀ U into W and H, and their peaks."""
    out = np.zeros((4, U_squares.shape[1]), np.float32)
    for t in range(U_squares.shape[1]):
        side = int(U_squares[1, t] * V_squares[1, t] > U_squares[0, t] * V_squares[0, t])
        if U_squares[side, t] > 0 and V_squares[side, t] > 0:
            gain = (V_squares[side, t] / U_squares[side, t]) ** 0.25
            out[0, t], out[1, t] = (1 - 2 * side) * gain, (1 - 2 * side) / gain
            out[2, t], out[3, t] = U_peaks[side, t] * gain, V_peaks[side, t] / gain
    return out[0], out[1], out[2], out[3]


@kernel
def large_parts(A: np.ndarray, gain: np.ndarray, floor: np.ndarray, scale: np.ndarray) -> Rows:
    """The cells of A · gain that exceed their column's floor times their row's scale."""
    indptr = np.zeros(len(A) + 1, np.uint32)
    for r in range(len(A)):
        count = 0
        for t in range(len(gain)):
            count += A[r, t] * gain[t] > floor[t] * scale[r]
        indptr[r + 1] = indptr[r] + count
    indices, data = np.empty(indptr[-1], np.uint32), np.empty(indptr[-1], np.float32)
    for r in range(len(A)):
        p, s = np.uint64(indptr[r]), np.uint64(0)
        while p < indptr[r + 1] and s < len(gain):
            value = A[r, s] * gain[s]
            indices[p], data[p] = s, value  # written either way, to spare a branch
            p += np.uint64(value > floor[s] * scale[r])
            s += np.uint64(1)
    return Rows(indptr, indices, data)
