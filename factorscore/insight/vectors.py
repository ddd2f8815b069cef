"""Each field's, or paragraph's, loadings as a vector."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from factorscore.errors import InputError
from factorscore.insight.signatures import across_rounds
from factorscore.io import names
from factorscore.results.round import Round


class NamedVectors(NamedTuple):
    """In name order. A class and a field of one name are two rows."""

    names: pa.Array
    is_class: np.ndarray
    vectors: sp.csr_array


def loading_vectors(rounds: Sequence[Round], of: str) -> NamedVectors:
    """The "fields" or "paragraphs" that have any loading, on all these rounds' factors."""
    fitted = [round_ for round_ in rounds if round_.factors]
    if not fitted:
        raise InputError("This result has no factors. Lower `min_occurrences`.")
    table = across_rounds(fitted, of)
    if of == "fields":
        name, is_class = _coded(table, "field"), table["is_class"].to_numpy()
    else:
        name = names.qualified(_coded(table, "program"), _coded(table, "paragraph"))
        is_class = np.zeros(len(table), bool)
    name = names.in_name_order(names.compact(name))
    key = 2 * names.codes_of(name) + is_class
    is_used = np.bincount(key) > 0
    keys, row = np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[key]
    shape = (len(keys), sum(round_.factors for round_ in fitted))
    vectors = sp.csr_array((table["loading"].to_numpy(), (row, table["factor"].to_numpy())), shape)
    return NamedVectors(name.dictionary.take(keys // 2), keys % 2 == 1, vectors)


def _coded(table: pa.Table, column: str) -> pa.DictionaryArray:
    return names.concatenate(table[column].chunks)
