"""Factors as vectors over names, so that they compare across rounds, runs and programs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from factorscore.io import names
from factorscore.results.round import Round

FACTORS_AT_ONCE = 512


@dataclass(frozen=True)
class Signatures:
    """Field loadings of the factors of some rounds, which are numbered from 0 throughout."""

    factor: np.ndarray
    field: pa.DictionaryArray
    is_class: np.ndarray
    loading: np.ndarray
    factors: int

    @classmethod
    def of(cls, rounds: Sequence[Round]) -> "Signatures":
        """The large loadings, of those rounds that have factors."""
        rounds = with_factors(rounds)
        if not rounds:
            return cls(np.zeros(0, int), names.concatenate([]), np.zeros(0, bool), np.zeros(0), 0)
        table = across_rounds(rounds, "large_fields")
        return cls(
            factor=table["factor"].to_numpy(),
            field=names.compact(names.concatenate(table["field"].chunks)),
            is_class=table["is_class"].to_numpy(),
            loading=table["loading"].to_numpy(),
            factors=sum(round_.factors for round_ in rounds),
        )

    def vectors(self, place: np.ndarray | None = None, width: int | None = None) -> sp.csr_array:
        """Unit rows, with each name of the dictionary at its `place` (-1 leaves it out)."""
        column = names.codes_of(self.field)
        if place is not None:
            column = place[column]
        kept = column >= 0
        shape = (self.factors, len(self.field.dictionary) if width is None else width)
        cells = (self.factor[kept], column[kept])
        return unit_rows(sp.csr_array((self.loading[kept], cells), shape))


def with_factors(rounds: Sequence[Round]) -> list[Round]:
    return [round_ for round_ in rounds if round_.has_factors]


def across_rounds(rounds: Sequence[Round], name: str) -> pa.Table:
    """One table of each round as one, with the factors numbered from 0 throughout."""
    tables, first = [], 0
    for round_ in rounds:
        table = round_.table(name)
        tables.append(table.set_column(0, "factor", pc.add(table["factor"], first - 1)))
        first += round_.factors
    return pa.concat_tables(tables)


def all_factors(rounds: Sequence[Round]) -> pa.Table:
    """The factor tables of these rounds as one, with `round`, in the order of their signatures."""
    tables = list(factor_parts(rounds))
    return pa.concat_tables(tables, promote_options="default") if tables else pa.table({})


def factor_parts(rounds: Sequence[Round]) -> Iterator[pa.Table]:
    """The same, a part at a time."""
    for number, round_ in enumerate(rounds, 1):
        if round_.has_factors:
            for part in round_.tables["factors"]():
                yield part.add_column(0, "round", pa.array(np.full(len(part), number, np.int32)))


def unit_rows(matrix: sp.csr_array) -> sp.csr_array:
    lengths = np.sqrt(matrix.power(2).sum(axis=1)).clip(1e-30)
    data = matrix.data / np.repeat(lengths, np.diff(matrix.indptr))
    return sp.csr_array((data, matrix.indices, matrix.indptr), matrix.shape)


def best_matches(ours: sp.csr_array, by_name: sp.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """For each of our rows, the nearest column of `by_name`, and their product."""
    nearest, cosine = np.zeros(ours.shape[0], int), np.zeros(ours.shape[0])
    for first in range(0, ours.shape[0], FACTORS_AT_ONCE):
        cosines = ours[first : first + FACTORS_AT_ONCE] @ by_name
        size = np.abs(cosines.data)  # SciPy's own abs would sort each row first
        row = np.repeat(np.arange(first, first + cosines.shape[0]), np.diff(cosines.indptr))
        np.maximum.at(cosine, row, size)
        best = size == cosine[row]
        nearest[row[best]] = by_name.shape[1]
        np.minimum.at(nearest, row[best], cosines.indices[best])
    return nearest, cosine.clip(max=1)
