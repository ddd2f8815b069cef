"""Fitting each program of a block on its own. The block becomes a block-diagonal matrix."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from factorscore.corpus.blocks import Block, Layout
from factorscore.kernels.programs import Limits, Programs, fit_programs, row_spectra
from factorscore.kernels.rows import Rows, expand, keep_cells, row_of_each, values_at
from factorscore.models.fits import Factors
from factorscore.models.linalg.problem import Problem, make_problem
from factorscore.models.nmf.large_program import fit_large_program
from factorscore.models.nmf.rank import Moments, program_ranks
from factorscore.models.views import View
from factorscore.runtime.chains import run_here
from factorscore.runtime.sizes import Sized

# A program has few cells, and a close fit learns their accidents. Held-out AUC set both limits.
LEAST_GAIN = 5e-3  # of a program's explained sum of squares, in one iteration
FLOOR = 1e-2  # of a factor's largest loading
ENTRIES_AT_ONCE = 400_000
LARGE_PROGRAM = 1000  # distinct paragraphs: the exact SVD costs their cube


class ProgramFits(NamedTuple):
    """The fits of a run of programs. Each one's W, and H, is dense, and they lie end to end."""

    W: np.ndarray
    H: np.ndarray
    ks: np.ndarray
    iterations: np.ndarray  # max_iter + 1 for a fit that did not converge


@dataclass(frozen=True)
class BlockPrograms(Sized):
    problem: Problem  # its indices count from each program's first row and column
    shape: tuple[int, int]  # of the block
    rows: np.ndarray  # the block's row for each of ours, before merging
    columns: np.ndarray
    program_hash: np.ndarray
    row_starts: np.ndarray  # of each program, after merging
    column_starts: np.ndarray
    moments: Moments
    finished: tuple[ProgramFits, ...] = ()

    @classmethod
    def of(cls, X: sp.csr_array, layout: Layout) -> "BlockPrograms":
        rows = np.flatnonzero(np.diff(X.indptr))
        programs, program_of_row = np.unique(layout.program_of_row[rows], return_inverse=True)
        used = layout.by_program(X)[programs].tocsc().tocsr()
        apart = _with_own_columns(X[rows], program_of_row, used)
        no_shared = np.zeros(0, np.int32)
        problem = make_problem(apart, np.ones(len(rows), bool), no_shared, np.ones(used.nnz, bool))
        # Groups are numbered as they appear, and none spans two programs.
        first_rows = np.searchsorted(program_of_row, np.arange(len(programs)))
        row_starts = np.append(problem.rows.group[first_rows], problem.X.height).astype(np.int64)
        first_columns = problem.columns.group[used.indptr[:-1]]
        column_starts = np.append(first_columns, problem.XT.height).astype(np.int64)
        first_cells = apart.indptr[first_rows]
        return cls(
            problem=replace(
                problem,
                X=_localised(problem.X, row_starts, column_starts),
                XT=_localised(problem.XT, column_starts, row_starts),
            ),
            shape=X.shape,
            rows=rows,
            columns=used.indices,
            program_hash=layout.program_hash[programs],
            row_starts=row_starts,
            column_starts=column_starts,
            moments=Moments(
                rows=np.bincount(program_of_row),
                columns=np.diff(used.indptr),
                total=np.add.reduceat(apart.data, first_cells, dtype=float),
                squares=np.add.reduceat(apart.data**2, first_cells, dtype=float),
            ),
        )

    @property
    def waiting(self) -> int:
        return len(self.program_hash) - sum(len(fits.ks) for fits in self.finished)

    def fit_some(self, view: View, max_iter: int) -> "BlockPrograms":
        """Fit the next large program, or the next run of small ones."""
        if not self.waiting:
            return self
        first = len(self.program_hash) - self.waiting
        is_large = np.diff(self.row_starts[first:]) > LARGE_PROGRAM
        if is_large[0]:
            fits = self._fit_large(first, view, max_iter)
        else:
            entries = self.problem.X.indptr[self.row_starts[first:]].astype(np.int64)
            enough = np.searchsorted(entries, entries[0] + ENTRIES_AT_ONCE)
            small = np.argmax(np.append(is_large, True))
            fits = self._fit_small(first, first + int(min(enough, small)), max_iter)
        return replace(self, finished=(*self.finished, fits))

    def _fit_small(self, first: int, stop: int, max_iter: int) -> ProgramFits:
        programs = Programs(
            X=self.problem.X,
            XT=self.problem.XT,
            row_starts=self.row_starts[first : stop + 1],
            column_starts=self.column_starts[first : stop + 1],
            row_scale=self.problem.rows.scale,
            column_scale=self.problem.columns.scale,
        )
        values, vectors = row_spectra(programs)
        ks = program_ranks(values, np.diff(programs.row_starts), self.moments.section(first, stop))
        W, H, iterations = fit_programs(programs, vectors, ks, Limits(FLOOR, LEAST_GAIN, max_iter))
        return ProgramFits(W, H, ks, iterations)

    def _fit_large(self, program: int, view: View, max_iter: int) -> ProgramFits:
        width = self.column_starts[program + 1] - self.column_starts[program]
        X = self.problem.X.section(*self.row_starts[program : program + 2]).matrix(width)
        moments = self.moments.section(program, program + 1)
        chain = fit_large_program(View(view.name, view.salt), moments, max_iter)
        summary, factors = run_here(chain, Block.unnamed(X))
        return ProgramFits(
            W=factors.W.toarray().ravel(),
            H=factors.H.toarray().ravel(),
            ks=np.array([summary.factors]),
            iterations=np.array([summary.iterations if summary.converged else max_iter + 1]),
        )

    def all_fits(self) -> ProgramFits:
        no_loadings, no_counts = np.zeros(0, np.float32), np.zeros(0, int)
        nothing = ProgramFits(no_loadings, no_loadings, no_counts, no_counts)
        return ProgramFits(*map(np.concatenate, zip(nothing, *self.finished, strict=True)))

    def factors(self) -> Factors:
        """On the block's own rows and columns, with the factors numbered program by program."""
        fits, (height, width) = self.all_fits(), self.shape
        W = self.problem.rows.expand(_diagonal(fits.W, np.diff(self.row_starts), fits.ks))
        H = self.problem.columns.expand(_diagonal(fits.H, np.diff(self.column_starts), fits.ks))
        W, H = _placed(W, self.rows, height), _placed(H, self.columns, width)
        return Factors.of(W, H, owned=np.ones(width, bool))


