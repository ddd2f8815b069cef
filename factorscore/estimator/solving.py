"""The estimator's arithmetic on rows that are in memory."""

import numpy as np
import scipy.sparse as sp

from factorscore.errors import InputError
from factorscore.kernels.nmf import Step, update
from factorscore.kernels.rows import Rows, from_dense, row_of_each
from factorscore.runtime.blas import one_blas_thread

SETTLED = 1e-5  # the largest step of a sweep, over the row's largest loading
MOST_SWEEPS = 500


def check_values(X: sp.csr_array) -> sp.csr_array:
    if not np.isfinite(X.data).all() or (X.data < 0).any():
        raise InputError("X holds negative values, NaN or infinity. NMF needs values of 0 or more.")
    return X


def peak_of(X: sp.csr_array) -> float:
    """What to divide X by, which keeps float32 in range."""
    return float(X.data.max(initial=0)) or 1.0


def scaled(X: sp.csr_array, peak: float | np.ndarray) -> sp.csr_array:
    """In the solver's own types."""
    return Rows.of(sp.csr_array((X.data / peak, X.indices, X.indptr), X.shape)).matrix(X.shape[1])


def solve_W(X: sp.csr_array, components: np.ndarray) -> np.ndarray:
    """The W ≥ 0 that fits these rows best, with H held. No row's result depends on the others."""
    k, H = len(components), sp.csr_array(components.T.astype(np.float32))
    peaks = X.max(axis=1).toarray().astype(float).clip(np.finfo(float).tiny)
    X = scaled(X, peaks[row_of_each(X)])
    G = (H.T @ H).toarray()
    step = Step(np.zeros(k, np.float32), np.ones(X.shape[0], np.float32), relaxation=1.0)
    W, moving = np.zeros((X.shape[0], k), np.float32), np.arange(X.shape[0])
    for _ in range(MOST_SWEEPS):
        rows, before = X[moving], W[moving]
        fixed = Rows.of(rows), Rows.of(rows.T.tocsr()), Rows.of(H), G
        W[moving] = after = update(*fixed, Rows.of(from_dense(before)), step)[0].matrix(k).toarray()
        moving = moving[np.abs(after - before).max(axis=1) > SETTLED * after.max(axis=1)]
        if not len(moving):
            break
    return W * peaks[:, None]


def explained_squares(X: sp.csr_array, components: np.ndarray) -> np.ndarray:
    """‖X‖² − ‖X − W H‖² at the best W, and ‖X‖²."""
    H, W = components.astype(float), solve_W(X, components)
    with one_blas_thread():
        explained = 2 * np.vdot(X @ H.T, W) - np.vdot(W.T @ W, H @ H.T)
    return np.array([explained, np.square(X.data, dtype=float).sum()])
