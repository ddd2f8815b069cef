"""The chance that a positive outscores a negative, without gathering the scores.

Blocks count their scores between common edges. Bins that hold many of both kinds are split until
the pairs that share a bin, which count as ties, cannot move the result by 1e-4.
"""

import math
from typing import NamedTuple

import numpy as np

from factorscore.runtime.base import Runtime
from factorscore.runtime.graph import PerBlock, each

TOLERANCE = 1e-4
_KEYS = 2**32
_FIRST_BINS = 2**12
_SPLIT = 32  # so that four splits reach single float32 values


class Auc(NamedTuple):
    value: float
    error: float  # DeLong's standard error


def sort_keys(scores: np.ndarray) -> np.ndarray:
    """Scores as whole numbers in the same order, ascending."""
    bits = (scores.astype(np.float32) + np.float32(0)).view(np.uint32)  # adding turns -0.0 into 0.0
    return np.sort(np.where(bits >> 31, ~bits, bits | np.uint32(1 << 31)))


def merged_auc(
    runtime: Runtime, positives: PerBlock[np.ndarray], negatives: PerBlock[np.ndarray]
) -> Auc:
    """From each block's `sort_keys`, which are kept."""
    edges = np.arange(0, _KEYS, _KEYS // _FIRST_BINS)
    while True:
        counts = runtime.total(each(_count_scores, positives, negatives, edges.astype(np.uint32)))
        if not all(part.any() for part in counts):
            return Auc(math.nan, math.nan)
        positive, negative = (part / part.sum() for part in counts)
        widths = np.diff(edges, append=_KEYS)
        doubt = positive * negative * (widths > 1)
        # The bins left whole hold at most Σ √doubt · TOLERANCE ≤ TOLERANCE of the pairs.
        crowded = doubt > TOLERANCE**2
        if doubt.sum() <= TOLERANCE or not crowded.any():
            return _finish(positive, negative, counts[0].sum(), counts[1].sum())
        finer = edges[crowded, None] + widths[crowded, None] * np.arange(_SPLIT) // _SPLIT
        edges = np.sort(np.append(edges, finer[:, 1:]))  # the first of each is an edge already


def _count_scores(
    positives: np.ndarray, negatives: np.ndarray, edges: np.ndarray
) -> tuple[np.ndarray, ...]:
    return tuple(
        np.diff(np.searchsorted(keys, edges), append=len(keys)) for keys in (positives, negatives)
    )


def _finish(positive: np.ndarray, negative: np.ndarray, positives: int, negatives: int) -> Auc:
    is_filled = positive + negative > 0
    positive, negative = positive[is_filled], negative[is_filled]
    beats = np.cumsum(negative) - negative / 2
    loses_to = 1 - np.cumsum(positive) + positive / 2
    value = math.fsum((positive * beats).tolist())
    variance = np.sum(positive * (beats - value) ** 2) / positives
    variance += np.sum(negative * (loses_to - value) ** 2) / negatives
    return Auc(min(value, 1.0), math.sqrt(variance))
