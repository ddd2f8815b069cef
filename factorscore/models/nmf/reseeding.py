"""Giving wasted factors another start.

Where singular values are equal, the NNDSVD start mixes their blocks. Descent can then leave some
factors dead, and some as copies of each other, while other blocks have none. Such factors are
freed, and each starts again from a paragraph that is still badly explained. A fit with very many
factors starts most of them in that way.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from factorscore.kernels.rows import Rows, keep_cells, ones_at, product_at, row_of_each
from factorscore.kernels.seeds import alignments, keep_apart

DEAD = 1e-6  # of the largest factor's sum of squares
PARALLEL = 0.99  # the cosine at which two factors are one
ROWS_TRIED = 50  # for each seed that is wanted
LEFT = 0.2  # of an entry: a seed takes no account of one with less left


class Surplus(NamedTuple):
    """W @ W_map and H @ H_map rebuild what W and H did, without the `free` factors."""

    free: np.ndarray
    W_map: sp.csr_array
    H_map: sp.csr_array
    has_loadings: bool  # whether any free factor does


class Seed(NamedTuple):
    gain: float  # in the explained sum of squares
    block: int
    row: int


def find_surplus(
    W_gram: np.ndarray, H_gram: np.ndarray, seeds: Sequence[Seed] = ()
) -> Surplus | None:
    """Dead factors, copies, and those weaker than a seed that is left over. Seeds come best first.

    Two factors with the same fields, or the same paragraphs, add up to one.
    """
    squares = W_gram.diagonal() * H_gram.diagonal()
    k, is_free = len(squares), squares <= DEAD * squares.max()
    is_taken = is_free.copy()  # a factor takes part in one kind of merge at a time
    W_map, H_map = (sp.eye_array(k, dtype=np.float32, format="lil") for _ in range(2))
    for gram, other_map in ((H_gram, W_map), (W_gram, H_map)):
        may_keep = ~is_taken
        for kept, copy in _parallel_pairs(gram):
            if may_keep[kept] and not is_free[kept] and not is_taken[copy]:
                other_map[copy, kept] = gram[kept, copy] / gram[kept, kept]
                is_taken[kept] = is_taken[copy] = is_free[copy] = True
    weakest = np.flatnonzero(~is_taken)[np.argsort(squares[~is_taken], kind="stable")]
    for factor, seed in zip(weakest, seeds[is_free.sum() :], strict=False):
        is_free[factor] = seed.gain > squares[factor]
    if not is_free.any():
        return None
    W_map, H_map = (keep_cells(M, ~is_free[M.indices]) for M in map(sp.csr_array, (W_map, H_map)))
    return Surplus(np.flatnonzero(is_free), W_map, H_map, bool(squares[is_free].any()))


def _parallel_pairs(gram: np.ndarray) -> np.ndarray:
    lengths, pairs = np.sqrt(gram.diagonal()), np.argwhere(np.triu(gram > 0, k=1))
    return pairs[gram[*pairs.T] > PARALLEL * lengths[pairs].prod(axis=1)]


def unexplained(X: sp.csr_array, W: sp.csr_array, H: sp.csr_array) -> sp.csr_array:
    """The residual, at those entries of which a good part is left."""
    left = (X.data - product_at(W, H, row_of_each(X), X.indices)).astype(np.float32)
    return keep_cells(sp.csr_array((left, X.indices, X.indptr), X.shape), left > LEFT * X.data)


def column_squares(R: sp.csr_array) -> np.ndarray:
    return np.bincount(R.indices, np.square(R.data), R.shape[1]).astype(float)


def find_seeds(R: sp.csr_array, squares: np.ndarray, block: int, most: int) -> list[Seed]:
    """The rows of a residual that would explain the most of it, if each were a factor's H.

    `squares` are the columns' own, over all blocks. They give each row's gain if its columns were
    parallel, and the block's own rows show how far they are.
    """
    lengths = np.sqrt(R.power(2).sum(axis=1))
    reach = R @ np.sqrt(squares) / lengths.clip(1e-30)
    rows = np.argsort(-reach, kind="stable")[: min(ROWS_TRIED * most, np.count_nonzero(reach))]
    aligned, sums = np.empty(len(rows)), np.zeros(R.shape[0], np.float32)
    alignments(Rows.of(R), Rows.of(R.T.tocsr()), rows, out=aligned, sums=sums)
    gains = np.square(reach[rows] * aligned)
    order, is_apart = np.argsort(-gains, kind="stable"), np.empty(len(rows), bool)
    keep_apart(Rows.of(R), rows[order], squares, out=is_apart)
    return [Seed(float(gains[i]), block, int(rows[i])) for i in order[is_apart][:most]]


def mapped(loadings: Rows, factor_map: sp.csr_array) -> Rows:
    return Rows.of((loadings.matrix(factor_map.shape[0]) @ factor_map).sorted_indices())


def seeded(W: Rows, surplus: Surplus, seeds: list[Seed], block: int) -> Rows:
    """W without the surplus, and with each of this block's seeds as a free factor's one row."""
    matrix = mapped(W, surplus.W_map).matrix(surplus.W_map.shape[0])
    is_here = np.array([seed.block == block for seed in seeds], bool)
    rows = np.array([seed.row for seed in seeds], int)[is_here]
    factors = surplus.free[: len(seeds)][is_here]
    return Rows.of(matrix + ones_at(rows, factors, matrix.shape))
