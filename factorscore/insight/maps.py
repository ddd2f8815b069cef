"""Factors, fields or paragraphs as points in two dimensions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.sparse as sp

from factorscore.errors import InputError
from factorscore.insight.clones import bare_vectors
from factorscore.insight.related import loading_vectors
from factorscore.insight.signatures import (
    Signatures,
    across_rounds,
    all_factors,
    unit_rows,
    with_factors,
)
from factorscore.io import names
from factorscore.kernels.hashing import mix, salt
from factorscore.results.result import Result
from factorscore.runtime.blas import one_blas_thread

KINDS = ("factors", "fields", "paragraphs")
MOST_POINTS = {"pca": None, "mds": 1000, "tsne": 3000}
MOST_FACTORS = 512  # as points, or as dimensions
TRUST_POINTS, TRUST_NEIGHBOURS = 2000, 10
ROWS_PER_CHUNK = 20_000


@dataclass(frozen=True)
class Map:
    """`points` has `name`, `group`, `x` and `y`. Trustworthiness is 1 if neighbours here are neighbours in truth."""

    of: str
    method: str
    points: pd.DataFrame
    trustworthiness: float
    total: int  # points, before any were left out
    note: str


def make_map(
    result: Result, of: str = "factors", method: str = "pca", *, round: int = 1, seed: int = 42
) -> Map:
    """Map the "factors" of all rounds, or one round's "fields" or "paragraphs", by "pca", "mds" or "tsne"."""
    if of not in KINDS or method not in MOST_POINTS or not 1 <= round <= len(result.rounds):
        raise InputError(
            f"A map is of {', '.join(KINDS)}; by {', '.join(MOST_POINTS)}; and of round 1 to {len(result.rounds)}."
        )
    points, vectors, total, note = (
        _factor_points(result) if of == "factors" else _row_points(result, of, round)
    )
    if len(points) < 4:
        raise InputError(
            f"A map needs four points or more, and there are {len(points)}. Raise --k, or map fields."
        )
    if len(points) > (most := MOST_POINTS[method] or len(points)):
        chosen = _sample(points, most, seed)
        points, vectors = points.iloc[chosen].reset_index(drop=True), vectors[chosen]
        note = f"a sample of {most:,} of the {total:,} {of}, drawn with seed {seed}"
    place = project(vectors, method, seed)
    checked = _sample(points, TRUST_POINTS, seed)
    return Map(
        of,
        method,
        points.assign(x=place[:, 0], y=place[:, 1]),
        _trust(vectors[checked], place[checked]),
        total,
        note,
    )


def factor_coordinates(result: Result, chosen: np.ndarray) -> np.ndarray:
    """Principal coordinates of some factors.

    Two are near if the same programs use them, or their fields are named alike. Their loadings would not do:
    most factors are at right angles to each other.
    """
    rounds = with_factors(result.rounds)
    users = across_rounds(rounds, "programs")
    by_program = sp.csr_array(
        (users["share"].to_numpy(), (users["factor"].to_numpy(), names.distinct(users["program"])))
    )
    vectors = unit_rows(
        sp.hstack([unit_rows(by_program), abs(bare_vectors(Signatures.of(rounds)))], format="csr")[
            chosen
        ]
    )
    gram = (vectors @ vectors.T).toarray()
    with one_blas_thread():
        values, directions = np.linalg.eigh(
            gram - gram.mean(axis=0) - gram.mean(axis=1)[:, None] + gram.mean()
        )
    return (directions * np.sqrt(values.clip(0)))[:, ::-1]


def project(vectors: sp.csr_array | np.ndarray, method: str, seed: int) -> np.ndarray:
    if vectors.shape[1] < 3:
        return np.pad(_dense(vectors), ((0, 0), (0, 2)))[:, :2]
    if method == "pca":
        return _principal_components(vectors)
    from sklearn.manifold import TSNE, smacof
    from sklearn.metrics import pairwise_distances

    dense = _dense(vectors)
    if method == "mds":
        return smacof(
            pairwise_distances(dense), n_init=1, random_state=seed, normalized_stress=False
        )[0]
    return TSNE(
        perplexity=min(30, (len(dense) - 1) / 3), init="random", random_state=seed
    ).fit_transform(dense)


def _principal_components(vectors: sp.csr_array | np.ndarray) -> np.ndarray:
    import dask
    import dask.array as da
    from dask_ml.decomposition import PCA

    pieces = [
        vectors[first : first + ROWS_PER_CHUNK]
        for first in range(0, vectors.shape[0], ROWS_PER_CHUNK)
    ]
    tall = da.concatenate(
        [da.from_delayed(dask.delayed(_dense)(piece), piece.shape, float) for piece in pieces]
    )
    with (
        dask.config.set(scheduler="threads"),
        np.errstate(invalid="ignore"),
    ):  # the loadings are here, not on a cluster
        return PCA(2, svd_solver="full").fit_transform(tall).compute()


def _dense(vectors: sp.csr_array | np.ndarray) -> np.ndarray:
    return (vectors if isinstance(vectors, np.ndarray) else vectors.toarray()).astype(float)


def _factor_points(result: Result) -> tuple[pd.DataFrame, np.ndarray, int, str]:
    factors = all_factors(result.rounds).to_pandas()
    if factors.empty:
        raise InputError("This result has no factors to map. Map its fields, or use another model.")
    chosen = np.sort(np.argsort(-factors["strength"].to_numpy(), kind="stable")[:MOST_FACTORS])
    points = factors.iloc[chosen].rename(columns={"kind": "group"})[
        ["name", "group", "round", "factor"]
    ]
    note = (
        f"the {len(chosen):,} strongest of {len(factors):,} factors"
        if len(chosen) < len(factors)
        else ""
    )
    return points.reset_index(drop=True), factor_coordinates(result, chosen), len(factors), note


def _row_points(
    result: Result, of: str, number: int
) -> tuple[pd.DataFrame, sp.csr_array, int, str]:
    round_ = result.rounds[number - 1]
    name, vectors = loading_vectors([round_], of)
    note = (
        f"on the {MOST_FACTORS} strongest of {round_.factors:,} factors"
        if round_.factors > MOST_FACTORS
        else ""
    )
    vectors = vectors[:, :MOST_FACTORS]
    loaded = np.flatnonzero(np.diff(vectors.indptr))
    titles = (
        round_.factor_table["name"].to_numpy()
        if "factors" in round_.tables
        else np.full(round_.factors, of)
    )
    points = pd.DataFrame({"name": name.take(loaded), "group": titles[_strongest(vectors[loaded])]})
    return points, unit_rows(vectors[loaded]), len(name), note


def _strongest(vectors: sp.csr_array) -> np.ndarray:
    size = np.abs(vectors.data)
    peaks = np.flatnonzero(
        size == np.repeat(np.maximum.reduceat(size, vectors.indptr[:-1]), np.diff(vectors.indptr))
    )
    return vectors.indices[peaks[np.searchsorted(peaks, vectors.indptr[:-1])]]


def _sample(points: pd.DataFrame, most: int, seed: int) -> np.ndarray:
    hashes = mix(
        names.hashes(names.contiguous(pa.array(points["name"])).cast(names.TEXT)), salt(seed, "map")
    )
    return np.sort(np.argsort(hashes, kind="stable")[:most])


def _trust(vectors: sp.csr_array | np.ndarray, place: np.ndarray) -> float:
    from sklearn.manifold import trustworthiness

    return float(
        trustworthiness(_dense(vectors), place, n_neighbors=min(TRUST_NEIGHBOURS, len(place) // 4))
    )
