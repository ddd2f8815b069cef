"""Fitting each program of a block on its own. The block becomes a matrix with one diagonal block a program."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from factorscore.corpus.blocks import Layout
from factorscore.kernels.programs import fit_programs, row_spectra
from factorscore.kernels.rows import Rows, expand, keep_cells, row_of_each, values_at
from factorscore.models.fits import Factors
from factorscore.models.linalg.problem import Problem, make_problem
from factorscore.models.nmf.rank import Moments, program_ranks
from factorscore.runtime.sizes import Sized

# A program has few cells, and a close fit learns their accidents. Both limits were set by held-out AUC.
LEAST_GAIN = 5e-3  # of a program's explained sum of squares, in one iteration
FLOOR = 1e-2  # of a factor's largest loading
ENTRIES_AT_ONCE = 400_000


class Slice(NamedTuple):
    """The fits of some programs."""

    W: np.ndarray
    H: np.ndarray
    ks: np.ndarray
    iterations: np.ndarray


@dataclass(frozen=True)
class SmallPrograms(Sized):
    problem: Problem  # its indices count from each program's first row and column
    shape: tuple[int, int]  # of the block
    rows: np.ndarray  # the block's row for each of ours, before merging
    columns: np.ndarray
    program_hash: np.ndarray
    row_starts: np.ndarray  # of each program, after merging
    column_starts: np.ndarray
    moments: Moments
    done: tuple[Slice, ...] = ()

    @classmethod
    def of(cls, X: sp.csr_array, layout: Layout) -> "SmallPrograms":
        rows = np.flatnonzero(np.diff(X.indptr))
        programs, program_of_row = np.unique(layout.program_of_row[rows], return_inverse=True)
        own = layout.by_program(X)[programs].tocsc().tocsr()
        own.data = np.arange(own.nnz, dtype=np.int32).view(
            np.float32
        )  # each program's own copy of each of its columns
        cells = X[rows]
        copy = values_at(own, program_of_row[row_of_each(cells)], cells.indices).view(np.int32)
        apart = sp.csr_array((cells.data, copy, cells.indptr), (len(rows), own.nnz))
        problem = make_problem(
            apart, np.ones(len(rows), bool), np.zeros(0, np.int32), np.ones(own.nnz, bool)
        )
        first_rows = np.searchsorted(program_of_row, np.arange(len(programs)))
        # Groups are numbered as they appear, and none spans two programs.
        row_starts = np.append(problem.rows.group[first_rows], problem.X.height).astype(np.int64)
        column_starts = np.append(problem.columns.group[own.indptr[:-1]], problem.XT.height).astype(
            np.int64
        )
        local_X, local_XT = (
            _localised(problem.X, row_starts, column_starts),
            _localised(problem.XT, column_starts, row_starts),
        )
        sums = (
            np.add.reduceat(values, cells.indptr[first_rows], dtype=float)
            for values in (cells.data, cells.data**2)
        )
        moments = Moments(np.bincount(program_of_row), np.diff(own.indptr), *sums)
        problem, hashes = replace(problem, X=local_X, XT=local_XT), layout.program_hash[programs]
        return cls(problem, X.shape, rows, own.indices, hashes, row_starts, column_starts, moments)

    @property
    def fitted(self) -> int:
        return sum(len(part.ks) for part in self.done)

    @property
    def waiting(self) -> int:
        return len(self.program_hash) - self.fitted

    def fit_some(self, max_iter: int) -> "SmallPrograms":
        if not self.waiting:
            return self
        problem, first = self.problem, self.fitted
        entries = problem.X.indptr[self.row_starts].astype(np.int64)
        stop = min(
            np.searchsorted(entries, entries[first] + ENTRIES_AT_ONCE), len(self.program_hash)
        )
        bounds = self.row_starts[first : stop + 1], self.column_starts[first : stop + 1]
        values, vectors = row_spectra(problem.XT, *bounds, problem.columns.scale)
        ks = program_ranks(
            values, np.diff(bounds[0]), Moments(*(part[first:stop] for part in self.moments))
        )
        scales = problem.rows.scale, problem.columns.scale
        W, H, iterations = fit_programs(
            problem.X, problem.XT, *bounds, *scales, vectors, ks, FLOOR, LEAST_GAIN, max_iter
        )
        return replace(self, done=(*self.done, Slice(W, H, ks, iterations)))

    def all_done(self) -> Slice:
        nothing = Slice(
            np.zeros(0, np.float32), np.zeros(0, np.float32), np.zeros(0, int), np.zeros(0, int)
        )
        return Slice(*map(np.concatenate, zip(nothing, *self.done, strict=True)))

    def factors(self) -> Factors:
        """On the block's own rows and columns, with the factors numbered program by program."""
        done, problem = self.all_done(), self.problem
        W = problem.rows.expand(_diagonal(done.W, np.diff(self.row_starts), done.ks))
        H = problem.columns.expand(_diagonal(done.H, np.diff(self.column_starts), done.ks))
        return Factors.of(
            _placed(W, self.rows, self.shape[0]),
            _placed(H, self.columns, self.shape[1]),
            np.ones(self.shape[1], bool),
        )


def _localised(X: Rows, own_starts: np.ndarray, other_starts: np.ndarray) -> Rows:
    return X._replace(
        indices=X.indices
        - np.repeat(other_starts[:-1].astype(np.uint32), np.diff(X.indptr[own_starts]))
    )


def _diagonal(values: np.ndarray, heights: np.ndarray, ks: np.ndarray) -> sp.csr_array:
    """Dense blocks, end to end, as one sparse matrix."""
    widths = np.repeat(ks, heights)
    row, place = expand(widths)
    factor = np.repeat(np.cumsum(ks) - ks, heights)[row] + place
    return keep_cells(
        sp.csr_array((values, factor, np.append(0, np.cumsum(widths))), (len(widths), ks.sum())),
        values > 0,
    )


def _placed(loadings: sp.csr_array, rows: np.ndarray, height: int) -> sp.csr_array:
    """Row i moves to rows[i]. Several may meet, since they load on different programs' factors."""
    cells = (rows[row_of_each(loadings)].astype(np.int32), loadings.indices)
    return sp.csr_array((loadings.data, cells), (height, loadings.shape[1]))
