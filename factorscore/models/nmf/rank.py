"""How many factors a program has.

Noise of spread σ in a rows × columns matrix has its singular values between σ |√rows − √columns|
and σ (√rows + √columns). A program whose values all lie there, but for the first, has one factor.
In any other, most of σ is structure, so the upper edge is too high, and each value above a share
of it counts.
"""

from typing import NamedTuple

import numpy as np

from factorscore.kernels.rows import expand
from factorscore.models.linalg.svd import NEGLIGIBLE

EDGE_SHARE = 0.7  # gave the best held-out AUC on COBOL, on C and on generated estates
NOISE_LOW, NOISE_HIGH = 0.7, 1.1  # how far chance strays past each edge
NOISE_LEAST_SIDE = 8  # fewer singular values cannot show that they are noise


class Moments(NamedTuple):
    """Of each program's matrix, without its empty rows and columns."""

    rows: np.ndarray
    columns: np.ndarray
    total: np.ndarray
    squares: np.ndarray

    def section(self, first: int, stop: int) -> "Moments":
        return Moments(*(values[first:stop] for values in self))


def program_ranks(values: np.ndarray, counts: np.ndarray, moments: Moments) -> np.ndarray:
    """`values` has each program's `counts` largest singular values, descending, end to end."""
    rows, columns, total, squares = (part.astype(float) for part in moments)
    cells = rows * columns
    sigma = np.sqrt((squares / cells - (total / cells) ** 2).clip(0))
    low = sigma * abs(np.sqrt(rows) - np.sqrt(columns))
    high = sigma * (np.sqrt(rows) + np.sqrt(columns))

    program, _ = expand(counts)
    first = np.cumsum(counts) - counts
    least = np.maximum(EDGE_SHARE * high, NEGLIGIBLE * values[first])
    ranks = np.bincount(program, values > least[program])

    side = np.minimum(np.minimum(rows, columns).astype(int), counts)
    second, last = values[first + (counts > 1)], values[first + side - 1]
    is_noise = (side >= NOISE_LEAST_SIDE) & (second < NOISE_HIGH * high) & (last > NOISE_LOW * low)
    return np.where(is_noise, 1, ranks).clip(1).astype(np.int64)
