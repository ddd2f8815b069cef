"""Clones: factors that are one record under different programs' names. Their columns differ, so cosines miss them."""

import numpy as np
import pyarrow.compute as pc
import scipy.sparse as sp

from factorscore.analysis.naming import FILLER, bare_names
from factorscore.analysis.signatures import FACTORS_AT_ONCE, Signatures, best_matches
from factorscore.corpus import names

ALIKE = 0.7  # cosine over bare field names
SAME_COLUMNS = 0.5  # cosine over columns: above it, a factor is not a copy of the record but the record again


def bare_vectors(signatures: Signatures) -> sp.csr_array:
    bare = pc.dictionary_encode(bare_names(signatures.field.dictionary))
    is_filler = names.flags(pc.match_substring_regex(bare.dictionary, FILLER))[names.codes_of(bare)]
    return signatures.vectors(np.where(is_filler, -1, names.codes_of(bare)), len(bare.dictionary))


def group_clones(signatures: Signatures) -> np.ndarray:
    """Each factor's clone group, from 1 by first member; 0 if it has no clones."""
    leader = _follow_leaders(bare_vectors(signatures))
    exact, itself = signatures.vectors(), np.arange(len(leader))
    is_copy = abs(exact.multiply(exact[leader]).sum(axis=1)) < SAME_COLUMNS
    in_group = (is_copy & (leader != itself)) | np.isin(itself, leader[is_copy & (leader != itself)])
    group = np.zeros(len(leader), np.int32)
    group[in_group] = np.unique(leader[in_group], return_inverse=True)[1] + 1
    return group


def _follow_leaders(vectors: sp.csr_array) -> np.ndarray:
    """Each factor follows an earlier one that is alike, or leads. It is compared only with leaders, and its batch."""
    leader = np.arange(vectors.shape[0])
    for first in range(0, len(leader), FACTORS_AT_ONCE):
        batch, leaders = leader[first : first + FACTORS_AT_ONCE].copy(), np.unique(leader[:first])
        nearest, cosine = best_matches(vectors[batch], vectors[leaders])
        leader[batch[cosine >= ALIKE]] = leaders[nearest[cosine >= ALIKE]]
        rest = batch[cosine < ALIKE]
        alike = abs(vectors[rest] @ vectors[rest].T).toarray() >= ALIKE
        for i in np.flatnonzero(alike.sum(axis=1) > 1):
            if leader[rest[i]] == rest[i]:
                later = rest[i + 1 :][alike[i, i + 1 :]]
                leader[later[leader[later] == later]] = rest[i]
    return leader
