"""A block made as small as least squares allows.

Equal rows merge into one, scaled by the square root of their count, and so do equal private
columns. The loss cannot tell the difference.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from factorscore.kernels.rows import Rows, group_equal_rows, row_of_each
from factorscore.runtime.sizes import Sized


@dataclass(frozen=True)
class Merged(Sized):
    """How the rows, or the columns, were merged."""

    group: np.ndarray  # of each original; -1 for one that is left out
    scale: np.ndarray  # of each group

    def expand(self, loadings: sp.csr_array) -> sp.csr_array:
        """The originals' loadings, from those of the groups."""
        data = loadings.data / np.repeat(self.scale, np.diff(loadings.indptr))
        indptr = np.append(loadings.indptr, loadings.indptr[-1])  # an empty last row, for group -1
        shape = (loadings.shape[0] + 1, loadings.shape[1])
        return sp.csr_array((data, loadings.indices, indptr), shape)[self.group]


@dataclass(frozen=True)
class Problem(Sized):
    X: Rows
    XT: Rows
    rows: Merged
    columns: Merged
    shared_ids: np.ndarray  # shared columns come first, and are never merged
    owned: np.ndarray  # of the original columns
    whole: "Problem | None" = None  # with the entries that `thinning` left out, if they are wanted

    @property
    def shared(self) -> int:
        return len(self.shared_ids)

    @property
    def shared_XT(self) -> Rows:
        return self.XT.section(0, self.shared)

    @property
    def private_XT(self) -> Rows:
        return self.XT.section(self.shared, self.XT.height)

    @property
    def private_scale(self) -> np.ndarray:
        return self.columns.scale[self.shared :]

    def scaled(self, rows: np.ndarray, columns: np.ndarray) -> "Problem":
        """With each row and column multiplied by a number, which `Merged.expand` takes out."""
        return replace(
            self,
            X=_scaled(self.X, rows, columns),
            XT=_scaled(self.XT, columns, rows),
            rows=replace(self.rows, scale=self.rows.scale * rows),
            columns=replace(self.columns, scale=self.columns.scale * columns),
        )


def _scaled(X: Rows, rows: np.ndarray, columns: np.ndarray) -> Rows:
    scale = np.repeat(rows, np.diff(X.indptr)) * columns[X.indices]
    return Rows(X.indptr, X.indices, X.data * scale)


def make_problem(
    X: sp.csr_array, rows: np.ndarray, shared_ids: np.ndarray, owned: np.ndarray
) -> Problem:
    """`rows` says which rows of X take part; the others are empty."""
    shared = np.arange(len(shared_ids), dtype=np.int32)
    row_group, row_leaders = _equal_rows(Rows.of(X))
    row_scale = _root_counts(row_group[rows], len(row_leaders))
    XT = X[row_leaders].T.tocsr()
    private_group, private_leaders = _equal_rows(Rows.of(XT).section(len(shared), XT.shape[0]))
    column_group = np.concatenate([shared, private_group + len(shared)])
    XT = XT[np.concatenate([shared, private_leaders + len(shared)])]
    column_scale = _root_counts(column_group, XT.shape[0])
    XT.data *= column_scale[row_of_each(XT)] * row_scale[XT.indices]
    return Problem(
        X=Rows.of(XT.T.tocsr()),
        XT=Rows.of(XT),
        rows=Merged(np.where(rows, row_group, -1), row_scale),
        columns=Merged(column_group, column_scale),
        shared_ids=shared_ids,
        owned=owned,
    )


def _equal_rows(X: Rows) -> tuple[np.ndarray, np.ndarray]:
    return group_equal_rows(X, X.data.view(np.uint32))


def _root_counts(group: np.ndarray, groups: int) -> np.ndarray:
    """A group of rows that are all left out is empty, so any scale but zero will do for it."""
    return np.sqrt(np.bincount(group, minlength=groups).clip(1e-12)).astype(np.float32)
