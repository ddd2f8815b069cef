"""Clones: one record under different programs' names, so that its factors share no column."""

import numpy as np
import pyarrow.compute as pc
import scipy.sparse as sp

from factorscore.insight.naming import bare_names, is_filler
from factorscore.insight.signatures import FACTORS_AT_ONCE, Signatures, best_matches
from factorscore.io import names
from factorscore.kernels.rows import expand, keep_cells

ALIKE = 0.7  # cosine over bare field names
LEADERS_PER_NAME = 64
SAME_COLUMNS = (
    0.5  # cosine over columns: above it, a factor is not a copy of the record but the record again
)


def bare_vectors(signatures: Signatures) -> sp.csr_array:
    bare = pc.dictionary_encode(bare_names(signatures.field.dictionary))
    place = np.where(is_filler(bare.dictionary), -1, np.arange(len(bare.dictionary)))
    return signatures.vectors(place[names.codes_of(bare)], len(bare.dictionary))


def group_clones(signatures: Signatures) -> np.ndarray:
    """Each factor's clone group, from 1 by first member; 0 if it has no clones."""
    leader = _follow_leaders(bare_vectors(signatures))
    exact, itself = signatures.vectors(), np.arange(len(leader))
    is_copy = _cosines(exact, exact[leader]) < SAME_COLUMNS
    in_group = (is_copy & (leader != itself)) | np.isin(
        itself, leader[is_copy & (leader != itself)]
    )
    group = np.zeros(len(leader), np.int32)
    group[in_group] = np.unique(leader[in_group], return_inverse=True)[1] + 1
    return group


def _follow_leaders(vectors: sp.csr_array) -> np.ndarray:
    """Each factor follows an earlier one that is alike, or leads. It meets only leaders."""
    leader, index = np.arange(vectors.shape[0]), sp.csr_array(vectors.shape[::-1])
    for first in range(0, len(leader), FACTORS_AT_ONCE):
        batch = np.arange(first, min(first + FACTORS_AT_ONCE, len(leader)))
        nearest, overlap = best_matches(vectors[batch], index)
        follows = (overlap > 0) & (_cosines(vectors[batch], vectors[nearest]) >= ALIKE)
        leader[batch[follows]] = nearest[follows]
        rest = batch[~follows]
        alike = np.abs((vectors[rest] @ vectors[rest].T).toarray()) >= ALIKE
        for i in np.flatnonzero(alike.sum(axis=1) > 1):
            if leader[rest[i]] == rest[i]:
                later = rest[i + 1 :][alike[i, i + 1 :]]
                leader[later[leader[later] == later]] = rest[i]
        index = _with_leaders(index, vectors, rest[leader[rest] == rest])
    return leader


def _with_leaders(index: sp.csr_array, vectors: sp.csr_array, leaders: np.ndarray) -> sp.csr_array:
    """Names × factors. A common name lists only its first leaders, or all would meet all."""
    cells = vectors[leaders].tocoo()
    index = index + sp.csr_array((cells.data, (cells.col, leaders[cells.row])), index.shape)
    return keep_cells(index, expand(np.diff(index.indptr))[1] < LEADERS_PER_NAME)


def _cosines(ours: sp.csr_array, theirs: sp.csr_array) -> np.ndarray:
    """Of unit rows, each with its opposite number."""
    return abs(ours.multiply(theirs).sum(axis=1))
