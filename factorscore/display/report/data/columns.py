"""The page's columns. Each is an array of integers, so the page can sort and scan any alike."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from factorscore.io import names

NONE = -1  # in any column: there is no value
ACCESS = ["read", "write", "store"]  # weakest first
STRINGS_AT_ONCE = 20_000  # a million names would take 100 MB as Python's strings

Texts: TypeAlias = pa.Array | pa.ChunkedArray | pd.Series | Sequence[str | None]


class Column(NamedTuple):
    """Counts; or places in `words`, which are in the order to sort by; or rows of `table`."""

    values: np.ndarray
    words: list[str] | pa.Array | None = None
    table: str | None = None


Table = dict[str, Column]
Tables = dict[str, Table]


def counts(values: ArrayLike) -> Column:
    return Column(pd.Series(values).fillna(NONE).to_numpy(np.int32))


def rows_of(table: str, rows: ArrayLike) -> Column:
    return Column(counts(rows).values, table=table)


def words(texts: Texts) -> Column:
    column = coded(texts)
    order = names.name_order(column.dictionary)
    return Column(codes(column, names.ranks(order)), column.dictionary.take(order))


def flagged(flags: ArrayLike, word: str) -> Column:
    """A word where the flag is true, and nothing elsewhere."""
    is_set = pd.Series(flags, dtype="boolean").fillna(False).to_numpy(bool)
    return Column(np.where(is_set, 0, NONE), [word])


def figures(values: ArrayLike, decimals: int = 2) -> Column:
    places, distinct = pd.factorize(np.round(np.asarray(values, float), decimals), sort=True)
    return Column(places, [f"{value:.{decimals}f}" for value in distinct])


def access_levels(texts: Texts) -> np.ndarray:
    return NameList(names.texts(ACCESS)).find(texts).astype(np.int8)


def access(texts: Texts) -> Column:
    return Column(access_levels(texts), ACCESS)


def taken(table: Table, rows: np.ndarray) -> Table:
    return {name: column._replace(values=column.values[rows]) for name, column in table.items()}


def tally(rows: np.ndarray, size: int) -> Column:
    """How often each row of a table of this size is named."""
    return Column(np.bincount(rows[rows != NONE], minlength=size))


def coded(texts: Texts) -> pa.DictionaryArray:
    """Texts of any kind as one coded array, with each name in its dictionary once."""
    texts = _as_arrow(texts)
    if not pa.types.is_dictionary(texts.type):
        return names.contiguous(pc.dictionary_encode(texts.cast(names.TEXT)))
    column = names.contiguous(texts).cast(names.CODED)
    distinct = pc.unique(column.dictionary).drop_null()
    if len(distinct) == len(column.dictionary):
        return column
    places = pc.index_in(column.dictionary, distinct)
    return pa.DictionaryArray.from_arrays(places.take(column.indices), distinct)


def _as_arrow(texts: Texts) -> pa.Array | pa.ChunkedArray:
    is_arrow = isinstance(texts, pa.Array | pa.ChunkedArray)
    return texts if is_arrow else pa.array(texts, names.TEXT, from_pandas=True)


def codes(column: pa.DictionaryArray, of_name: np.ndarray) -> np.ndarray:
    """For each row, the number that `of_name` gives its place in the dictionary."""
    return followed(of_name, column.indices.fill_null(NONE).to_numpy())


def followed(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`values[rows]`, but NONE where the row is."""
    return np.append(values, np.array(NONE, values.dtype))[rows]


class NameList:
    """Distinct names, hashed once, since each piece of each table is looked up in them."""

    def __init__(self, texts: pa.Array) -> None:
        self.texts, self._hashes = texts, pd.Index(_hashes(texts))

    def __len__(self) -> int:
        return len(self.texts)

    def find(self, texts: Texts) -> np.ndarray:
        """The place of each, or NONE."""
        column = names.contiguous(_as_arrow(texts))
        if isinstance(column, pa.DictionaryArray):
            return codes(column, self.find(column.dictionary))
        places = self._hashes.get_indexer(_hashes(column.cast(names.TEXT).fill_null("")))
        return np.where(names.flags(column.is_null()), NONE, places).astype(np.int32)


def _hashes(texts: pa.Array) -> np.ndarray:
    """Not by our own kernel, since to load any takes a cluster's client 50 MB."""
    hashes = np.empty(len(texts), np.uint64)
    for first in range(0, len(texts), STRINGS_AT_ONCE):
        some = texts.slice(first, STRINGS_AT_ONCE).to_numpy(zero_copy_only=False)
        hashes[first : first + len(some)] = pd.util.hash_array(some, categorize=False)
    return hashes


def places_among(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The place of each wanted number among distinct keys."""
    return pd.Index(keys).get_indexer(wanted).astype(np.int32)
