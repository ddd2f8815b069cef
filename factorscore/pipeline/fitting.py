"""Starting a round's fits: as many at once as suits the blocks and the memory."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cache
from threading import Event
from typing import TypeVar

from dask.utils import format_bytes

from factorscore.corpus.blocks import Block
from factorscore.errors import InputError
from factorscore.models.base import Model
from factorscore.models.fits import Fit
from factorscore.models.round_matrix import RoundMatrix
from factorscore.models.views import View
from factorscore.pipeline.memory import FitNeed
from factorscore.runtime.base import Runtime
from factorscore.runtime.chains import Outcome, run_stages
from factorscore.runtime.graph import PerBlock
from factorscore.runtime.progress import Step
from factorscore.runtime.stages import Fork, StageFrom
from factorscore.scores.fitted import PendingFit

T = TypeVar("T")

ENTRIES_FOR_TWO_LANES = 250_000  # for each worker thread


class Checkpoints:
    """Where finished fits are kept for a rerun. This one keeps none."""

    def load(self, name: str) -> Fit | None:
        return None

    def save(self, name: str, fit: Fit) -> None:
        """Return only when `load` would find it."""


@dataclass(frozen=True)
class Fitter:
    """Fits one model to views of one round."""

    runtime: Runtime
    matrix: RoundMatrix
    model: Model
    step: Step

    def start(
        self, k: int, views: Sequence[View], kept: Checkpoints, name: str
    ) -> list[PendingFit]:
        """A fit for each view, in the background. Those that are kept are not made again."""

        def fit_batch(batch: Sequence[View], fitted: Event) -> list[Fit]:
            fits = {view.name: kept.load(f"{name}-{view.name}") for view in batch}
            missing = [view for view in batch if fits[view.name] is None]
            stages = [self.model.first_stage(k, view, self.matrix.shape) for view in missing]
            outcomes = self._run(stages, batch[0])
            fitted.set()  # the workers can go on while the client stores these
            for view, outcome in zip(missing, outcomes, strict=True):
                fits[view.name] = fit = Fit(outcome.summary, outcome.states)
                kept.save(f"{name}-{view.name}", fit)
            self.step.advance(len(batch))
            return [fit for fit in fits.values() if fit]

        return self._in_batches(k, views, fit_batch)

    def start_each_k(self, ks: Sequence[int]) -> list[Callable[[], list[Fit]]]:
        """For each view of the round, a fit for each k, in the background."""

        def fit_batch(batch: Sequence[View], _: Event) -> list[list[Fit]]:
            shape = self.matrix.shape
            stages = [self.model.first_stage_for_each(ks, view, shape) for view in batch]
            outcomes = self._run(stages, batch[0])
            self.step.advance(len(batch))
            by_view = [_separated(self.runtime, outcome) for outcome in outcomes]
            return [[Fit(*outcome) for outcome in by_k] for by_k in by_view]

        return self._in_batches(max(ks), self.matrix.views, fit_batch)

    def _run(self, stages: Sequence[StageFrom[Block]], first: View) -> list[Outcome]:
        """On one block, the views go to the worker threads in turn."""
        start, slots = self.model.first_states(self.matrix.blocks), self.runtime.slots()
        placement = self.matrix.views.index(first) % slots / slots
        return run_chains(self.runtime, stages, start, self.step, placement)

    @property
    def _is_split(self) -> bool:
        return len(self.matrix.blocks) > 1 and self.model.is_distributed

    def _in_batches(
        self, k: int, views: Sequence[View], job: Callable[[Sequence[View], Event], list[T]]
    ) -> list[Callable[[], T]]:
        """On many blocks, views share tasks and batches take turns. On one, each view is a job."""
        most = self._fits_at_once(k)
        lanes = self._lanes(most)
        size = most // lanes
        futures: list[Future[list[T]]] = []
        pending: list[Callable[[], T]] = []
        turns: list[Event] = []  # each is set when its batch has no more use for the workers
        if not self._is_split and most >= len(views):
            # Its caller steers the first, so that it need not queue behind earlier rounds' refits.
            pending.append(cache(lambda: job(views[:1], Event())[0]))
        for first in range(len(pending), len(views), size):
            batch = views[first : first + size]
            earlier = turns[-lanes] if len(turns) >= lanes else None
            turns.append(Event())
            futures.append(self.runtime.in_background(_after, earlier, job, batch, turns[-1]))
            pending += [_item(futures[-1], index) for index in range(len(batch))]
        if self._is_split and len(futures) > lanes:
            for future in futures:  # memory is short, and scoring would push later fits to disk
                future.result()
        return pending

    def _lanes(self, fits: int) -> int:
        """How many batches run side by side.

        With two, a worker computes one while the other's sums travel. That doubles the tasks, so it
        pays only if each has enough to do.
        """
        if not self._is_split:
            return fits
        is_large = self.matrix.shape.entries >= ENTRIES_FOR_TWO_LANES * self.runtime.slots()
        return 2 if self.runtime.client and is_large and fits % 2 == 0 else 1

    def _fits_at_once(self, k: int) -> int:
        runtime, matrix = self.runtime, self.matrix
        need = FitNeed.of(self.model, k, matrix.shape, len(matrix.blocks))
        runtime.make_room(need.allowance, need.most_tasks)
        if fits := need.at_once(runtime, len(matrix.views)):
            return fits
        tasks = need.tasks(runtime)
        wanted, room = int(need.allowance / tasks), int(runtime.memory_for_each(tasks))
        mend = "use a built-in model"
        if self.model.is_distributed:
            mend = "split it with more workers or a lower `block_entries`"
        raise InputError(
            f"A fit at threshold {self.matrix.threshold} needs about {format_bytes(wanted)} "
            f"of memory for each task, and there is {format_bytes(room)}. "
            f"Add memory, {mend}, lower `k`, or raise `min_occurrences`."
        )


def run_chains(
    runtime: Runtime,
    stages: Sequence[StageFrom[Block]],
    start: PerBlock[Block],
    step: Step,
    placement: float | None = None,
) -> list[Outcome]:
    """Run several chains in the same tasks, and keep each one's last states."""
    if not stages:
        return []
    return _separated(
        runtime, run_stages(runtime, Fork(tuple(stages)), start, step.note, placement)
    )


def _separated(runtime: Runtime, fork: Outcome) -> list[Outcome]:
    states = runtime.keep_all(*map(fork.states.part, range(len(fork.summary))))
    return list(map(Outcome, fork.summary, states))


def _after(earlier: Event | None, job: Callable[..., T], batch: Sequence[View], turn: Event) -> T:
    if earlier:
        earlier.wait()
    try:
        return job(batch, turn)
    finally:
        turn.set()


def _item(future: Future[list[T]], index: int) -> Callable[[], T]:
    return lambda: future.result()[index]
