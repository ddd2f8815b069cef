"""Growth as a chain of stages.

    start → weigh → survey → vote → plant → descend → measure → prune → … → polish → soften
                      ↑_______________________________________________|

A block decides on its private columns alone. For shared ones, it sends sums to the merge.
"""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from factorscore.corpus.blocks import Block, select_columns
from factorscore.kernels.growth import count_votes
from factorscore.kernels.rows import Rows
from factorscore.kernels.sparse_nmf import SparseStep
from factorscore.models.fits import Peaks, Summary
from factorscore.models.nmf.descent import Descent, FinishNmf, Iterate, UpdateW, WProducts, after_W
from factorscore.models.nmf.growth.plan import Part, Plan
from factorscore.models.nmf.growth.pruning import Side, summed_prices, supported
from factorscore.models.nmf.growth.seeding import Demand, demand_of, planted, residual_of
from factorscore.models.nmf.growth.state import (
    Growing,
    bare_state,
    column_weights,
    weighted,
)
from factorscore.models.nmf.sweeps import SparseSweeps
from factorscore.models.views import View
from factorscore.runtime.sizes import Sized
from factorscore.runtime.stages import Stage, StageFrom, State
from factorscore.runtime.sums import SomeRows, add


@dataclass(frozen=True, kw_only=True)
class _Growth(Descent[Growing]):
    """A descent that is one part of a plan."""

    plan: Plan
    shared_uses: np.ndarray

    @property
    def shared_scale(self) -> np.ndarray:
        return np.sqrt(column_weights(self.shared_uses))

    def W_step(self, state: Growing) -> SparseStep:
        limits = self.plan.row_limits(state.ground.row_uses)
        return SparseStep(self._floor(self.peaks.W), state.problem.rows.scale, *limits)

    def private_step(self, state: Growing) -> SparseStep:
        limits = self.plan.column_limits(state.ground.column_uses[state.problem.shared :])
        return SparseStep(self._floor(self.peaks.H), state.problem.private_scale, *limits)

    def shared_step(self) -> SparseStep:
        limits = self.plan.column_limits(self.shared_uses)
        return SparseStep(self._floor(self.peaks.H), self.shared_scale, *limits)

    def _floor(self, peaks: np.ndarray) -> np.ndarray:
        return peaks * np.float32(self.schedule.floor)

    def starting(self, plan: Plan) -> "_Growth":
        return replace(self, plan=plan, schedule=plan.schedule())

    def with_factors(self, shared_H: sp.csr_array, peaks: Peaks) -> "_Growth":
        """With other factors. HᵀH is then unknown, so H must be updated first."""
        unknown = sp.csr_array((shared_H.shape[1], shared_H.shape[1]), dtype=np.float32)
        return replace(self, shared_H=shared_H, H_gram=unknown, W_gram=None, peaks=peaks)

    def finish(self) -> StageFrom:
        plan = self.plan.after(self.schedule)
        if self.plan.part in (Part.WAVE, Part.POLISH):
            return _Measure(self)
        if self.plan.part == Part.SOFTENING:
            finish = _FinishWithW if plan.ranks_cells else FinishNmf
            return finish(Summary(plan.iterations), replace(self, plan=plan))
        if plan.iterations >= plan.max_iter:
            return FinishNmf(Summary(plan.iterations, converged=False), self)
        return UpdateW(self.starting(plan))

    def status(self) -> str:
        return f"{self.plan.status()}, {self.k:,} factors"


@dataclass(frozen=True)
class _FinishWithW(FinishNmf):
    def last_W(self, state: Iterate) -> Rows:
        return self.descent.next_W(state)


def _on_shared(state: Growing, values: np.ndarray) -> SomeRows:
    return SomeRows(state.problem.shared_ids, values[: state.problem.shared])


def _with_totals(state: Growing, values: np.ndarray, totals: SomeRows) -> np.ndarray:
    """A block's values for its columns, with those of all blocks for the shared ones."""
    return np.concatenate([totals.at(state.problem.shared_ids), values[state.problem.shared :]])


@dataclass(frozen=True)
class Start(Stage[Block, Growing, SomeRows]):
    view: View
    max_iter: int
    shared_columns: int

    def work(self, state: Block) -> tuple[Growing, SomeRows]:
        growing = bare_state(state, self.view)
        return growing, _on_shared(growing, growing.ground.column_uses)

    def advance(self, total: SomeRows) -> StageFrom[Growing]:
        return _Weigh(self, total)


@dataclass(frozen=True)
class _Weigh(Stage[Growing, Growing, float]):
    start: Start
    shared_users: SomeRows

    def work(self, state: Growing) -> tuple[Growing, float]:
        state = weighted(state, _with_totals(state, state.ground.column_uses, self.shared_users))
        return state, float(np.square(state.problem.X.data).sum(dtype=float))

    def advance(self, total: float) -> StageFrom[Growing]:
        plan = Plan(self.start.max_iter, self.start.view.ranks_cells, squares=total)
        uses = np.zeros(self.start.shared_columns, np.float32)
        uses[self.shared_users.numbers] = self.shared_users.values
        growth = _Growth(
            schedule=plan.schedule(),
            shared_H=sp.csr_array((len(uses), 0), dtype=np.float32),
            H_gram=sp.csr_array((0, 0), dtype=np.float32),
            peaks=Peaks(np.zeros(0, np.float32), np.zeros(0, np.float32)),
            sweeps=SparseSweeps(),
            shared_uses=uses,
            plan=plan,
        )
        return _Survey(growth)


@dataclass(frozen=True)
class _Surveyed(Sized):
    growing: Growing
    residual: sp.csr_array
    demand: Demand
    private_seeds: np.ndarray  # none until the vote


