"""The NMF iteration for a given k, by coordinate descent.

The blocks update W, and then H. The merge adds up the small Gram matrices in between, while the
rows of the shared columns go to their owners and back (see `sharing`).
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from factorscore.kernels import nmf
from factorscore.kernels.products import times_sparse
from factorscore.kernels.rows import Rows
from factorscore.models.canonical import Finish
from factorscore.models.fits import Factors, Peaks, Summary
from factorscore.models.linalg.problem import Problem
from factorscore.models.nmf import sharing
from factorscore.models.nmf.reseeding import (
    Seed,
    Surplus,
    column_squares,
    find_seeds,
    find_surplus,
    mapped,
    seeded,
    unexplained,
)
from factorscore.models.nmf.schedule import COARSE_GAIN, LEAST_WAVE, Schedule
from factorscore.models.nmf.sharing import Loadings
from factorscore.runtime.pools import Pool, Pooled, pooled
from factorscore.runtime.sizes import Sized
from factorscore.runtime.stages import Stage, StageFrom
from factorscore.runtime.sums import Largest, add


@dataclass(frozen=True)
class Iterate(Sized):
    """A block's state. Its pool has Xᵀ W after an update of W, and shared rows after one of H."""

    block: int  # any number that tells it from the other blocks
    problem: Problem
    latest: Loadings
    before: Loadings  # to go back to, if the latest iteration is rejected


@dataclass(frozen=True)
class Descent(Sized):
    """All that the merge knows after an accepted iteration."""

    schedule: Schedule
    H_gram: np.ndarray
    peaks: Peaks
    W_gram: np.ndarray | None = None  # not known before the first iteration

    @property
    def k(self) -> int:
        return len(self.H_gram)

    def step(self, peaks: np.ndarray, scale: np.ndarray) -> nmf.Step:
        return nmf.Step(peaks * np.float32(self.schedule.floor), scale, self.schedule.relaxation)

    def accepted(self, state: Pooled[Iterate]) -> Loadings:
        if self.schedule.rejected:
            return state.state.before
        if not state.pools:
            return state.state.latest
        return state.state.latest._replace(shared_H=Rows.of(*state.totals))

    def next_stage(self) -> StageFrom[Pooled[Iterate]]:
        schedule = self.schedule
        if schedule.is_over():
            return _Finish(Summary(schedule.iterations, schedule.has_settled()), self)
        if schedule.iterations in schedule.waves:
            return _FindResidual(self, self.k)
        if self.W_gram is not None and schedule.may_reseed():
            surplus = find_surplus(self.W_gram, self.H_gram)
            if surplus:
                schedule = replace(schedule, reseeded_at=schedule.explained[-1])
                return _FindResidual(replace(self, schedule=schedule), len(surplus.free))
        return self.next_iteration()

    def next_iteration(self) -> StageFrom[Pooled[Iterate]]:
        return UpdateW(replace(self, schedule=self.schedule.for_next_iteration()))

    def status(self) -> str:
        return f"iteration {self.schedule.iterations + 1}"


class _WProducts(NamedTuple):
    gram: np.ndarray  # WᵀW
    peaks: Largest


class _HProducts(NamedTuple):
    gram: np.ndarray  # HᵀH
    peaks: Largest
    agreement: float  # ⟨H, Xᵀ W⟩, from which the loss follows


@dataclass(frozen=True)
class UpdateW(Stage[Pooled[Iterate], Pooled[Iterate], _WProducts]):
    descent: Descent

    def work(self, state: Pooled[Iterate]) -> tuple[Pooled[Iterate], _WProducts]:
        descent, problem = self.descent, state.state.problem
        if problem.whole and not descent.schedule.is_coarse:
            problem = problem.whole
        before, step = descent.accepted(state), descent.step(descent.peaks.W, problem.rows.scale)
        W, _ = nmf.update(problem.X, problem.XT, before.block_H, descent.H_gram, before.W, step)
        return self._offer(Iterate(state.state.block, problem, before._replace(W=W), before))

    def _offer(self, state: Iterate) -> tuple[Pooled[Iterate], _WProducts]:
        problem, W, k = state.problem, state.latest.W, self.descent.k
        gram, peaks = nmf.gram_and_peaks(W, problem.rows.scale, k)
        products = _WProducts(gram, Largest(peaks))
        if not problem.shared:
            return pooled(state), products
        XtW = times_sparse(problem.shared_XT, W, k).matrix(k)
        return pooled(state, sharing.to_owners(problem, XtW)), products

    def advance(self, total: _WProducts) -> StageFrom[Pooled[Iterate]]:
        return _UpdateH(self.descent, total.gram, total.peaks.value)

    def status(self) -> str:
        return self.descent.status()


@dataclass(frozen=True)
class _Searching(Sized):
    """A block's state. Its pool has the residual's sum of squares in each shared column."""

    iterate: Pooled[Iterate]
    residual: sp.csr_array
    private_squares: np.ndarray


