"""Growth as a chain of stages.

    start → weigh → survey → vote → plant → iterate → measure → compare → prune → … → soften
                      ↑_____________________________________________________|

A block decides on its private columns and closed factors alone. For the others it pools its sums,
and all the blocks that get the totals decide alike.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from factorscore.corpus.blocks import Block, select_columns
from factorscore.kernels.growth import count_votes
from factorscore.kernels.rows import Rows
from factorscore.models.fits import Summary
from factorscore.models.nmf.growth.finishing import Conclude, ConcludeAfterH, ConcludeWithW
from factorscore.models.nmf.growth.iteration import (
    PoolH,
    PoolW,
    Run,
    Step,
    UpdateW,
    accepted,
    offer_W,
    own_H,
)
from factorscore.models.nmf.growth.plan import Part, Plan
from factorscore.models.nmf.growth.pruning import Side, Worth, summed_prices
from factorscore.models.nmf.growth.seeding import Demand, demand_of, planted, residual_of
from factorscore.models.nmf.growth.state import Growing, bare_state, weighted
from factorscore.models.nmf.sharing import Loadings, own_shared
from factorscore.models.views import View
from factorscore.runtime.pools import Pool, Pooled, pooled
from factorscore.runtime.sizes import Sized
from factorscore.runtime.stages import Link, Stage, StageFrom


@dataclass(frozen=True)
class _Growth(Run):
    """A run that knows what follows it."""

    def finish(self) -> StageFrom[Pooled[Growing]]:
        plan = self.plan.after(self.schedule)
        if self.plan.part in (Part.WAVE, Part.POLISH):
            return _Measure(self)
        if self.plan.part == Part.SOFTENING:
            end, summary = replace(self, plan=plan), Summary(plan.iterations)
            if plan.ranks_cells:
                return PoolH(end, ConcludeWithW(end, summary))
            return ConcludeAfterH(end, summary)
        if plan.iterations >= plan.max_iter:
            return ConcludeAfterH(self, Summary(plan.iterations, converged=False))
        softening = _Growth(plan, plan.schedule())
        return PoolH(softening, UpdateW(softening))


def _on_shared(state: Growing, values: np.ndarray) -> Pool:
    return Pool(state.problem.shared_ids, values[: state.problem.shared])


def _with_totals(values: np.ndarray, state: Pooled) -> np.ndarray:
    """A block's values for its columns, with those of all blocks for the shared ones."""
    (totals,) = state.totals
    return np.concatenate([totals, values[len(totals) :]])


@dataclass(frozen=True)
class Start(Stage[Block, Pooled[Growing], None]):
    view: View
    max_iter: int
    shared_columns: int

    def work(self, state: Block) -> tuple[Pooled[Growing], None]:
        growing = bare_state(state, self.view)
        return pooled(growing, _on_shared(growing, growing.ground.column_uses)), None

    def advance(self, total: None) -> StageFrom[Pooled[Growing]]:
        return _Weigh(self)


@dataclass(frozen=True)
class _Weigh(Stage[Pooled[Growing], Growing, float]):
    start: Start

    def work(self, state: Pooled[Growing]) -> tuple[Growing, float]:
        growing = weighted(state.state, _with_totals(state.state.ground.column_uses, state))
        return growing, float(np.square(growing.problem.X.data).sum(dtype=float))

    def advance(self, total: float) -> StageFrom[Growing]:
        start = self.start
        plan = Plan(start.max_iter, start.view.ranks_cells, total, start.shared_columns)
        return _Survey(_Growth(plan, plan.schedule()))


@dataclass(frozen=True)
class _Surveyed(Sized):
    growing: Growing
    residual: sp.csr_array
    demand: Demand


@dataclass(frozen=True)
class _Voted(_Surveyed):
    votes: np.ndarray


@dataclass(frozen=True)
class _Survey(Step[Growing, Pooled[_Surveyed], None]):
    def work(self, state: Growing) -> tuple[Pooled[_Surveyed], None]:
        residual = residual_of(state)
        demand = demand_of(residual, state.ground.paragraphs)
        shared = _on_shared(state, np.column_stack(demand))
        return pooled(_Surveyed(state, residual, demand), shared), None

    def advance(self, total: None) -> StageFrom[Pooled[_Surveyed]]:
        return _Vote(self.run)


@dataclass(frozen=True)
class _Vote(Step[Pooled[_Surveyed], Pooled[_Voted], list[int]]):
    """The message says how many of the block's private columns won."""

    def work(self, state: Pooled[_Surveyed]) -> tuple[Pooled[_Voted], list[int]]:
        growing, residual = state.state.growing, state.state.residual
        ground = growing.ground
        demand = Demand(*_with_totals(np.column_stack(state.state.demand), state).T)
        appeal = demand.appeal(ground.tie_break, ground.tried)
        votes = count_votes(Rows.of(residual), appeal, ground.paragraphs)
        winners = int(demand.winners(votes)[growing.problem.shared :].sum())
        voted = _Voted(growing, residual, demand, votes)
        return pooled(voted, _on_shared(growing, votes)), [winners]

    def advance(self, total: list[int]) -> StageFrom[Pooled[_Voted]]:
        return _Plant(self.run, self.run.plan.shared_columns + np.cumsum([0, *total]))