@dataclass(frozen=True)
class _Survey(Stage[Growing, _Surveyed, SomeRows]):
    growth: _Growth

    def work(self, state: Growing) -> tuple[_Surveyed, SomeRows]:
        k = self.growth.k
        residual = residual_of(
            state, state.latest.W.matrix(k), self.growth.block_H(state).matrix(k)
        )
        demand = demand_of(residual, state.ground.paragraphs)
        surveyed = _Surveyed(state, residual, demand, private_seeds=np.zeros(0, int))
        return surveyed, _on_shared(state, np.column_stack(demand))

    def advance(self, total: SomeRows) -> StageFrom[_Surveyed]:
        return _Vote(self.growth, total)

    def status(self) -> str:
        return self.growth.status()


class _Votes(NamedTuple):
    shared: SomeRows
    private_seeds: list[int]  # how many each block has


@dataclass(frozen=True)
class _Vote(Stage[_Surveyed, _Surveyed, _Votes]):
    growth: _Growth
    shared_demand: SomeRows

    def work(self, state: _Surveyed) -> tuple[_Surveyed, _Votes]:
        growing, ground = state.growing, state.growing.ground
        demand = Demand(*_with_totals(growing, np.column_stack(state.demand), self.shared_demand).T)
        appeal = demand.appeal(ground.tie_break, ground.tried)
        votes = count_votes(Rows.of(state.residual), appeal, ground.paragraphs)
        winners = np.flatnonzero(demand.winners(votes))
        seeds = winners[winners >= growing.problem.shared]
        return replace(state, private_seeds=seeds), _Votes(_on_shared(growing, votes), [len(seeds)])

    def advance(self, total: _Votes) -> StageFrom[_Surveyed]:
        growth, demand = self.growth, Demand(*self.shared_demand.values.T)
        seeds = total.shared.numbers[demand.winners(total.shared.values)]
        firsts = len(seeds) + np.cumsum([0, *total.private_seeds])
        ones = np.ones(firsts[-1], np.float32)
        peaks = Peaks(np.append(growth.peaks.W, ones), np.append(growth.peaks.H, ones))
        shared_H = Rows.of(growth.shared_H).matrix(len(peaks.W))
        return _Plant(growth.with_factors(shared_H, peaks), growth.k, seeds, firsts)

    def status(self) -> str:
        return self.growth.status()


@dataclass(frozen=True)
class _Begin(Stage[State, Growing, WProducts]):
    """Begin a descent with an update of H. Subclasses say what W is."""

    growth: _Growth

    @abstractmethod
    def start(self, state: State) -> Growing: ...

    def work(self, state: State) -> tuple[Growing, WProducts]:
        growing = self.start(state)
        return growing, self.growth.W_products(growing.problem, growing.latest.W)

    def advance(self, total: WProducts) -> StageFrom[Iterate]:
        return after_W(self.growth, total, self.growth.shared_H)

    def status(self) -> str:
        return self.growth.status()


@dataclass(frozen=True)
class _Resume(_Begin[Growing]):
    def start(self, state: Growing) -> Growing:
        return state


@dataclass(frozen=True)
class _Plant(_Begin[_Surveyed]):
    """Number the new factors across the blocks, and start them."""

    old: int  # factors
    shared_seeds: np.ndarray  # which have the first new factors
    firsts: np.ndarray  # each block's first new factor

    def start(self, state: _Surveyed) -> Growing:
        growing, k = state.growing, self.growth.k
        _, shared, places = np.intersect1d(
            growing.problem.shared_ids, self.shared_seeds, assume_unique=True, return_indices=True
        )
        columns = np.concatenate([shared, state.private_seeds])
        own = self.firsts[growing.block] + np.arange(len(state.private_seeds))
        factors = self.old + np.concatenate([places, own])
        return planted(growing, state.residual, columns, factors, k)


class _Sides(NamedTuple):
    W: Side
    H: Side
    prices: np.ndarray


@dataclass(frozen=True)
class _Measure(Stage[Growing, Growing, _Sides]):
    growth: _Growth

    def work(self, state: Growing) -> tuple[Growing, _Sides]:
        problem, ground = state.problem, state.ground
        W, H = (side.matrix(self.growth.k) for side in self.growth.accepted(state))
        sides = _Sides(
            Side.of(W, problem.rows.scale, ground.paragraphs),
            Side.of(H, problem.private_scale, ground.columns[problem.shared :]),
            summed_prices(W, problem.rows.scale, ground.paragraphs, ground.row_uses),
        )
        return state.with_loadings(W, H), sides

    def advance(self, total: _Sides) -> StageFrom[Growing]:
        growth, scale = self.growth, self.growth.shared_scale
        shared = Side.of(growth.shared_H, scale, np.ones_like(scale))
        kept = supported(total.W, add(total.H, shared), total.prices)
        peaks = Peaks(growth.peaks.W[kept], growth.peaks.H[kept])
        pruned = growth.with_factors(select_columns(growth.shared_H, kept), peaks)
        return _Prune(pruned.starting(growth.plan.after(growth.schedule)), kept)

    def status(self) -> str:
        return self.growth.status()


@dataclass(frozen=True)
class _Prune(Stage[Growing, Growing, None]):
    growth: _Growth
    kept: np.ndarray

    def work(self, state: Growing) -> tuple[Growing, None]:
        W, H = (select_columns(side.matrix(len(self.kept)), self.kept) for side in state.latest)
        return state.with_loadings(W, H), None

    def advance(self, total: None) -> StageFrom:
        growth, plan = self.growth, self.growth.plan
        if plan.iterations >= plan.max_iter:
            return FinishNmf(Summary(plan.iterations, converged=False), growth)
        return _Survey(growth) if plan.part == Part.WAVE else _Resume(growth)

    def status(self) -> str:
        return self.growth.status()
