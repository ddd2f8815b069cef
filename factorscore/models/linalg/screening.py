"""Leaving out of the start's SVD the rows that cannot matter to it.

The leading singular vectors of a large estate lie in a few of its programs. Two products with
A = X Xᵀ give each row a growth rate, (A² 1)ᵣ / (A 1)ᵣ, which is about the largest eigenvalue near
that row. A vector fades away over rows whose rate is well under its own eigenvalue, so the SVD
needs only the others. The descent that follows sees every row.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from factorscore.corpus.blocks import Block
from factorscore.kernels.products import power_pass, times_dense
from factorscore.models.linalg.problem import Problem
from factorscore.models.linalg.selection import select_rows
from factorscore.models.linalg.svd import (
    MOST_DEGREE,
    Basis,
    Spectrum,
    SvdGoal,
    first_pass,
    problem_of,
    random_basis,
)
from factorscore.models.linalg.thinning import thinned, without_faint
from factorscore.runtime.pools import Pool, Pooled, pooled
from factorscore.runtime.sizes import Sized
from factorscore.runtime.stages import Done, Stage, StageFrom

SAFE_SHARE = 0.95  # of the k-th eigenvalue: the rows under it hold only the fringes of the first k
FIRST_GUESS = 0.6  # of the estimated k-th eigenvalue
LEAST_SAVING = 0.5  # of the rows: a smaller one does not pay for the risk of starting again
_RATES = np.append(0, 2.0 ** np.arange(0, 48, 1 / 16))  # the edges of a histogram


@dataclass(frozen=True)
class _Growth(Sized):
    """A block's state."""

    problem: Problem
    row_hash: np.ndarray
    vector: np.ndarray  # 1, and then A 1, as one column


@dataclass(frozen=True)
class _Rates(Sized):
    problem: Problem
    row_hash: np.ndarray
    rate: np.ndarray


@dataclass(frozen=True, kw_only=True)
class _ScreenedBasis(Basis):
    rates: _Rates  # in case the SVD must start again on more rows


class _Histogram(NamedTuple):
    """By growth rate."""

    rows: np.ndarray
    eigenvalues: np.ndarray  # as many as the rows' sums of squares could fill


@dataclass(frozen=True)
class Screen(Stage[Block, Pooled[_Growth], None]):
    """The first stage. It pools Xᵀ times the vector, for the shared columns."""

    goal: SvdGoal

    def work(self, state: Block) -> tuple[Pooled[_Growth], None]:
        view = self.goal.view
        if view.ranks_cells:
            problem = thinned(problem_of(state, view))
        else:
            problem = problem_of(replace(state, X=without_faint(state.X)), view)
        ones = _Growth(problem, state.layout.row_hash, problem.rows.scale[:, None])
        return _with_shared(ones), None

    def advance(self, total: None) -> StageFrom[Pooled[_Growth]]:
        return _Multiply(self.goal)


def _with_shared(state: _Growth) -> Pooled[_Growth]:
    problem = state.problem
    return pooled(state, Pool(problem.shared_ids, times_dense(problem.shared_XT, state.vector)))


def _times_A(state: Pooled[_Growth]) -> np.ndarray:
    problem, (shared,) = state.state.problem, state.totals
    return power_pass(problem.X, problem.XT, state.state.vector, shared, 0.0)


@dataclass(frozen=True)
class _Multiply(Stage[Pooled[_Growth], Pooled[_Growth], None]):
    goal: SvdGoal

    def work(self, state: Pooled[_Growth]) -> tuple[Pooled[_Growth], None]:
        return _with_shared(replace(state.state, vector=_times_A(state))), None

    def advance(self, total: None) -> StageFrom[Pooled[_Growth]]:
        return _FindRates(self.goal)


@dataclass(frozen=True)
class _FindRates(Stage[Pooled[_Growth], _Rates, _Histogram]):
    goal: SvdGoal

    def work(self, state: Pooled[_Growth]) -> tuple[_Rates, _Histogram]:
        problem = state.state.problem
        rate = (_times_A(state) / state.state.vector.clip(1e-30))[:, 0]
        place = np.searchsorted(_RATES, rate, "right") - 1
        X = problem.X.matrix(problem.XT.height)
        squares, rows = X.power(2).sum(axis=1), problem.rows.scale**2 * (rate > 0)
        return _Rates(problem, state.state.row_hash, rate), _Histogram(
            rows=np.bincount(place, rows, len(_RATES)),
            eigenvalues=np.bincount(place, squares / rate.clip(1e-30), len(_RATES)),
        )

    def advance(self, total: _Histogram) -> StageFrom[_Rates]:
        # A row's squares include its noise, so the count is too high: ask for twice as many.
        is_enough = np.cumsum(total.eigenvalues[::-1])[::-1] >= 2 * self.goal.width()
        least_rate = FIRST_GUESS * _RATES[is_enough].max(initial=0)
        if total.rows[least_rate > _RATES].sum() < LEAST_SAVING * total.rows.sum():
            least_rate = 0.0
        return _StartOnRows(self.goal, float(least_rate))


@dataclass(frozen=True)
class _StartOnRows(Stage[_Rates | Pooled[Basis], Pooled[Basis], np.ndarray]):
    goal: SvdGoal
    least_rate: float

    def work(self, state: _Rates | Pooled[Basis]) -> tuple[Pooled[Basis], np.ndarray]:
        if isinstance(state, _Rates):
            rates = state
        else:
            assert isinstance(state.state, _ScreenedBasis)
            rates = state.state.rates
        if not self.least_rate:
            return random_basis(rates.problem, rates.row_hash, self.goal)
        problem, selection = select_rows(rates.problem, rates.rate >= self.least_rate)
        start, gram = random_basis(problem, rates.row_hash, self.goal)
        screened = _ScreenedBasis(problem, rates.row_hash, start.state.Y, selection, rates=rates)
        return pooled(screened, *start.pools), gram

    def advance(self, total: np.ndarray) -> StageFrom[Pooled[Basis]]:
        return first_pass(_Checked(self.goal.view, self.goal.k, self.goal, self.least_rate), total)


@dataclass(frozen=True)
class _Checked(SvdGoal):
    """Some rows' eigenvalues are at most those of all. So they show whether the guess was safe."""

    goal: SvdGoal
    least_rate: float

    most_degree = MOST_DEGREE

    def next_stage(self, spectrum: Spectrum) -> StageFrom[Pooled[Basis]] | Done | None:
        stage = self.goal.next_stage(spectrum)
        safe_rate = SAFE_SHARE * float(spectrum.values[self.k - 1]) ** 2
        if stage is None or self.least_rate <= safe_rate:
            return stage
        return _StartOnRows(self.goal, 0.7 * safe_rate if safe_rate > 1 else 0.0)