@dataclass(frozen=True)
class _Plant(Step[Pooled[_Voted], Pooled[Growing], None]):
    """A wave has a new number for each shared column, and then some for each block."""

    firsts: np.ndarray  # of each block's numbers, counted from the wave's first, and their end

    def work(self, state: Pooled[_Voted]) -> tuple[Pooled[Growing], None]:
        voted, growing = state.state, state.state.growing
        problem, first = growing.problem, growing.known.limit
        seeds = np.flatnonzero(voted.demand.winners(_with_totals(voted.votes, state)))
        known = growing.known.extended(
            open_numbers=first + problem.shared_ids[seeds[seeds < problem.shared]],
            closed_numbers=first + np.arange(*self.firsts[growing.block : growing.block + 2]),
            limit=first + int(self.firsts[-1]),
        )
        return offer_W(planted(growing, voted.residual, seeds, known), self.run), None

    def advance(self, total: None) -> StageFrom[Pooled[Growing]]:
        return PoolW(self.run)


@dataclass(frozen=True)
class _Resume(Step[Growing, Pooled[Growing], None]):
    def work(self, state: Growing) -> tuple[Pooled[Growing], None]:
        return offer_W(state, self.run), None

    def advance(self, total: None) -> StageFrom[Pooled[Growing]]:
        return PoolW(self.run)


class _Sums(NamedTuple):
    """For each factor."""

    W_powers: np.ndarray
    W_gram: sp.csr_array
    H_powers: np.ndarray
    H_gram: sp.csr_array
    prices: np.ndarray
    blocks: np.ndarray  # that know it


@dataclass(frozen=True)
class _Measured(Sized):
    growing: Growing
    sums: _Sums


@dataclass(frozen=True)
class _Measure(Step[Pooled[Growing], Pooled[_Measured], None]):
    def work(self, state: Pooled[Growing]) -> tuple[Pooled[_Measured], None]:
        growing = accepted(state, self.run.schedule)
        problem, ground, k = growing.problem, growing.ground, growing.k
        W, H = growing.loadings.W.matrix(k), own_H(growing).matrix(k)
        own = np.append(own_shared(problem), np.arange(problem.shared, problem.XT.height))
        sums = _Sums(
            *Side.of(W, problem.rows.scale, ground.paragraphs),
            *Side.of(H, problem.columns.scale[own], ground.columns[own]),
            prices=summed_prices(W, problem.rows.scale, ground.paragraphs, ground.row_uses),
            blocks=np.ones(k, np.float32),
        )
        kept = _Sums(*map(growing.known.unpooled, sums))
        return pooled(_Measured(growing, kept), *map(growing.known.offer, sums)), None

    def advance(self, total: None) -> StageFrom[Pooled[_Measured]]:
        return _Compare(self.run)


@dataclass(frozen=True)
class _Compared(Sized):
    growing: Growing
    worth: Worth
    blocks: np.ndarray  # that know each factor


@dataclass(frozen=True)
class _Compare(Step[Pooled[_Measured], Pooled[_Compared], None]):
    """Any two factors that are at all alike are both known to some block."""

    def work(self, state: Pooled[_Measured]) -> tuple[Pooled[_Compared], None]:
        growing = state.state.growing
        sums = _Sums(*map(growing.known.completed, state.state.sums, state.totals))
        W, H = Side(sums.W_powers, sums.W_gram), Side(sums.H_powers, sums.H_gram)
        worth = Worth.of(W, H, sums.prices)
        likeness = growing.known.offer(worth.likeness, np.maximum)
        return pooled(_Compared(growing, worth, sums.blocks), likeness), None

    def advance(self, total: None) -> StageFrom[Pooled[_Compared]]:
        plan = self.run.plan.after(self.run.schedule)
        run = _Growth(plan, plan.schedule())
        if plan.iterations >= plan.max_iter:
            return _Prune(run, Conclude(run, Summary(plan.iterations, converged=False)))
        return _Prune(run, _Survey(run) if plan.part == Part.WAVE else _Resume(run))


@dataclass(frozen=True)
class _Prune(Step[Pooled[_Compared], Any, tuple[float, Any]]):
    """It does the next stage's work too. Its own message adds up to the factors that are left."""

    then: Step[Growing, Any, Any]

    def work(self, state: Pooled[_Compared]) -> tuple[Any, tuple[float, Any]]:
        growing, worth = state.state.growing, state.state.worth
        likeness = growing.known.completed(worth.likeness, *state.totals)
        kept = worth._replace(likeness=likeness).pays()
        sides = [select_columns(side.matrix(growing.k), kept) for side in growing.loadings]
        loadings = Loadings(*map(Rows.of, sides))
        known = replace(growing.known, is_open=state.state.blocks > 1).select(kept)
        pruned = replace(growing, known=known, loadings=loadings)
        next_state, message = self.then.work(pruned)
        return next_state, (float(np.sum(1 / state.state.blocks[kept], dtype=float)), message)

    def advance(self, total: tuple[float, Any]) -> Link:
        factors, message = total
        run = replace(self.run, plan=replace(self.run.plan, factors=round(factors)))
        return replace(self.then, run=run).advance(message)
