"""Do a field's nearest fields stay the same? For models whose dimensions mean nothing singly."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from factorscore.corpus.blocks import Block
from factorscore.kernels.hashing import salt
from factorscore.models.fits import Factors, Fit
from factorscore.runtime.blas import one_blas_thread
from factorscore.runtime.graph import each, tree
from factorscore.scores.fitted import FittedRound
from factorscore.scores.measures.sampling import ColumnSample, sample_columns

NEIGHBOURS = 10
ASKED = 1000  # fields, about: comparing all with all would be quadratic
COLUMNS_AT_ONCE = 8192


class _Nearest(NamedTuple):
    """A row for each field that is asked about."""

    cosines: np.ndarray
    hashes: np.ndarray


def neighbour_overlap(fitted: FittedRound, refits: Iterable[Fit]) -> float:
    """The share of a field's neighbours under the fit that a refit keeps."""
    ours = _neighbours(fitted, fitted.fit)
    theirs = [_neighbours(fitted, refit) for refit in refits]
    if not theirs or not ours.size:
        return math.nan
    shares = [(ours[:, :, None] == other[:, None, :]).any(axis=2).mean() for other in theirs]
    return float(np.mean(shares))


def _neighbours(fitted: FittedRound, fit: Fit) -> np.ndarray:
    blocks, columns = fitted.matrix.blocks, fitted.matrix.shape.columns
    asked = sample_columns(blocks, fit.factors, salt("neighbours"), ASKED / columns)
    found = each(_find_neighbours, blocks, fit.factors, asked)
    nearest = fitted.runtime.fetch(tree(_closest, found, "find-neighbours-merge"))
    return nearest.hashes[:, : columns - 1]


def _find_neighbours(block: Block, factors: Factors, asked: ColumnSample) -> _Nearest:
    queries, nothing = _unit(asked.H.toarray()), (len(asked.hashes), 0)
    best = _Nearest(np.zeros(nothing, np.float32), np.zeros(nothing, np.uint64))
    owned = np.flatnonzero(block.layout.owned)
    for first in range(0, len(owned), COLUMNS_AT_ONCE):
        columns = owned[first : first + COLUMNS_AT_ONCE]
        with one_blas_thread():
            cosines = queries @ _unit(factors.H[columns].toarray()).T
        hashes = block.layout.column_hash[columns]
        cosines[asked.hashes[:, None] == hashes] = -np.inf  # a field is not its own neighbour
        most = min(NEIGHBOURS, len(columns))
        place = np.argpartition(-cosines, most - 1, axis=1)[:, :most]
        best = _closest([best, _Nearest(np.take_along_axis(cosines, place, 1), hashes[place])])
    return best


def _closest(parts: list[_Nearest]) -> _Nearest:
    cosines = np.hstack([part.cosines for part in parts])
    hashes = np.hstack([part.hashes for part in parts])
    place = np.argsort(-cosines, axis=1, kind="stable")[:, :NEIGHBOURS]
    return _Nearest(np.take_along_axis(cosines, place, 1), np.take_along_axis(hashes, place, 1))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-30)
