"""From sparse vectors to points in a plane."""

import numpy as np
import scipy.sparse as sp

from factorscore.corpus.blocks import Block
from factorscore.kernels.hashing import salt
from factorscore.kernels.rows import Rows
from factorscore.models.base import Shape
from factorscore.models.pca.model import Pca
from factorscore.models.views import View
from factorscore.runtime.chains import run_here

TRUST_NEIGHBOURS = 10
MANY_POINTS = 1000


def project(vectors: sp.csr_array, method: str, seed: int) -> np.ndarray:
    """By "pca", "mds" or "tsne"."""
    if method == "pca":
        return _principal_components(vectors, seed)
    from sklearn.manifold import TSNE, smacof

    distances = _distances(vectors)
    if method == "mds":
        start = _principal_components(vectors, seed)  # a random one takes five times as many steps
        return smacof(distances, init=start, n_init=1, normalized_stress=False)[0]
    perplexity = min(30, (len(distances) - 1) / 3)
    tsne = TSNE(perplexity=perplexity, metric="precomputed", init="random", random_state=seed)
    if len(distances) > MANY_POINTS:
        tsne.set_params(max_iter=500, angle=0.8)  # over twice as fast, and about as trustworthy
    return tsne.fit_transform(distances)


def trustworthiness(vectors: sp.csr_array, points: np.ndarray) -> float:
    """1 if each point's neighbours in the plane are its neighbours in truth."""
    from sklearn import manifold

    neighbours = min(TRUST_NEIGHBOURS, len(points) // 4)
    distances = _distances(vectors)
    return float(
        manifold.trustworthiness(distances, points, n_neighbors=neighbours, metric="precomputed")
    )


def _principal_components(vectors: sp.csr_array, seed: int) -> np.ndarray:
    X = Rows.of(vectors.sorted_indices()).matrix(vectors.shape[1])
    first = Pca().first_stage(2, View("map", salt(seed, "map")), Shape.of(X))
    _, factors = run_here(first, Block.unnamed(X))
    points = factors.W.toarray().astype(float)
    return np.pad(points, ((0, 0), (0, 2 - points.shape[1])))


def _distances(vectors: sp.csr_array) -> np.ndarray:
    from sklearn.metrics import euclidean_distances

    # Vectors that are full, as those of PCA and word2vec are, multiply far faster when dense.
    vectors = vectors.astype(float)
    is_dense = vectors.nnz > 0.05 * vectors.shape[0] * vectors.shape[1]
    distances = euclidean_distances(vectors.toarray() if is_dense else vectors)
    return np.minimum(distances, distances.T)  # rounding can tell them apart, and MDS refuses that
