"""The NMF iteration for any number of factors, with sparse Gram matrices.

    update W → pool WᵀW → update H → pool HᵀH → …

A block must first hear which factors reach its shared columns, and only then can it ask for its
part of a Gram matrix. So each half of an iteration takes two stages. The merge sees only the loss.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from factorscore.kernels import sparse_nmf
from factorscore.kernels.rows import Rows
from factorscore.kernels.sparse_nmf import HashedGram, SparseStep, largest_loadings
from factorscore.models.nmf import sharing
from factorscore.models.nmf.growth.known import Known
from factorscore.models.nmf.growth.plan import Part, Plan
from factorscore.models.nmf.growth.state import Growing
from factorscore.models.nmf.schedule import Schedule
from factorscore.models.nmf.sharing import Loadings
from factorscore.runtime.pools import Pooled, pooled
from factorscore.runtime.sizes import Sized
from factorscore.runtime.stages import Message, NextState, Stage, StageFrom, Taken


def sparse_gram(A: Rows, k: int) -> sp.csr_array:
    """AᵀA, for a matrix with no negative cell."""
    return sparse_nmf.times(Rows.of(A.matrix(k).T.tocsr()), A, k).matrix(k)


@dataclass(frozen=True)
class Updated(Sized):
    """A block's state after an update of H, while the shared rows are on their way."""

    growing: Growing
    H_gram: sp.csr_array | None  # of the rows that it updated, if the loss called for it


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
    def finish(self) -> StageFrom[Pooled[Updated]]: ...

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


def offer_W(state: Growing) -> Pooled[Growing]:
    """Send Xᵀ W to the shared columns' owners."""
    XtW = sparse_nmf.times(state.problem.shared_XT, state.loadings.W, state.k)
    XtW.matrix(state.k).sort_indices()
    known = state.known.opened(XtW)
    return pooled(
        replace(state, known=known), sharing.to_owners(state.problem, known.outgoing(XtW))
    )


def _meeting(state: Growing, arrived: sp.csr_array) -> Growing:
    """The state with room for the factors of some rows from other blocks."""
    if not state.problem.shared:
        return state
    known = state.known.after_arrival(arrived, list(state.loadings))
    place = known.places(state.known.numbers)
    loadings = Loadings(
        *(rows._replace(indices=place.take(rows.indices)) for rows in state.loadings)
    )
    return replace(state, known=known, loadings=loadings)


def _moved_gram(gram: sp.csr_array, old: Known, new: Known) -> sp.csr_array:
    if new is old:
        return gram
    place, used = new.places(old.numbers), np.flatnonzero(np.diff(gram.indptr))
    rows = Rows.of(gram[used])
    rows = rows._replace(indices=place.take(rows.indices))
    return rows.scattered(place[used], len(new.numbers)).matrix(len(new.numbers))


def accepted(state: Pooled[Updated], schedule: Schedule) -> Growing:
    """The state after an iteration, with its shared rows; or before it, if it was rejected."""
    growing, (shared_H,) = state.state.growing, state.totals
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


def _gram_and_floor(state: Pooled[Ready], schedule: Schedule) -> tuple[sp.csr_array, np.ndarray]:
    ready, (gram, peaks) = state.state, state.totals
    known = ready.growing.known
    peaks = known.completed(ready.peaks, peaks)
    peaks = np.where(peaks > 0, peaks, 1)  # a factor that has just been planted has no H
    return known.completed(ready.gram, gram), peaks * np.float32(schedule.floor)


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
class _UpdateH(Step[Pooled[Ready], Pooled[Updated], float]):
    """The message is the block's part of the explained sum of squares."""

    def work(self, state: Pooled[Ready]) -> tuple[Pooled[Updated], float]:
        growing = state.state.growing
        problem, k = growing.problem, growing.k
        W_gram, floor = _gram_and_floor(state, self.run.schedule)
        shared_H, H, slack = self._sweep(state.state, sparse_nmf.hash_gram(Rows.of(W_gram)), floor)
        H_gram, explained = None, 0.0
        if self.run.plan.part != Part.SOFTENING:  # which is one iteration, whatever its loss
            H_gram = sparse_gram(shared_H.above(H), k)
            explained = 2 * slack + float(W_gram.multiply(H_gram).data.sum(dtype=float))
        loadings = Loadings(growing.loadings.W, H, sharing.no_loadings(problem.shared))
        updated = Updated(replace(growing, loadings=loadings), H_gram)
        copies = sharing.from_owners(problem, growing.known.outgoing(shared_H))
        return pooled(updated, copies), explained

    def _sweep(self, ready: Ready, G: HashedGram, floor: np.ndarray) -> tuple[Rows, Rows, float]:
        """The new rows of the shared columns that the block owns, and of its private ones."""
        growing, XtW = ready.growing, ready.XtW
        problem, (W, H, shared_H) = growing.problem, growing.loadings
        assert XtW is not None

        def step(columns: np.ndarray | slice) -> SparseStep:
            limits = self.run.plan.column_limits(growing.ground.column_uses[columns])
            return SparseStep(floor, problem.columns.scale[columns], *limits)

        H, slack = sparse_nmf.update(problem.XT, W, G, H, step(slice(problem.shared, None)))
        owned, before = sharing.own_shared(problem), sharing.own_rows(problem, shared_H, growing.k)
        shared_H, more = sparse_nmf.update(
            sharing.identity(len(owned)), XtW, G, before, step(owned)
        )
        return shared_H, H, slack + more

    def advance(self, total: float) -> StageFrom[Pooled[Updated]]:
        run = replace(self.run, schedule=self.run.schedule.after(total))
        return run.finish() if run.schedule.is_over() else PoolH(run, UpdateW(run))


@dataclass(frozen=True)
class PoolH(Step[Pooled[Updated], Pooled[Ready], None]):
    then: StageFrom[Pooled[Ready]]

    def work(self, state: Pooled[Updated]) -> tuple[Pooled[Ready], None]:
        growing, gram = accepted(state, self.run.schedule), state.state.H_gram
        if gram is None:
            gram = sparse_gram(own_H(growing), growing.k)
        else:
            gram = _moved_gram(gram, state.state.growing.known, growing.known)
        peaks = largest_loadings(growing.loadings.W, growing.problem.rows.scale, growing.k)
        return _offer_sums(Ready(growing, gram, peaks)), None

    def advance(self, total: None) -> StageFrom[Pooled[Ready]]:
        return self.then


def with_next_W(state: Pooled[Ready], run: Run) -> Growing:
    growing = state.state.growing
    problem, loadings = growing.problem, growing.loadings
    H_gram, floor = _gram_and_floor(state, run.schedule)
    step = SparseStep(floor, problem.rows.scale, *run.plan.row_limits(growing.ground.row_uses))
    G = sparse_nmf.hash_gram(Rows.of(H_gram))
    W, _ = sparse_nmf.update(problem.X, loadings.block_H, G, loadings.W, step)
    return replace(growing, loadings=loadings._replace(W=W), before=growing)


@dataclass(frozen=True)
class UpdateW(Step[Pooled[Ready], Pooled[Growing], None]):
    def work(self, state: Pooled[Ready]) -> tuple[Pooled[Growing], None]:
        return offer_W(with_next_W(state, self.run)), None

    def advance(self, total: None) -> StageFrom[Pooled[Growing]]:
        return PoolW(self.run)
