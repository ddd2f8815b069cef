"""The NMF iteration for any number of factors, with sparse Gram matrices.

    update W → pool WᵀW → update H → pool HᵀH → …

A block must first hear which factors reach its shared columns, and only then can it ask for its
part of a Gram matrix. So each half of an iteration takes two stages. The merge sees only the loss.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import scipy.sparse as sp

from factorscore.kernels import sparse_nmf
from factorscore.kernels.growth import renumbered
from factorscore.kernels.rows import Rows, keep_cells
from factorscore.kernels.sparse_nmf import HashedGram, SparseStep, largest_loadings
from factorscore.models.nmf import sharing
from factorscore.models.nmf.growth.plan import Plan
from factorscore.models.nmf.growth.shortlist import opened_for
from factorscore.models.nmf.growth.state import Growing
from factorscore.models.nmf.growth.steps import column_step, floors
from factorscore.models.nmf.schedule import Schedule
from factorscore.models.nmf.sharing import Loadings
from factorscore.runtime.pools import Pooled, pooled
from factorscore.runtime.sizes import Sized
from factorscore.runtime.stages import Message, NextState, Stage, StageFrom, Taken


def sparse_gram(A: Rows, k: int) -> sp.csr_array:
    """AᵀA, for a matrix with no negative cell."""
    return sparse_nmf.times(Rows.of(A.matrix(k).T.tocsr()), A, k).matrix(k)


@dataclass(frozen=True)
class Ready(Sized):
    """A block's state before an update, while its open factors' sums are pooled."""

    growing: Growing
    gram: sp.csr_array  # of the side that stays as it is
    peaks: np.ndarray  # of the side that is to be updated
    XtW: Rows | None = None  # for an update of H, on the shared columns that the block owns


@dataclass(frozen=True)
class Run(ABC):
    """All that the merge knows in a short run of iterations, which is one part of a plan."""

    plan: Plan
    schedule: Schedule

    @abstractmethod
    def finish(self) -> StageFrom[Pooled[Growing]]: ...

    def status(self) -> str:
        return self.plan.status()


@dataclass(frozen=True)
class Step(Stage[Taken, NextState, Message]):
    """Any stage of growth."""

    run: Run

    def status(self) -> str:
        return self.run.status()


def own_H(state: Growing) -> Rows:
    """The rows that this block counts: those of the shared columns that it owns, then the rest."""
    _, H, shared_H = state.loadings
    return sharing.own_rows(state.problem, shared_H, state.k).above(H)


def offer_W(state: Growing, run: Run) -> Pooled[Growing]:
    """Send Xᵀ W to the shared columns' owners, for the factors that they may take up."""
    XtW = sparse_nmf.times(state.problem.shared_XT, state.loadings.W, state.k)
    known = opened_for(XtW, state, run.plan, run.schedule)
    sent = keep_cells(XtW.matrix(state.k), known.is_open.take(XtW.indices))
    sent.sort_indices()
    offer = sharing.to_owners(state.problem, known.outgoing(Rows.of(sent)))
    return pooled(replace(state, known=known), offer)


def _meeting(state: Growing, arrived: sp.csr_array) -> Growing:
    """The state with room for the factors of some rows from other blocks."""
    if not state.problem.shared:
        return state
    known, place = state.known.after_arrival(arrived, list(state.loadings))
    loadings = Loadings(*(renumbered(rows, place) for rows in state.loadings))
    return replace(state, known=known, loadings=loadings)


def accepted(state: Pooled[Growing], schedule: Schedule) -> Growing:
    """The state after an iteration, with its shared rows; or before it, if it was rejected."""
    growing, (shared_H,) = state.state, state.totals
    if schedule.rejected:
        assert growing.before is not None
        return growing.before
    growing = _meeting(growing, shared_H)
    loadings = growing.loadings._replace(shared_H=growing.known.incoming(shared_H))
    return replace(growing, loadings=loadings, before=None)


