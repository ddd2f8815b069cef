"""Giving wasted factors another start.

Where singular values are equal, the NNDSVD start mixes their blocks. Descent can then leave some
factors dead, and some as copies of each other, while other blocks have none. Such factors are
freed, and each starts again from a paragraph that is still badly explained.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from factorscore.kernels.rows import Rows, ones_at, product_at, row_of_each

DEAD = 1e-6  # of the largest factor's sum of squares
PARALLEL = 0.99  # the cosine at which two factors are one
ROWS_TRIED = 50  # for each seed that is wanted


class Surplus(NamedTuple):
    """W @ W_map and H @ H_map rebuild what W and H did, without the `free` factors."""

    free: np.ndarray
    W_map: sp.csr_array
    H_map: sp.csr_array


class Seed(NamedTuple):
    unexplained: float  # the row's sum of squares in the residual
    block: int
    row: int


def find_surplus(W_gram: np.ndarray, H_gram: np.ndarray) -> Surplus | None:
    """Two factors with the same fields, or the same paragraphs, add up to one."""
    squares = W_gram.diagonal() * H_gram.diagonal()
    is_free = squares <= DEAD * squares.max()
    is_taken = is_free.copy()  # a factor takes part in one merge at a time
    W_map, H_map = np.eye(len(squares)), np.eye(len(squares))
    for gram, other_map in ((H_gram, W_map), (W_gram, H_map)):
        for kept, copy in _parallel_pairs(gram):
            if not is_taken[kept] and not is_taken[copy]:
                other_map[copy, kept] = gram[kept, copy] / gram[kept, kept]
                is_taken[kept] = is_taken[copy] = is_free[copy] = True
    if not is_free.any():
        return None
    W_map[:, is_free] = H_map[:, is_free] = 0
    maps = (sp.csr_array(dense.astype(np.float32)) for dense in (W_map, H_map))
    return Surplus(np.flatnonzero(is_free), *maps)


def _parallel_pairs(gram: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(gram.diagonal())
    return np.argwhere(np.triu(gram > PARALLEL * np.outer(lengths, lengths), k=1))


def find_seeds(
    X: sp.csr_array, W: sp.csr_array, H: sp.csr_array, block: int, most: int
) -> list[Seed]:
    """The rows with the most left to explain, each mostly on other columns than those before."""
    row = row_of_each(X)
    squares = (X.data - product_at(W, H, row, X.indices)).clip(0) ** 2
    by_row = np.bincount(row, squares, X.shape[0])
    is_covered = np.zeros(X.shape[1], bool)
    seeds: list[Seed] = []
    for r in np.argsort(-by_row, kind="stable")[: ROWS_TRIED * most]:
        cells = slice(X.indptr[r], X.indptr[r + 1])
        if 2 * squares[cells][is_covered[X.indices[cells]]].sum() < by_row[r]:
            seeds.append(Seed(float(by_row[r]), block, int(r)))
            is_covered[X.indices[cells]] = True
        if len(seeds) == most:
            break
    return seeds


def mapped(loadings: Rows, factor_map: sp.csr_array) -> Rows:
    return Rows.of((loadings.matrix(factor_map.shape[0]) @ factor_map).sorted_indices())


def seeded(W: Rows, surplus: Surplus, seeds: list[Seed], block: int) -> Rows:
    """W without the surplus, and with each of this block's seeds as a free factor's one row."""
    matrix = mapped(W, surplus.W_map).matrix(surplus.W_map.shape[0])
    is_here = np.array([seed.block == block for seed in seeds])
    rows = np.array([seed.row for seed in seeds])[is_here]
    factors = surplus.free[: len(seeds)][is_here]
    return Rows.of(matrix + ones_at(rows, factors, matrix.shape))