def _with_own_columns(
    X: sp.csr_array, program_of_row: np.ndarray, used: sp.csr_array
) -> sp.csr_array:
    """Give each program its own copy of each column that it uses: one for each cell of `used`."""
    numbers = np.arange(used.nnz, dtype=np.int32).view(np.float32)  # kernels carry only float32
    numbered = sp.csr_array((numbers, used.indices, used.indptr), used.shape)
    column = values_at(numbered, program_of_row[row_of_each(X)], X.indices).view(np.int32)
    return sp.csr_array((X.data, column, X.indptr), (X.shape[0], used.nnz))


def _localised(X: Rows, own_starts: np.ndarray, other_starts: np.ndarray) -> Rows:
    offsets = np.repeat(other_starts[:-1].astype(np.uint32), np.diff(X.indptr[own_starts]))
    return Rows(X.indptr, X.indices - offsets, X.data)


def _diagonal(values: np.ndarray, heights: np.ndarray, ks: np.ndarray) -> sp.csr_array:
    """Dense blocks, end to end, as one sparse matrix."""
    widths = np.repeat(ks, heights)
    row, place = expand(widths)
    factor = np.repeat(np.cumsum(ks) - ks, heights)[row] + place
    indptr = np.append(0, np.cumsum(widths))
    return keep_cells(sp.csr_array((values, factor, indptr), (len(widths), ks.sum())), values > 0)


def _placed(loadings: sp.csr_array, rows: np.ndarray, height: int) -> sp.csr_array:
    """Row i moves to rows[i]. Several may meet, since they load on different programs' factors."""
    cells = (rows[row_of_each(loadings)].astype(np.int32), loadings.indices)
    return sp.csr_array((loadings.data, cells), (height, loadings.shape[1]))
