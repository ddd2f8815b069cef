"""From the factors that each block knows to one list of them all."""

from dataclasses import dataclass, replace

import numpy as np

from factorscore.kernels.ascending import distinct
from factorscore.models.canonical import Finish
from factorscore.models.fits import Factors, Summary
from factorscore.models.nmf.growth.iteration import Ready, Step, accepted, with_next_W
from factorscore.models.nmf.growth.state import Growing
from factorscore.runtime.pools import Pooled
from factorscore.runtime.stages import StageFrom, Taken


@dataclass(frozen=True)
class Conclude(Step[Taken, Growing, list[np.ndarray]]):
    """The message has the numbers of the block's factors."""

    summary: Summary

    def last_state(self, state: Taken) -> Growing:
        assert isinstance(state, Growing)
        return state

    def work(self, state: Taken) -> tuple[Growing, list[np.ndarray]]:
        growing = replace(self.last_state(state), before=None)
        return growing, [growing.known.numbers]

    def advance(self, total: list[np.ndarray]) -> StageFrom[Growing]:
        return _Finish(self.summary, distinct(np.concatenate(total)))


@dataclass(frozen=True)
class ConcludeAfterH(Conclude[Pooled[Growing]]):
    def last_state(self, state: Pooled[Growing]) -> Growing:
        return accepted(state, self.run.schedule)


@dataclass(frozen=True)
class ConcludeWithW(Conclude[Pooled[Ready]]):
    def last_state(self, state: Pooled[Ready]) -> Growing:
        return with_next_W(state, self.run)


@dataclass(frozen=True)
class _Finish(Finish[Growing]):
    numbers: np.ndarray  # of all the factors

    def factors(self, state: Growing) -> Factors:
        problem, k = state.problem, len(self.numbers)
        place = np.searchsorted(self.numbers, state.known.numbers).astype(np.uint32)
        W, H = (
            rows._replace(indices=place[rows.indices]).matrix(k)
            for rows in (state.loadings.W, state.loadings.block_H)
        )
        return Factors.of(problem.rows.expand(W), problem.columns.expand(H), problem.owned)
