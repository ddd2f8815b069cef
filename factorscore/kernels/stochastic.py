"""One epoch of each stochastic solver. The random stream of a paragraph starts from its hash."""

from typing import NamedTuple

import numpy as np

from factorscore.kernels.jit import helper, kernel
from factorscore.kernels.rows import Rows


class Epoch(NamedTuple):
    X: Rows
    order: np.ndarray  # in which to visit the rows
    hashes: np.ndarray  # of the rows
    rate: float


@helper
def _draw(state: np.uint64, choices: int) -> tuple[np.uint64, np.int64]:
    """Knuth's 64-bit linear congruential generator, read from its high half."""
    state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return state, np.int64(((state >> np.uint64(32)) * np.uint64(choices)) >> np.uint64(32))


@kernel
def pca_epoch(
    epoch: Epoch, mean: np.ndarray, chance: np.ndarray, old_Z: np.ndarray, old_W: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A step of O(k) on X ≈ mean + Z Wᵀ for each entry, and for as many empty cells.

    An empty cell takes the column of a random entry, which happens with `chance`, and is weighted
    by the inverse of that.
    """
    X, order, hashes, rate = epoch
    Z, W, user = old_Z.copy(), old_W.copy(), np.full(len(old_W), -1, np.int64)
    for r in order:
        first, stop, state = X.indptr[r], X.indptr[r + 1], hashes[r]
        for e in range(first, stop):
            user[X.indices[e]] = r
        for e in range(first, stop):
            _pca_step(Z, W, r, X.indices[e], X.data[e] - mean[X.indices[e]], np.float32(rate))
            state, drawn = _draw(state, len(X.indices))
            c = X.indices[drawn]
            if user[c] != r:
                _pca_step(Z, W, r, c, -mean[c], np.float32(rate / ((stop - first) * chance[c])))
    return Z, W


@helper
def _pca_step(
    Z: np.ndarray, W: np.ndarray, r: int, c: int, target: np.float32, rate: np.float32
) -> None:
    guess = size = np.float32(0)
    for t in range(Z.shape[1]):
        guess += Z[r, t] * W[c, t]
        size += Z[r, t] * Z[r, t] + W[c, t] * W[c, t]
    # The step is damped, so that it never passes the target.
    step = rate * (target - guess) / (np.float32(1) + rate * (size + abs(target - guess)))
    for t in range(Z.shape[1]):
        z = Z[r, t]
        Z[r, t] += step * W[c, t]
        W[c, t] += step * z


@kernel
def cbow_epoch(
    epoch: Epoch, program: np.ndarray, program_columns: Rows, old: np.ndarray, negatives: int
) -> np.ndarray:
    """Predict each field of a paragraph from the mean of the others, against its program's fields.

    vectors[c, 0] is column c as context, and vectors[c, 1] as the field to predict. Contexts move
    once a paragraph.
    """
    X, order, hashes, rate = epoch
    vectors, k = old.copy(), old.shape[2]
    user = np.full(len(vectors), -1, np.int64)
    total, context = np.zeros(k, np.float32), np.zeros(k, np.float32)
    pull, all_pull = np.zeros(k, np.float32), np.zeros(k, np.float32)
    for r in order:
        first, stop, state = X.indptr[r], X.indptr[r + 1], hashes[r]
        if stop - first < 2:
            continue
        share, own = np.float32(1 / (stop - first - 1)), program_columns.indptr[program[r]]
        for t in range(k):
            total[t] = all_pull[t] = 0
        for e in range(first, stop):
            user[X.indices[e]] = r
            for t in range(k):
                total[t] += vectors[X.indices[e], 0, t]
        for e in range(first, stop):
            c = X.indices[e]
            for t in range(k):
                context[t], pull[t] = (total[t] - vectors[c, 0, t]) * share, 0
            _logistic_step(vectors, c, context, pull, np.float32(1), np.float32(rate))
            for _ in range(negatives):
                state, drawn = _draw(state, program_columns.indptr[program[r] + 1] - own)
                other = program_columns.indices[own + drawn]
                if user[other] != r:
                    _logistic_step(vectors, other, context, pull, np.float32(0), np.float32(rate))
            for t in range(k):
                all_pull[t] += pull[t] * share
                vectors[c, 0, t] -= pull[t] * share  # a field is no part of its own context
        for e in range(first, stop):
            for t in range(k):
                vectors[X.indices[e], 0, t] += all_pull[t]
    return vectors


@helper
def _logistic_step(
    vectors: np.ndarray,
    c: int,
    context: np.ndarray,
    pull: np.ndarray,
    label: np.float32,
    rate: np.float32,
) -> None:
    score = np.float32(0)
    for t in range(len(context)):
        score += context[t] * vectors[c, 1, t]
    step = rate * (label - np.float32(1) / (np.float32(1) + np.exp(min(-score, np.float32(30)))))
    for t in range(len(context)):
        pull[t] += step * vectors[c, 1, t]
        vectors[c, 1, t] += step * context[t]