@dataclass(frozen=True)
class _FindResidual(Stage[Pooled[Iterate], Pooled[_Searching], None]):
    descent: Descent
    most_seeds: int

    def work(self, state: Pooled[Iterate]) -> tuple[Pooled[_Searching], None]:
        k, problem, loadings = self.descent.k, state.state.problem, self.descent.accepted(state)
        X = problem.X.matrix(problem.XT.height)
        R = unexplained(X, loadings.W.matrix(k), loadings.block_H.matrix(k))
        shared, private = np.split(column_squares(R), [problem.shared])
        return pooled(_Searching(state, R, private), Pool(problem.shared_ids, shared)), None

    def advance(self, total: None) -> StageFrom[Pooled[_Searching]]:
        return _FindSeeds(self.descent, self.most_seeds)


@dataclass(frozen=True)
class _FindSeeds(Stage[Pooled[_Searching], Pooled[Iterate], list[Seed]]):
    descent: Descent
    most: int

    def work(self, state: Pooled[_Searching]) -> tuple[Pooled[Iterate], list[Seed]]:
        iterate, R, (shared,) = state.state.iterate, state.state.residual, state.totals
        squares = np.concatenate([shared, state.state.private_squares])
        return iterate, find_seeds(R, squares, iterate.state.block, self.most)

    def advance(self, total: list[Seed]) -> StageFrom[Pooled[Iterate]]:
        descent = self.descent
        assert descent.W_gram is not None
        least = COARSE_GAIN * descent.schedule.explained[-1] / descent.k
        seeds = sorted((seed for seed in total if seed.gain > least), reverse=True)[: self.most]
        surplus = find_surplus(descent.W_gram, descent.H_gram, seeds)
        if not surplus or len(surplus.free) < LEAST_WAVE * descent.k:
            descent = replace(descent, schedule=descent.schedule.without_later_waves())
        if not surplus or not (seeds or surplus.has_loadings):
            return descent.next_iteration()
        return _Reseed(descent, surplus, seeds[: len(surplus.free)])


@dataclass(frozen=True)
class _Reseed(UpdateW):
    """In place of an update of W. The update of H that follows fits the seeds, or is rejected."""

    surplus: Surplus
    seeds: list[Seed]

    def work(self, state: Pooled[Iterate]) -> tuple[Pooled[Iterate], _WProducts]:
        before, H_map = self.descent.accepted(state), self.surplus.H_map
        W = seeded(before.W, self.surplus, self.seeds, state.state.block)
        latest = Loadings(W, mapped(before.H, H_map), mapped(before.shared_H, H_map))
        return self._offer(replace(state.state, latest=latest, before=before))


@dataclass(frozen=True)
class _UpdateH(Stage[Pooled[Iterate], Pooled[Iterate], _HProducts]):
    descent: Descent  # as it was before this iteration
    W_gram: np.ndarray
    W_peaks: np.ndarray

    def work(self, state: Pooled[Iterate]) -> tuple[Pooled[Iterate], _HProducts]:
        problem, latest, k = state.state.problem, state.state.latest, self.descent.k
        H, products = self._sweep(problem.XT, problem.X, latest.W, latest.H, problem.private_scale)
        after = replace(state.state, latest=latest._replace(H=H))
        if not problem.shared:
            return pooled(after), products
        XtW, own_H = Rows.of(*state.totals), sharing.own_rows(problem, latest.shared_H, k)
        identity = sharing.identity(own_H.height)
        own_H, more = self._sweep(identity, identity, XtW, own_H, sharing.own_scale(problem))
        return pooled(after, sharing.from_owners(problem, own_H.matrix(k))), add(products, more)

    def _sweep(
        self, XT: Rows, X: Rows, W: Rows, H: Rows, scale: np.ndarray
    ) -> tuple[Rows, _HProducts]:
        step = self.descent.step(self.descent.peaks.H, scale)
        H, agreement = nmf.update(XT, X, W, self.W_gram, H, step)
        gram, peaks = nmf.gram_and_peaks(H, scale, self.descent.k)
        return H, _HProducts(gram, Largest(peaks), agreement)

    def advance(self, total: _HProducts) -> StageFrom[Pooled[Iterate]]:
        explained = 2 * total.agreement - float(np.vdot(self.W_gram, total.gram))
        schedule = self.descent.schedule.after(explained)
        if schedule.rejected:
            return replace(self.descent, schedule=schedule).next_stage()
        peaks = Peaks(self.W_peaks, total.peaks.value)
        return Descent(schedule, total.gram, peaks, self.W_gram).next_stage()

    def status(self) -> str:
        return self.descent.status()


@dataclass(frozen=True)
class _Finish(Finish[Pooled[Iterate]]):
    descent: Descent

    def factors(self, state: Pooled[Iterate]) -> Factors:
        problem, k, loadings = state.state.problem, self.descent.k, self.descent.accepted(state)
        W = problem.rows.expand(loadings.W.matrix(k))
        H = problem.columns.expand(loadings.block_H.matrix(k))
        return Factors.of(W, H, problem.owned)
