"""The NMF iteration, by coordinate descent.

It updates W on the blocks, the shared rows of H at the merge, and then the private rows of H on
the blocks.
"""

from dataclasses import dataclass, field, replace
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import scipy.sparse as sp

from factorscore.kernels.nmf import Step
from factorscore.kernels.rows import Rows
from factorscore.models.canonical import Finish
from factorscore.models.fits import Factors, Peaks, Summary
from factorscore.models.linalg.problem import Problem
from factorscore.models.nmf.reseeding import Seed, Surplus, find_seeds, find_surplus, mapped, seeded
from factorscore.models.nmf.schedule import COARSE_GAIN, Schedule
from factorscore.models.nmf.sweeps import AnyStep, DenseSweeps, Gram, Sweeps
from factorscore.runtime.sizes import Sized
from factorscore.runtime.stages import Stage, StageFrom
from factorscore.runtime.sums import Largest, add


class Loadings(NamedTuple):
    W: Rows
    H: Rows  # of the block's private columns


@dataclass(frozen=True)
class Iterate(Sized):
    """A block's state."""

    block: int  # any number that tells it from the other blocks
    problem: Problem
    latest: Loadings
    before: Loadings  # to go back to, if the latest iteration is rejected


State = TypeVar("State", bound=Iterate)


@dataclass(frozen=True)
class Descent(Sized, Generic[State]):
    """All that the merge knows after an accepted iteration."""

    schedule: Schedule
    shared_H: sp.csr_array
    H_gram: Gram
    peaks: Peaks
    W_gram: Gram | None = None  # not known before the first iteration
    sweeps: Sweeps = field(default_factory=DenseSweeps)

    @property
    def k(self) -> int:
        return self.H_gram.shape[0]

    def W_step(self, state: State) -> AnyStep:
        return self._step(self.peaks.W, state.problem.rows.scale)

    def private_step(self, state: State) -> AnyStep:
        return self._step(self.peaks.H, state.problem.private_scale)

    def shared_step(self) -> AnyStep:
        return self._step(self.peaks.H, np.ones(self.shared_H.shape[0], np.float32))

    def _step(self, peaks: np.ndarray, scale: np.ndarray) -> Step:
        return Step(peaks * np.float32(self.schedule.floor), scale, self.schedule.relaxation)

    def accepted(self, state: State) -> Loadings:
        return state.before if self.schedule.rejected else state.latest

    def block_H(self, state: State) -> Rows:
        """H on all of a block's columns."""
        private = self.accepted(state).H
        if not state.problem.shared:
            return private
        return Rows.of(self.shared_H[state.problem.shared_ids]).above(private)

    def next_W(self, state: State) -> Rows:
        problem, W, H = state.problem, self.accepted(state).W, self.block_H(state)
        W, _ = self.sweeps.update(problem.X, problem.XT, H, self.H_gram, W, self.W_step(state))
        return W

    def W_products(self, problem: Problem, W: Rows) -> "WProducts":
        k, sweeps = self.k, self.sweeps
        gram, peaks = sweeps.gram_and_peaks(W, problem.rows.scale, k)
        if not problem.shared:
            return WProducts(gram, Largest(peaks), None)
        XtW = sweeps.times(problem.shared_XT, W, k)
        XtW = XtW.scattered(problem.shared_ids, self.shared_H.shape[0])
        return WProducts(gram, Largest(peaks), XtW.matrix(k))

    def next_stage(self) -> StageFrom[Iterate]:
        schedule = self.schedule
        if schedule.is_over():
            return self.finish()
        if self.W_gram is not None and schedule.may_reseed():
            surplus = find_surplus(self.W_gram, self.H_gram)
            if surplus:
                schedule = replace(schedule, reseeded_at=schedule.explained[-1])
                return _FindSeeds(replace(self, schedule=schedule), surplus)
        return UpdateW(replace(self, schedule=schedule.for_next_iteration()))

    def finish(self) -> StageFrom[Iterate]:
        return FinishNmf(Summary(self.schedule.iterations, self.schedule.has_settled()), self)

    def status(self) -> str:
        return f"iteration {self.schedule.iterations + 1}"


class WProducts(NamedTuple):
    gram: Gram  # WᵀW
    peaks: Largest
    XtW: sp.csr_array | None  # for the shared columns


class HProducts(NamedTuple):
    gram: Gram  # HᵀH
    peaks: Largest
    slack: float  # ⟨H, Xᵀ W − H WᵀW⟩, from which the loss follows


@dataclass(frozen=True)
class UpdateW(Stage[Iterate, Iterate, WProducts]):
    descent: Descent

    def work(self, state: Iterate) -> tuple[Iterate, WProducts]:
        if state.problem.whole and not self.descent.schedule.is_coarse:
            state = replace(state, problem=state.problem.whole)
        before, W = self.descent.accepted(state), self.descent.next_W(state)
        after = replace(state, latest=Loadings(W, before.H), before=before)
        return after, self.descent.W_products(state.problem, W)

    def advance(self, total: WProducts) -> StageFrom[Iterate]:
        return after_W(self.descent, total, self.descent.shared_H)

    def status(self) -> str:
        return self.descent.status()


