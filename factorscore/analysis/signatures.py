"""Factors as vectors over names, so that they compare across rounds, runs and programs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from factorscore.analysis.results import Round
from factorscore.corpus import names

FLOOR = 0.1  # of a factor's largest loading
FACTORS_AT_ONCE = 512


@dataclass(frozen=True)
class Signatures:
    """The large field loadings of the factors of some rounds, which are numbered from 0 throughout."""

    factor: np.ndarray
    field: pa.DictionaryArray
    is_class: np.ndarray
    loading: np.ndarray
    factors: int

    @classmethod
    def of(cls, rounds: Sequence[Round]) -> "Signatures":
        parts, first = [], 0
        for round_ in with_factors(rounds):
            parts += list(_large_loadings(round_, first))
            first += round_.factors
        factor, is_class, loading = (
            np.concatenate([np.zeros(0, kind), *(part[name].to_numpy() for part in parts)])
            for name, kind in (("factor", np.int32), ("is_class", bool), ("loading", np.float32))
        )
        return cls(factor, names.concatenate([names.compact(names.whole(p["field"])) for p in parts]), is_class, loading, first)

    def vectors(self, place: np.ndarray | None = None, width: int | None = None) -> sp.csr_array:
        """Unit rows, with each name of the dictionary at its `place` (-1 leaves it out)."""
        column = names.codes_of(self.field) if place is None else place[names.codes_of(self.field)]
        kept, width = column >= 0, len(self.field.dictionary) if width is None else width
        return unit_rows(sp.csr_array((self.loading[kept], (self.factor[kept], column[kept])), (self.factors, width)))


def with_factors(rounds: Sequence[Round]) -> list[Round]:
    """Those whose dimensions are groups of fields."""
    return [round_ for round_ in rounds if "top_fields" in round_.tables]


def all_factors(rounds: Sequence[Round]) -> pa.Table:
    """The factor tables of these rounds as one, with `round`, in the order of their signatures."""
    numbered = [(n, round_.table("factors")) for n, round_ in enumerate(rounds, 1) if "top_fields" in round_.tables]
    tables = [table.add_column(0, "round", pa.array(np.full(len(table), n, np.int32))) for n, table in numbered]
    return pa.concat_tables(tables, promote_options="default") if tables else pa.table({})


def unit_rows(matrix: sp.csr_array) -> sp.csr_array:
    lengths = np.sqrt(matrix.power(2).sum(axis=1)).clip(1e-30)
    return sp.csr_array((matrix.data / np.repeat(lengths, np.diff(matrix.indptr)), matrix.indices, matrix.indptr), matrix.shape)


def best_matches(ours: sp.csr_array, theirs: sp.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """For each of our unit rows: their nearest, and its cosine. Only rows with a name in common are compared."""
    nearest, cosine, by_name = np.zeros(ours.shape[0], int), np.zeros(ours.shape[0]), theirs.T.tocsr()
    for first in range(0, ours.shape[0] if theirs.shape[0] else 0, FACTORS_AT_ONCE):
        cosines = abs(ours[first : first + FACTORS_AT_ONCE] @ by_name)
        row = np.repeat(np.arange(first, first + cosines.shape[0]), np.diff(cosines.indptr))
        np.maximum.at(cosine, row, cosines.data)
        best = cosines.data == cosine[row]
        nearest[row[best]] = theirs.shape[0]
        np.minimum.at(nearest, row[best], cosines.indices[best])
    return nearest, cosine.clip(max=1)


def _large_loadings(round_: Round, first: int) -> Iterator[pa.Table]:
    tops = round_.table("top_fields")
    peak = np.zeros(round_.factors + 1, np.float32)
    np.maximum.at(peak, tops["factor"].to_numpy(), np.abs(tops["loading"].to_numpy()))
    for table in round_.tables["fields"]():
        for part in table.to_batches():
            part = part.filter(np.abs(part["loading"].to_numpy()) >= FLOOR * peak[part["factor"].to_numpy()])
            yield pa.table(part.set_column(0, "factor", pc.add(part["factor"], pa.scalar(first - 1, pa.int32()))))
