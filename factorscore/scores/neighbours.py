"""Stability for vectors whose dimensions mean nothing one by one: do a field's nearest fields stay the same?"""

import math
from collections.abc import Iterable

import numpy as np

from factorscore.corpus.blocks import Block
from factorscore.kernels.hashing import salt
from factorscore.models.base import Shape
from factorscore.models.fits import Factors, Fit
from factorscore.runtime.base import Runtime
from factorscore.runtime.blas import one_blas_thread
from factorscore.runtime.graph import PerBlock, each, tree
from factorscore.scores.holdout import sample_columns

NEIGHBOURS = 10
ASKED = 1000  # fields, about: comparing all with all would be quadratic
COLUMNS_AT_ONCE = 8192

Nearest = tuple[
    np.ndarray, np.ndarray
]  # for each field asked about: cosines, and the neighbours' hashes


def neighbour_overlap(
    runtime: Runtime, blocks: PerBlock[Block], shape: Shape, fit: Fit, refits: Iterable[Fit]
) -> float:
    def neighbours(of: Fit) -> np.ndarray:
        asked = sample_columns(blocks, of.factors, salt("neighbours"), ASKED / shape.columns)
        found = each(_find_neighbours, blocks, of.factors, asked)
        return runtime.fetch(tree(_closest, found, "find-neighbours-merge"))[1][
            :, : shape.columns - 1
        ]

    ours = neighbours(fit)
    theirs = [neighbours(refit) for refit in refits if refit.summary.factors]
    if not theirs or not ours.size:
        return math.nan
    return float(
        np.mean([(ours[:, :, None] == other[:, None, :]).any(axis=2).mean() for other in theirs])
    )


def _find_neighbours(block: Block, factors: Factors, asked: tuple) -> Nearest:
    hashes, queries = asked[0], _unit(asked[1].toarray())
    best = np.zeros((len(hashes), 0), np.float32), np.zeros((len(hashes), 0), np.uint64)
    owned = np.flatnonzero(block.layout.owned)
    for first in range(0, len(owned), COLUMNS_AT_ONCE):
        columns = owned[first : first + COLUMNS_AT_ONCE]
        with one_blas_thread():
            cosines = queries @ _unit(factors.H[columns].toarray()).T
        others = block.layout.column_hash[columns]
        cosines[hashes[:, None] == others] = -np.inf  # a field is not its own neighbour
        place = np.argpartition(-cosines, min(NEIGHBOURS, len(columns)) - 1, axis=1)[:, :NEIGHBOURS]
        best = _closest([best, (np.take_along_axis(cosines, place, 1), others[place])])
    return best


def _closest(parts: list[Nearest]) -> Nearest:
    cosines, hashes = (np.concatenate(items, axis=1) for items in zip(*parts, strict=True))
    place = np.argsort(-cosines, axis=1, kind="stable")[:, :NEIGHBOURS]
    return np.take_along_axis(cosines, place, 1), np.take_along_axis(hashes, place, 1)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-30)
