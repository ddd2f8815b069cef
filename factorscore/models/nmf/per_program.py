"""A round in which each program is factorised on its own, with its own k.

A program that lies in one block is fitted there. One that is cut across blocks, which then hold
nothing else, runs a chain of its own on them.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from factorscore.corpus.blocks import Block, Layout
from factorscore.models.base import Model, Shape
from factorscore.models.canonical import Finish
from factorscore.models.fits import Factors, Summary
from factorscore.models.nmf import large_program
from factorscore.models.nmf.block_programs import BlockPrograms
from factorscore.models.nmf.model import Nmf
from factorscore.models.nmf.rank import Moments
from factorscore.models.views import View
from factorscore.runtime.pools import Pool
from factorscore.runtime.sizes import Sized
from factorscore.runtime.stages import Done, Stage, StageFrom, Together
from factorscore.runtime.sums import Largest, add_all

PER_PROGRAM = "per-program"


@dataclass(frozen=True)
class PerProgram(Model):
    name = Nmf.name
    abilities = Nmf.abilities
    k_rule = PER_PROGRAM

    def first_stage(self, k: int, view: View, shape: Shape) -> StageFrom[Block]:
        return _FindCutPrograms(view, self.max_iter)

    def bytes_per_fit(self, k: int, shape: Shape) -> float:
        return 40 * shape.entries


@dataclass(frozen=True)
class _WholePrograms(Sized):
    """A block's state in the chain that fits the programs which are not cut."""

    block: int
    programs: BlockPrograms


@dataclass(frozen=True)
class _Sorted(Sized):
    whole_programs: _WholePrograms
    cut_program: Block | None


class _CutSums(NamedTuple):
    """What one block adds to the Moments of a cut program."""

    program: list[np.uint64]  # its hash, from each block that has a paragraph of it
    rows: int
    private_columns: int
    shared_columns: Pool  # whether each is used
    total: float
    squares: float

    @classmethod
    def of(cls, X: sp.csr_array, layout: Layout) -> "_CutSums":
        used = np.bincount(X.indices, minlength=X.shape[1]) > 0
        return cls(
            program=list(layout.program_hash[layout.program_of_row[:1]]),
            rows=int(np.count_nonzero(np.diff(X.indptr))),
            private_columns=int(used[layout.shared :].sum()),
            shared_columns=Pool(layout.shared_ids, used[: layout.shared]),
            total=X.data.sum(dtype=float),
            squares=np.square(X.data).sum(dtype=float),
        )

    def moments(self) -> Moments:
        columns = self.private_columns + self.shared_columns.values.sum()
        return Moments(*np.array([[self.rows], [columns], [self.total], [self.squares]]))


class _CutPart(NamedTuple):
    run: range  # the program's blocks
    sums: _CutSums


@dataclass(frozen=True)
class _FindCutPrograms(Stage[Block, _Sorted, list[_CutPart]]):
    view: View
    max_iter: int

    def work(self, state: Block) -> tuple[_Sorted, list[_CutPart]]:
        layout, X = state.layout, self.view.shown(state)
        whole_X = sp.csr_array(X.shape, dtype=X.dtype) if layout.cut else X
        whole_programs = _WholePrograms(layout.index, BlockPrograms.of(whole_X, layout))
        if not layout.cut:
            return _Sorted(whole_programs, None), []
        # The program's loadings count once, in its first block, whichever block owns their columns.
        owned = np.full(len(layout.owned), layout.leads)
        part = _CutPart(layout.run, _CutSums.of(X, layout))
        return _Sorted(whole_programs, Block(state.X, replace(layout, owned=owned))), [part]

    def advance(self, total: list[_CutPart]) -> StageFrom:
        parts = defaultdict(list)
        for part in total:
            parts[part.run].append(part.sums)
        cut = {run: add_all(sums) for run, sums in parts.items()}
        cut = {run: sums for run, sums in cut.items() if sums.rows}
        chains = [
            large_program.fit_large_program(self.view, sums.moments(), self.max_iter)
            for sums in cut.values()
        ]
        return _StartChains(
            chains=(_FitWholePrograms(self.view, self.max_iter), *chains),
            then=partial(_number_factors, tuple(sums.program[0] for sums in cut.values())),
            runs=tuple(cut),
        )


