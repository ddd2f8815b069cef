"""A problem on only some of its rows, and the way back to all of them."""

from dataclasses import dataclass, replace

import numpy as np

from factorscore.kernels.rows import Rows
from factorscore.models.linalg.problem import Merged, Problem
from factorscore.runtime.sizes import Sized


@dataclass(frozen=True)
class Selection(Sized):
    problem: Problem  # with all its rows
    rows: np.ndarray
    private_columns: np.ndarray  # those that the rows use, counted from the first private one

    def all_rows(self, W: Rows) -> Rows:
        return W.scattered(self.rows, self.problem.X.height)

    def all_private_columns(self, H: Rows) -> Rows:
        return H.scattered(self.private_columns, len(self.problem.private_scale))


def select_rows(problem: Problem, is_kept: np.ndarray) -> tuple[Problem, Selection]:
    """Every shared column stays, used or not."""
    rows = np.flatnonzero(is_kept)
    XT = problem.X.matrix(problem.XT.height)[rows].T.tocsr()
    is_used = np.diff(XT.indptr) > 0
    is_used[: problem.shared] = True
    columns = np.flatnonzero(is_used)
    XT = XT[columns]
    smaller = replace(
        problem,
        X=Rows.of(XT.T.tocsr()),
        XT=Rows.of(XT),
        rows=_selected(problem.rows, rows),
        columns=_selected(problem.columns, columns),
    )
    return smaller, Selection(problem, rows, columns[problem.shared :] - problem.shared)


def _selected(merged: Merged, groups: np.ndarray) -> Merged:
    place = np.full(len(merged.scale) + 1, -1, np.int32)  # the last is for group -1
    place[groups] = np.arange(len(groups))
    return Merged(place[merged.group], merged.scale[groups])
