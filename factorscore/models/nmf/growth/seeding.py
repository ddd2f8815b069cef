"""Where new factors start.

Each paragraph votes for the column, of those that it uses and the factors do not explain, with the
most left to explain. A column that wins enough of its own paragraphs seeds a factor on them.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from factorscore.kernels.growth import unexplained_uses
from factorscore.kernels.rows import Rows, keep_cells, ones_at, product_at, row_of_each
from factorscore.models.nmf.growth.known import Known
from factorscore.models.nmf.growth.state import Growing

LEAST_RESIDUAL = 0.5  # of a use, for it to count as unexplained
LEAST_VOTES = 0.3  # of the column's paragraphs
TIE_BREAK = 1e-3


class Demand(NamedTuple):
    """For each column, sums over its unexplained uses."""

    uses: np.ndarray
    squares: np.ndarray

    def appeal(self, tie_break: np.ndarray, tried: np.ndarray) -> np.ndarray:
        is_candidate = (self.uses >= 2) & ~tried
        return np.where(is_candidate, self.squares + TIE_BREAK * tie_break, 0)

    def winners(self, votes: np.ndarray) -> np.ndarray:
        return (votes > 0) & (votes >= LEAST_VOTES * self.uses)


def residual_of(state: Growing) -> sp.csr_array:
    """The unexplained uses that may seed a factor, unscaled."""
    problem = state.problem
    W, H = state.loadings.W.matrix(state.k), state.loadings.block_H.matrix(state.k)
    X = problem.X.matrix(problem.XT.height)
    rebuilt = product_at(W, H, row_of_each(X), X.indices)
    scales = problem.rows.scale, problem.columns.scale
    left = unexplained_uses(problem.X, rebuilt, *scales, state.ground.only_seed)
    return keep_cells(sp.csr_array((left, X.indices, X.indptr), X.shape), left > LEAST_RESIDUAL)


def demand_of(residual: sp.csr_array, paragraphs: np.ndarray) -> Demand:
    count, width = paragraphs[row_of_each(residual)], residual.shape[1]
    uses = np.bincount(residual.indices, count, width)
    squares = np.bincount(residual.indices, count * residual.data**2, width)
    return Demand(uses.astype(float), squares.astype(float))  # a count of nothing is whole


def planted(state: Growing, residual: sp.csr_array, seeds: np.ndarray, known: Known) -> Growing:
    """The last of the known factors are new. Each has its seed's residual in W, and no H."""
    problem, k = state.problem, len(known.numbers)
    new_W = residual @ ones_at(seeds, np.arange(state.k, k), (problem.XT.height, k))
    new_W.sort_indices()
    new_W.data *= np.repeat(problem.rows.scale, np.diff(new_W.indptr))
    loadings = state.loadings._replace(W=Rows.of(state.loadings.W.matrix(k) + new_W))
    tried = state.ground.tried.copy()
    tried[seeds] = True
    return replace(state, ground=replace(state.ground, tried=tried), known=known, loadings=loadings)
