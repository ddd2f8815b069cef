"""Starting a round's fits: as many at once as suits the blocks and the memory, and none that is already kept."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any

from dask.utils import format_bytes

from factorscore.errors import InputError
from factorscore.models.base import Model
from factorscore.models.fits import Fit
from factorscore.models.views import View
from factorscore.pipeline.residual import RoundMatrix
from factorscore.runtime.base import Runtime
from factorscore.runtime.graph import PerBlock
from factorscore.runtime.progress import Step
from factorscore.runtime.stages import Fork, Stage, run_stages

# Dask spills at 60% of a worker's memory and pauses at 80%, and the corpus wants some too.
USABLE_MEMORY = 0.5

Pending = Callable[[], Any]  # waits for a fit, and gives it


class Checkpoints:
    """Where finished fits are kept for a rerun. This one keeps none."""

    def load(self, name: str) -> Fit | None:
        return None

    def save(self, name: str, fit: Fit) -> None:
        """Return only when `load` would find it."""


def start_fits(
    runtime: Runtime,
    matrix: RoundMatrix,
    model: Model,
    k: int,
    views: Sequence[View],
    step: Step,
    kept: Checkpoints,
    name: str,
) -> list[Pending]:
    """One fit for each view, in the background."""

    def fit_batch(batch: Sequence[View]) -> list[Fit]:
        fits = {view.name: kept.load(f"{name}-{view.name}") for view in batch}
        missing = [view for view in batch if fits[view.name] is None]
        stages = [model.first_stage(k, view, matrix.shape) for view in missing]
        for view, (summary, factors) in zip(
            missing, run_chains(runtime, stages, matrix, step), strict=True
        ):
            fits[view.name] = fit = Fit(summary, factors)
            kept.save(f"{name}-{view.name}", fit)
        step.advance(len(batch))
        return [fit for fit in fits.values() if fit]

    return in_batches(runtime, matrix, model, k, views, fit_batch)


def in_batches(
    runtime: Runtime,
    matrix: RoundMatrix,
    model: Model,
    k: int,
    views: Sequence[View],
    job: Callable[[Sequence[View]], list],
) -> list[Pending]:
    """On one block each view is a job of its own. On many, views share tasks, and one batch follows another."""
    most = _fits_at_once(runtime, matrix, model, k)
    size, lanes = (most, 1) if len(matrix.blocks) > 1 and model.shares_tasks else (1, most)
    batches = [views[first : first + size] for first in range(0, len(views), size)]
    futures: list[Future] = []
    for i, batch in enumerate(batches):
        futures.append(
            runtime.in_background(_after, futures[i - lanes] if i >= lanes else None, job, batch)
        )
    return [
        _item(future, i)
        for future, batch in zip(futures, batches, strict=True)
        for i in range(len(batch))
    ]


def run_chains(
    runtime: Runtime, stages: Sequence[Stage], matrix: RoundMatrix, step: Step
) -> list[tuple[Any, PerBlock]]:
    """Run chains from the round's blocks, in the same tasks. Gives each one's summary and its kept states."""
    if not stages:
        return []
    summaries, ends = run_stages(runtime, Fork(tuple(stages)), matrix.blocks, step.note)
    return list(zip(summaries, runtime.keep_all(*map(ends.part, range(len(stages)))), strict=True))


def _after(
    earlier: Future | None, job: Callable[[Sequence[View]], list], batch: Sequence[View]
) -> list:
    if earlier:
        earlier.result()
    return job(batch)


def _item(future: Future, index: int) -> Pending:
    return lambda: future.result()[index]


def _fits_at_once(runtime: Runtime, matrix: RoundMatrix, model: Model, k: int) -> int:
    """Fits of many blocks share each task's memory. Those of one block have a task each."""
    tasks = min(len(matrix.blocks), runtime.slots()) if model.shares_tasks else 1
    need = model.bytes_per_fit(matrix.shape.rank_limit(k), matrix.shape) / tasks / USABLE_MEMORY
    is_split = len(matrix.blocks) > 1 and model.shares_tasks
    for fits in range(len(matrix.views), 0, -1):
        if need <= (
            runtime.memory_for_each(tasks) / fits if is_split else runtime.memory_for_each(fits)
        ):
            return fits
    splitting = (
        "split it with more workers or a lower --block-entries"
        if model.shares_tasks
        else "use a built-in model"
    )
    raise InputError(
        f"A fit at threshold {matrix.threshold} needs about {format_bytes(int(need))} of memory for each task, "
        f"and there is {format_bytes(int(runtime.memory_for_each(tasks)))}. "
        f"Add memory, {splitting}, lower --k, or raise --min-occurrences."
    )