@dataclass(frozen=True)
class _FindSeeds(Stage[Iterate, Iterate, list[Seed]]):
    descent: Descent
    surplus: Surplus

    def work(self, state: Iterate) -> tuple[Iterate, list[Seed]]:
        k, problem = self.descent.k, state.problem
        X = problem.X.matrix(problem.XT.height)
        W, H = self.descent.accepted(state).W.matrix(k), self.descent.block_H(state).matrix(k)
        return state, find_seeds(X, W, H, state.block, len(self.surplus.free))

    def advance(self, total: list[Seed]) -> StageFrom[Iterate]:
        least = COARSE_GAIN * self.descent.schedule.explained[-1] / self.descent.k
        seeds = sorted((seed for seed in total if seed.unexplained > least), reverse=True)
        if not seeds:
            return self.descent.next_stage()
        return _Reseed(self.descent, self.surplus, seeds[: len(self.surplus.free)])


@dataclass(frozen=True)
class _Reseed(UpdateW):
    """In place of an update of W. The update of H that follows fits the seeds, or is rejected."""

    surplus: Surplus
    seeds: list[Seed]

    def work(self, state: Iterate) -> tuple[Iterate, WProducts]:
        before = self.descent.accepted(state)
        W = seeded(before.W, self.surplus, self.seeds, state.block)
        latest = Loadings(W, mapped(before.H, self.surplus.H_map))
        return replace(state, latest=latest, before=before), self.descent.W_products(
            state.problem, W
        )

    def advance(self, total: WProducts) -> StageFrom[Iterate]:
        descent = self.descent
        shared_H = mapped(Rows.of(descent.shared_H), self.surplus.H_map).matrix(descent.k)
        return after_W(descent, total, shared_H)


def after_W(descent: Descent, total: WProducts, shared_H: sp.csr_array) -> StageFrom[Iterate]:
    """Update the shared rows of H, and go on to the private ones."""
    products = None
    if total.XtW is not None:
        # With the identity for X and Xᵀ W for W, the blocks' kernel updates the shared rows too.
        identity = Rows.of(sp.eye_array(total.XtW.shape[0], dtype=np.float32, format="csr"))
        XtW, H, step = Rows.of(total.XtW), Rows.of(shared_H), descent.shared_step()
        H, slack = descent.sweeps.update(identity, identity, XtW, total.gram, H, step)
        shared_H, products = H.matrix(descent.k), _H_products(descent, H, step, slack)
    return _UpdateH(descent, total.gram, total.peaks.value, shared_H, products)


def _H_products(descent: Descent, H: Rows, step: AnyStep, slack: float) -> HProducts:
    gram, peaks = descent.sweeps.gram_and_peaks(H, step.scale, descent.k)
    return HProducts(gram, Largest(peaks), slack)


@dataclass(frozen=True)
class _UpdateH(Stage[Iterate, Iterate, HProducts]):
    descent: Descent  # as it was before this iteration
    W_gram: Gram
    W_peaks: np.ndarray
    shared_H: sp.csr_array
    shared_products: HProducts | None

    def work(self, state: Iterate) -> tuple[Iterate, HProducts]:
        descent, problem, (W, H) = self.descent, state.problem, state.latest
        step = descent.private_step(state)
        H, slack = descent.sweeps.update(problem.XT, problem.X, W, self.W_gram, H, step)
        return replace(state, latest=Loadings(W, H)), _H_products(descent, H, step, slack)

    def advance(self, total: HProducts) -> StageFrom[Iterate]:
        total = add(total, self.shared_products)
        explained = 2 * total.slack + self.descent.sweeps.squares(self.W_gram, total.gram)
        schedule = self.descent.schedule.after(explained)
        if schedule.rejected:
            return replace(self.descent, schedule=schedule).next_stage()
        peaks = Peaks(self.W_peaks, total.peaks.value)
        descent = replace(self.descent, schedule=schedule, shared_H=self.shared_H, peaks=peaks)
        return replace(descent, H_gram=total.gram, W_gram=self.W_gram).next_stage()

    def status(self) -> str:
        return self.descent.status()


@dataclass(frozen=True)
class FinishNmf(Finish[Iterate]):
    descent: Descent

    def last_W(self, state: Iterate) -> Rows:
        return self.descent.accepted(state).W

    def factors(self, state: Iterate) -> Factors:
        problem, k = state.problem, self.descent.k
        W = problem.rows.expand(self.last_W(state).matrix(k))
        H = problem.columns.expand(self.descent.block_H(state).matrix(k))
        return Factors.of(W, H, problem.owned)
