"""A round in which each program is factorised on its own, with its own k.

Small programs are fitted inside their blocks. One that is large, or cut across blocks, runs the chain of a global
fit on its own rows.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import scipy.sparse as sp

from factorscore.corpus.blocks import Block
from factorscore.kernels.rows import keep_cells
from factorscore.models.base import Model, Shape
from factorscore.models.canonical import Canonical
from factorscore.models.fits import Factors, Summary
from factorscore.models.linalg.svd import RandomBasis, Spectrum
from factorscore.models.nmf.nndsvd import NmfStart
from factorscore.models.nmf.rank import Moments, program_ranks
from factorscore.models.nmf.small_programs import SmallPrograms
from factorscore.models.views import View
from factorscore.runtime.stages import Done, Stage, Together
from factorscore.runtime.sums import Largest, SomeRows, add_all

LARGE_PROGRAM = 1000  # paragraphs
MOST_FACTORS = 128  # of a large program


@dataclass(frozen=True)
class PerProgram(Model):
    name = "nmf"
    leaves_residual = True

    def first_stage(self, k: int, view: View, shape: Shape) -> Stage:
        return _Sort(view, self.max_iter, shape.shared_columns)

    def bytes_per_fit(self, k: int, shape: Shape) -> float:
        return 40 * shape.entries


@dataclass(frozen=True)
class _OneProgram(View):
    whole: View
    program: np.uint64

    def rows(self, block: Block) -> np.ndarray:
        return self.whole.rows(block) & (
            block.layout.program_hash[block.layout.program_of_row] == self.program
        )

    def shown(self, block: Block) -> sp.csr_array:
        return _only_rows(self.whole.shown(block), self.rows(block))


def _only_rows(X: sp.csr_array, rows: np.ndarray) -> sp.csr_array:
    return keep_cells(X, np.repeat(rows, np.diff(X.indptr)))


@dataclass(frozen=True)
class _ChooseRank(NmfStart):
    moments: Moments

    def descend(self, spectrum: Spectrum) -> Stage:
        values = spectrum.values[: self.k]
        return self.start_from(
            spectrum, int(program_ranks(values, np.array([len(values)]), self.moments)[0])
        )


@dataclass(frozen=True)
class _Sort(Stage):
    """Set the large programs apart from the small."""

    view: View
    max_iter: int
    shared_columns: int

    def work(self, state: Block) -> tuple[tuple, list]:
        layout, X = state.layout, self.view.shown(state)
        is_large = (
            np.bincount(layout.program_of_row, minlength=len(layout.program_hash)) > LARGE_PROGRAM
        ) | layout.cut
        reports = []
        for program in np.flatnonzero(is_large):
            part = _only_rows(X, layout.program_of_row == program)
            used = np.bincount(part.indices, minlength=X.shape[1]) > 0
            sums = (
                np.count_nonzero(np.diff(part.indptr)),
                int(used[layout.shared :].sum()),
                part.data.sum(dtype=float),
            )
            shared = SomeRows(layout.shared_ids, used[: layout.shared])
            reports.append(
                (
                    layout.program_hash[program],
                    (*sums, np.square(part.data).sum(dtype=float), shared),
                )
            )
        small = SmallPrograms.of(_only_rows(X, ~is_large[layout.program_of_row]), layout)
        return (small, state), reports

    def advance(self, total: list) -> Stage:
        goals = {}
        for program in dict(total):
            rows, private, cells, squares, shared = add_all(
                [report for at, report in total if at == program]
            )
            if rows:
                moments = Moments(
                    *(
                        np.array([part])
                        for part in (rows, private + shared.values.sum(), cells, squares)
                    )
                )
                view = _OneProgram(self.view.name, self.view.salt, self.view, program)
                goals[program] = _ChooseRank(
                    view, min(rows, MOST_FACTORS), self.max_iter, self.shared_columns, moments
                )
        chains = (_FitSmall(self.max_iter), *map(RandomBasis, goals.values()))
        return _Deal(chains, partial(_assemble, tuple(goals)), tuple(goals))


@dataclass(frozen=True)
class _Deal(Together):
    """Give each large program's chain the blocks that have the program."""

    programs: tuple[np.uint64, ...]

    def work(self, state: tuple) -> tuple[tuple, tuple]:
        (small, block), layout = state, state[1].layout
        # A program's loadings count once, in its first block, whichever block owns their columns.
        own = Block(block.X, replace(layout, owned=np.full(len(layout.owned), layout.leads)))
        return super().work(
            (
                (layout.index, small),
                *(own if at in layout.program_hash else None for at in self.programs),
            )
        )


@dataclass(frozen=True)
class _FitSmall(Stage):
    max_iter: int
    waiting: int | None = None

    def work(self, state: tuple[int, SmallPrograms]) -> tuple[tuple, tuple]:
        block, small = state[0], state[1].fit_some(self.max_iter)
        done = small.all_done() if not small.waiting else None
        report = (
            None
            if done is None
            else ([np.repeat(small.program_hash, done.ks)], Largest(done.iterations.max(initial=0)))
        )
        return (block, small), (small.waiting, report)

    def advance(self, total: tuple) -> Stage | Done:
        if total[0]:
            return _FitSmall(self.max_iter, total[0])
        programs, iterations = total[1][0], int(total[1][1].value)
        return Done(
            (programs, Summary(min(iterations, self.max_iter), iterations <= self.max_iter))
        )

    def words(self) -> str:
        return "starting" if self.waiting is None else f"{self.waiting:,} programs to go"


def _assemble(large: tuple[np.uint64, ...], summaries: list) -> Stage:
    (by_block, small), *others = summaries
    programs = [
        *by_block,
        *(np.full(summary.factors, at) for at, summary in zip(large, others, strict=True)),
    ]
    iterations, converged = (
        max(s.iterations for s in (small, *others)),
        all(s.converged for s in (small, *others)),
    )
    firsts = np.cumsum([0, *map(len, programs)])
    return _Assemble(
        Summary(iterations, converged, program=np.concatenate(programs)), firsts, len(by_block)
    )


@dataclass(frozen=True)
class _Assemble(Canonical):
    """Number the factors across the corpus: each block's small programs, then each large program."""

    firsts: np.ndarray
    blocks: int

    def factors(self, state: tuple) -> Factors:  # type: ignore[override]
        (block, small), *large = state
        parts = [(self.firsts[block], small.factors())]
        parts += [
            (self.firsts[self.blocks + i], part) for i, part in enumerate(large) if part is not None
        ]
        W = add_all([self._shifted(part.W, first) for first, part in parts])
        H = add_all([self._shifted(part.H, first) for first, part in parts])
        return Factors(W, H, np.full(H.nnz, all(part.counted.all() for _, part in parts)))

    def _shifted(self, loadings: sp.csr_array, first: int) -> sp.csr_array:
        shape = (loadings.shape[0], self.firsts[-1])
        return sp.csr_array(
            (loadings.data, loadings.indices + np.int32(first), loadings.indptr), shape
        )
