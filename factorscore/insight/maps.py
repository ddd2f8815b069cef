"""Factors, fields or paragraphs as points in two dimensions."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.sparse as sp

from factorscore.errors import InputError
from factorscore.insight.naming import bare_names, is_filler
from factorscore.insight.projection import project, trustworthiness
from factorscore.insight.signatures import (
    Signatures,
    across_rounds,
    all_factors,
    unit_rows,
    with_factors,
)
from factorscore.insight.vectors import loading_vectors
from factorscore.io import names
from factorscore.kernels.hashing import mix, salt
from factorscore.results.result import Result
from factorscore.results.round import Round

KINDS = ("factors", "fields", "paragraphs")
MOST_POINTS = {"pca": None, "mds": 1000, "tsne": 3000}
TRUST_POINTS = 2000
LEAST_POINTS = 4


@dataclass(frozen=True)
class Map:
    """Points in a plane. `make_map` makes these, and `plot` draws them.

    Parameters
    ----------
    of : str
        "factors", "fields" or "paragraphs".
    method : str
        "pca", "mds" or "tsne".
    points : pandas.DataFrame
        `name`, `group`, `x` and `y`.
    trustworthiness : float
        1 if each point's neighbours in the map are its neighbours in truth.
    total : int
        The number of points before any were left out.
    note : str
        What was left out, if anything.

    Examples
    --------
    >>> import factorscore as fs
    >>> fs.generate("planted", "planted")
    >>> fs.make_map(fs.score("planted", [(4, 2)]), "fields").total
    10
    """

    of: str
    method: str
    points: pd.DataFrame
    trustworthiness: float
    total: int
    note: str


class _Points(NamedTuple):
    labels: pd.DataFrame
    vectors: sp.csr_array

    def take(self, rows: np.ndarray) -> "_Points":
        return _Points(self.labels.iloc[rows].reset_index(drop=True), self.vectors[rows])


def make_map(
    result: Result, of: str = "factors", method: str = "pca", *, round: int = 1, seed: int = 42
) -> Map:
    """Place a result's factors, fields or paragraphs in two dimensions.

    Parameters
    ----------
    result : Result
        With its loadings, for fields or paragraphs.
    of : {"factors", "fields", "paragraphs"}
        The factors are those of all rounds.
    method : {"pca", "mds", "tsne"}
        PCA places every point. The others place a sample of 1,000 and of 3,000.
    round : int, default 1
        The round whose fields or paragraphs are placed.
    seed : int, default 42
        For the sample and the layout.

    Returns
    -------
    Map

    Examples
    --------
    >>> import factorscore as fs
    >>> fs.generate("planted", "planted")
    >>> chart = fs.make_map(fs.score("planted", [(4, 2)]), "paragraphs")
    >>> chart.points.columns.tolist()
    ['name', 'group', 'x', 'y']
    """
    _check_options(result, of, method, round)
    points = _factors(result) if of == "factors" else _rows(result.rounds[round - 1], of)
    total, note = len(points.labels), ""
    if total < LEAST_POINTS:
        raise InputError(
            f"A map needs four points or more, and there are {total}. Raise `k`, or map fields."
        )
    most = MOST_POINTS[method] or total
    if total > most:
        points = points.take(_sample(points.labels, most, seed))
        note = f"a sample of {most:,} of the {total:,} {of}, drawn with seed {seed}"
    place = project(points.vectors, method, seed)
    checked = _sample(points.labels, TRUST_POINTS, seed)
    trust = trustworthiness(points.vectors[checked], place[checked])
    return Map(of, method, points.labels.assign(x=place[:, 0], y=place[:, 1]), trust, total, note)


def factor_vectors(result: Result) -> sp.csr_array:
    """Two factors are near if the same programs use them, or their fields are named alike.

    Their loadings would not do: most factors are at right angles to each other.
    """
    rounds = with_factors(result.rounds)
    users = across_rounds(rounds, "programs")
    cells = (users["factor"].to_numpy(), names.distinct(users["program"]))
    by_program = unit_rows(sp.csr_array((users["share"].to_numpy(), cells)))
    by_name = abs(_bare_vectors(Signatures.of(rounds)))
    return unit_rows(sp.hstack([by_program, by_name], format="csr"))


def _bare_vectors(signatures: Signatures) -> sp.csr_array:
    bare = bare_names(signatures.field.dictionary).dictionary_encode()
    place = np.where(is_filler(bare.dictionary), -1, np.arange(len(bare.dictionary)))
    return signatures.vectors(place[names.codes_of(bare)], len(bare.dictionary))


def _check_options(result: Result, of: str, method: str, number: int) -> None:
    if of not in KINDS:
        raise InputError(f"`of` is one of {', '.join(KINDS)}; not {of!r}.")
    if method not in MOST_POINTS:
        raise InputError(f"`method` is one of {', '.join(MOST_POINTS)}; not {method!r}.")
    if not 1 <= number <= len(result.rounds):
        raise InputError(f"`round` is from 1 to {len(result.rounds)}, not {number}.")


def _factors(result: Result) -> _Points:
    factors = all_factors(result.rounds).to_pandas()
    if factors.empty:
        raise InputError("This result has no factors to map. Map its fields, or use another model.")
    labels = factors.rename(columns={"kind": "group"})[["name", "group", "round", "factor"]]
    return _Points(labels, factor_vectors(result))


def _rows(round_: Round, of: str) -> _Points:
    """Each field or paragraph is grouped by its strongest factor."""
    named = loading_vectors([round_], of)
    group = of
    if round_.has_factors:
        group = round_.factor_table["name"].to_numpy()[_strongest(named.vectors)]
    return _Points(pd.DataFrame({"name": named.names, "group": group}), unit_rows(named.vectors))


def _strongest(vectors: sp.csr_array) -> np.ndarray:
    """The column of each row's largest magnitude. SciPy's argmax loops over the rows in Python."""
    size, starts = np.abs(vectors.data), vectors.indptr[:-1]
    largest = np.repeat(np.maximum.reduceat(size, starts), np.diff(vectors.indptr))
    peaks = np.flatnonzero(size == largest)
    return vectors.indices[peaks[np.searchsorted(peaks, starts)]]


def _sample(labels: pd.DataFrame, most: int, seed: int) -> np.ndarray:
    text = names.contiguous(pa.array(labels["name"])).cast(names.TEXT)
    hashes = mix(names.hashes(text), salt(seed, "map"))
    return np.sort(np.argsort(hashes, kind="stable")[:most])