@dataclass(frozen=True)
class _StartChains(Together):
    """Give each cut program's chain the blocks that have the program."""

    runs: tuple[range, ...]

    def work(self, state: object) -> tuple[tuple[object, ...], tuple[object, ...]]:
        assert isinstance(state, _Sorted)
        block = state.whole_programs.block
        cut = [state.cut_program if block in run else None for run in self.runs]
        return super().work([state.whole_programs, *cut])


class _Progress(NamedTuple):
    """A block's message. It gives its factors once no program is waiting."""

    waiting: int
    factor_programs: list[np.ndarray]  # for each block, the hash of each factor's program
    iterations: Largest | None


@dataclass(frozen=True)
class _FitWholePrograms(Stage[_WholePrograms, _WholePrograms, _Progress]):
    view: View
    max_iter: int
    waiting: int | None = None

    def work(self, state: _WholePrograms) -> tuple[_WholePrograms, _Progress]:
        programs = state.programs.fit_some(self.view, self.max_iter)
        state = replace(state, programs=programs)
        if programs.waiting:
            return state, _Progress(programs.waiting, [], None)
        fits = programs.all_fits()
        factor_programs = np.repeat(programs.program_hash, fits.ks)
        return state, _Progress(0, [factor_programs], Largest(fits.iterations.max(initial=0)))

    def advance(self, total: _Progress) -> StageFrom[_WholePrograms] | Done[list[Summary]]:
        if total.waiting or total.iterations is None:
            return replace(self, waiting=total.waiting)
        most = int(total.iterations.value)
        summary = Summary(min(most, self.max_iter), converged=most <= self.max_iter)
        return Done([replace(summary, program=programs) for programs in total.factor_programs])

    def status(self) -> str:
        return "starting" if self.waiting is None else f"{self.waiting:,} programs to go"


def _number_factors(cut_programs: tuple[np.uint64, ...], summaries: list[Any]) -> StageFrom:
    """Number them across the corpus: each block's whole programs, then each cut program."""
    of_blocks, *of_cut = summaries
    programs = [summary.program for summary in of_blocks]
    for program, summary in zip(cut_programs, of_cut, strict=True):
        programs.append(np.full(summary.factors, program))
    program_of_factor = np.concatenate(programs)
    most_factors = np.unique(program_of_factor, return_counts=True)[1].max(initial=0)
    capped = {"k_capped": True} if most_factors >= large_program.MOST_FACTORS else {}
    summary = Summary(
        iterations=max(summary.iterations for summary in of_blocks + of_cut),
        converged=all(summary.converged for summary in of_blocks + of_cut),
        program=program_of_factor,
        facts=capped,
    )
    return _FinishPerProgram(summary, np.cumsum([0, *map(len, programs)]), len(of_blocks))


@dataclass(frozen=True)
class _FinishPerProgram(Finish[Sequence[Any]]):
    """Its state has the last state of each chain."""

    first_factors: np.ndarray  # of each block, then of each cut program, and last the total
    blocks: int

    def factors(self, state: Sequence[Any]) -> Factors:
        whole_programs, *cut_programs = state
        for number, factors in enumerate(cut_programs, self.blocks):
            if factors is not None:
                return self._renumbered(factors, self.first_factors[number])
        first = self.first_factors[whole_programs.block]
        return self._renumbered(whole_programs.programs.factors(), first)

    def _renumbered(self, factors: Factors, first: int) -> Factors:
        def shifted(loadings: sp.csr_array) -> sp.csr_array:
            parts = (loadings.data, loadings.indices + np.int32(first), loadings.indptr)
            return sp.csr_array(parts, (loadings.shape[0], self.first_factors[-1]))

        return Factors(shifted(factors.W), shifted(factors.H), factors.counted)