def _offer_sums(ready: Ready) -> Pooled[Ready]:
    known = ready.growing.known
    kept = replace(ready, gram=known.unpooled(ready.gram))
    return pooled(kept, known.offer(ready.gram), known.offer(ready.peaks, np.maximum))


def _gram_and_floor(state: Pooled[Ready], schedule: Schedule) -> tuple[HashedGram, np.ndarray]:
    ready, (gram, peaks) = state.state, state.totals
    known = ready.growing.known
    G = sparse_nmf.hash_gram(*known.completed(ready.gram, gram))
    return G, floors(known.completed(ready.peaks, peaks), schedule)


@dataclass(frozen=True)
class PoolW(Step[Pooled[Growing], Pooled[Ready], None]):
    """It follows `offer_W`."""

    def work(self, state: Pooled[Growing]) -> tuple[Pooled[Ready], None]:
        (XtW,) = state.totals
        growing = _meeting(state.state, XtW)
        k, loadings = growing.k, growing.loadings
        peaks = largest_loadings(loadings.block_H, growing.problem.columns.scale, k)
        ready = Ready(growing, sparse_gram(loadings.W, k), peaks, growing.known.incoming(XtW))
        return _offer_sums(ready), None

    def advance(self, total: None) -> StageFrom[Pooled[Ready]]:
        return _UpdateH(self.run)


@dataclass(frozen=True)
class _UpdateH(Step[Pooled[Ready], Pooled[Growing], float]):
    """The message is the block's part of the explained sum of squares."""

    def work(self, state: Pooled[Ready]) -> tuple[Pooled[Growing], float]:
        growing, XtW = state.state.growing, state.state.XtW
        problem, (W, H, shared_H) = growing.problem, growing.loadings
        G, floor = _gram_and_floor(state, self.run.schedule)
        private, owned = slice(problem.shared, None), sharing.own_shared(problem)
        step = partial(column_step, growing, self.run.plan, floor)
        H, explained = sparse_nmf.update(problem.XT, W, G, H, step(private))
        assert XtW is not None
        before = sharing.own_rows(problem, shared_H, growing.k)
        own, more = sparse_nmf.update(sharing.identity(len(owned)), XtW, G, before, step(owned))
        loadings = Loadings(W, H, sharing.no_loadings(problem.shared))
        copies = sharing.from_owners(problem, growing.known.outgoing(own))
        return pooled(replace(growing, loadings=loadings), copies), explained + more

    def advance(self, total: float) -> StageFrom[Pooled[Growing]]:
        run = replace(self.run, schedule=self.run.schedule.after(total))
        return run.finish() if run.schedule.is_over() else PoolH(run, UpdateW(run))


@dataclass(frozen=True)
class PoolH(Step[Pooled[Growing], Pooled[Ready], None]):
    then: StageFrom[Pooled[Ready]]

    def work(self, state: Pooled[Growing]) -> tuple[Pooled[Ready], None]:
        growing = accepted(state, self.run.schedule)
        gram = sparse_gram(own_H(growing), growing.k)
        peaks = largest_loadings(growing.loadings.W, growing.problem.rows.scale, growing.k)
        return _offer_sums(Ready(growing, gram, peaks)), None

    def advance(self, total: None) -> StageFrom[Pooled[Ready]]:
        return self.then


def with_next_W(state: Pooled[Ready], run: Run) -> Growing:
    growing = state.state.growing
    problem, loadings = growing.problem, growing.loadings
    G, floor = _gram_and_floor(state, run.schedule)
    step = SparseStep(floor, problem.rows.scale, *run.plan.row_limits(growing.ground.row_uses))
    W, _ = sparse_nmf.update(problem.X, loadings.block_H, G, loadings.W, step)
    return replace(growing, loadings=loadings._replace(W=W), before=growing)


@dataclass(frozen=True)
class UpdateW(Step[Pooled[Ready], Pooled[Growing], None]):
    def work(self, state: Pooled[Ready]) -> tuple[Pooled[Growing], None]:
        return offer_W(with_next_W(state, self.run), self.run), None

    def advance(self, total: None) -> StageFrom[Pooled[Growing]]:
        return PoolW(self.run)
