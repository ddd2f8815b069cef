"""A block's matrix as growth fits it: merged, and weighted so that small things count.

Plain least squares serves the longest paragraphs and the most used fields first. Here a cell's
error has the weight of its row times that of its column, and both fall with size.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from factorscore.corpus.blocks import Block
from factorscore.kernels.hashing import uniform
from factorscore.models.linalg.problem import Problem, make_problem
from factorscore.models.nmf.growth.known import Known
from factorscore.models.nmf.growth.noise import ANY_COLUMN, only_seeds
from factorscore.models.nmf.sharing import Loadings, no_loadings
from factorscore.models.views import View
from factorscore.runtime.sizes import Sized

COLUMN_POWER = -0.45  # of the number of its paragraphs
ROW_POWER = -0.25  # of the sum of its columns' weights


@dataclass(frozen=True)
class Ground(Sized):
    """What growth knows of a block's merged rows and columns."""

    paragraphs: np.ndarray  # that each row stands for
    columns: np.ndarray  # that each column stands for
    row_uses: np.ndarray  # of each of those paragraphs
    column_uses: np.ndarray  # of each of those columns, in all blocks once they are weighted
    only_seed: np.ndarray  # of each row: see `noise`
    tie_break: np.ndarray  # of each column, from its name
    tried: np.ndarray  # the columns that have seeded a factor


@dataclass(frozen=True)
class Growing(Sized):
    """A block's state. The columns of its loadings are the factors that it knows."""

    block: int
    problem: Problem
    ground: Ground
    known: Known
    loadings: Loadings
    before: "Growing | None" = None  # to go back to, if the iteration under way is rejected

    @property
    def k(self) -> int:
        return len(self.known.numbers)


def bare_state(block: Block, view: View) -> Growing:
    """What the view shows of a block, with no factors and no weights yet."""
    X, layout, shown_rows = view.shown(block), block.layout, view.rows(block)
    problem = make_problem(X, shown_rows, layout.shared_ids, layout.owned)
    row_group, column_group = problem.rows.group[shown_rows], problem.columns.group
    seeds = only_seeds(X, layout)[shown_rows]
    only_seed = np.full(problem.X.height, ANY_COLUMN, np.int32)
    only_seed[row_group[seeds >= 0]] = column_group[seeds[seeds >= 0]]
    tie_break = np.zeros(problem.XT.height)
    np.maximum.at(tie_break, column_group, uniform(layout.column_hash))
    paragraphs = np.bincount(row_group, minlength=problem.X.height).astype(np.float32)
    columns = np.bincount(column_group, minlength=problem.XT.height).astype(np.float32)
    ground = Ground(
        paragraphs=paragraphs,
        columns=columns,
        row_uses=_pattern(problem) @ columns,
        column_uses=_pattern(problem).T @ paragraphs,
        only_seed=only_seed,
        tie_break=tie_break,
        tried=np.zeros(problem.XT.height, bool),
    )
    heights = problem.X.height, len(problem.private_scale), problem.shared
    nothing = Loadings(*map(no_loadings, heights))
    return Growing(layout.index, problem, ground, Known.none(), nothing)


def column_weights(users: np.ndarray) -> np.ndarray:
    return users.clip(1) ** np.float32(COLUMN_POWER)


def weighted(state: Growing, users: np.ndarray) -> Growing:
    """`users` is how many paragraphs of all blocks use each column."""
    weights = column_weights(users)
    lengths = _pattern(state.problem) @ (weights * state.ground.columns)
    row_weights = np.where(lengths > 0, lengths, 1) ** np.float32(ROW_POWER)
    problem = state.problem.scaled(np.sqrt(row_weights), np.sqrt(weights))
    return replace(state, problem=problem, ground=replace(state.ground, column_uses=users))


def _pattern(problem: Problem) -> sp.csr_array:
    return problem.X._replace(data=np.ones_like(problem.X.data)).matrix(problem.XT.height)
