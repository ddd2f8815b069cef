"""Many values of k side by side. The corpus is read once, and each view has one SVD for all of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from factorscore.corpus.blocks import Blocks
from factorscore.corpus.corpus import Corpus
from factorscore.errors import InputError
from factorscore.models.base import Model
from factorscore.models.fits import Fit
from factorscore.models.views import View
from factorscore.pipeline.choice import choose_model, count_factors
from factorscore.pipeline.fitting import Pending, in_batches, run_chains
from factorscore.pipeline.residual import Residual, RoundMatrix, rebuild
from factorscore.pipeline.rounds import Fitted, start_scoring
from factorscore.pipeline.settings import Settings, checked_k, whole_number
from factorscore.results.round import Round
from factorscore.results.sweep import Recommendation, Sweep
from factorscore.runtime.base import Runtime
from factorscore.runtime.progress import Step

MOST_POINTS = 200


@dataclass(frozen=True)
class SweepPlan:
    thresholds: tuple[int, ...]
    ks: tuple[int, ...]
    settings: Settings  # for the model, the seed and max_iter
    variance: float | None

    @classmethod
    def checked(
        cls, ks: Sequence[int], thresholds: Sequence[int], variance: float | None, **options: Any
    ) -> "SweepPlan":
        if not 1 <= len(ks) * len(thresholds) <= MOST_POINTS:
            raise InputError(
                f"A sweep has 1 to {MOST_POINTS} pairs of threshold and k, not {len(ks) * len(thresholds)}."
            )
        ks = sorted({int(checked_k(whole_number(k, "A sweep's --k", 1))) for k in ks})
        thresholds = sorted(
            {whole_number(threshold, "--min-occurrences", 1) for threshold in thresholds},
            reverse=True,
        )
        settings = Settings.checked([(thresholds[0], ks[0])], **options)
        if variance is not None and (settings.model != "pca" or not 0 < variance <= 1):
            raise InputError("--variance is a share such as 0.9, and needs --model pca.")
        return cls(tuple(thresholds), tuple(ks), settings, variance)


def run_sweep(runtime: Runtime, corpus: Corpus, plan: SweepPlan) -> Sweep:
    blocks, model = corpus.blocks(runtime), choose_model(plan.settings, 1)
    started = [_start(runtime, blocks, model, plan, threshold) for threshold in plan.thresholds]
    points, recommended = zip(*(finish() for finish in started), strict=True)
    settings = (
        corpus.settings
        | plan.settings.to_dict()
        | {"min_occurrences": list(plan.thresholds), "k": list(plan.ks)}
    )
    return Sweep(
        blocks.counts,
        [point for some in points for point in some],
        list(recommended),
        settings,
        blocks.fingerprint,
    )


def _start(
    runtime: Runtime, blocks: Blocks, model: Model, plan: SweepPlan, threshold: int
) -> Callable[[], tuple[list[Round], Recommendation]]:
    matrix = Residual(runtime, blocks).admit(threshold, plan.settings.seed, 1)
    if not matrix.totals.entries:
        raise InputError(
            f"No column is used by {threshold} or more paragraphs. Lower --min-occurrences."
        )
    step = runtime.progress.start(f"Threshold {threshold}", len(matrix.views) + len(plan.ks))
    job = partial(_fit_each_k, runtime, matrix, model, plan.ks, step)
    whole, *refits = in_batches(runtime, matrix, model, max(plan.ks), matrix.views, job)
    counted = runtime.in_background(count_factors, runtime, matrix, max(plan.ks) + 1, step)
    waiting = []
    for i, (k, fit) in enumerate(zip(plan.ks, whole(), strict=True)):
        rebuilt, residual = rebuild(runtime, matrix, fit), Residual(runtime, blocks)
        if model.leaves_residual:
            residual.subtract(matrix, rebuilt.values)
        mine = tuple(partial(_nth, refit, i) for refit in refits)
        waiting.append(
            start_scoring(
                runtime,
                blocks,
                Fitted(matrix, model, k, {}, fit, rebuilt, mine, residual.explained),
            )
        )

    def finish() -> tuple[list[Round], Recommendation]:
        points = []
        for wait in waiting:
            points.append(replace(wait(), tables={}))
            step.advance()
        step.finish()
        advice = (
            _by_variance(points[-1], plan.variance)
            if plan.variance
            else _by_shuffle(plan.ks, counted.result())
        )
        return points, Recommendation(threshold, *advice)

    return finish


def _nth(pending: Pending, index: int) -> Fit:
    return pending()[index]


def _fit_each_k(
    runtime: Runtime,
    matrix: RoundMatrix,
    model: Model,
    ks: Sequence[int],
    step: Step,
    views: Sequence[View],
) -> list[list[Fit]]:
    ends = run_chains(
        runtime,
        [model.first_stage_for_each(ks, view, matrix.shape) for view in views],
        matrix,
        step,
    )
    step.advance(len(views))
    return [
        list(map(Fit, summaries, runtime.keep_all(*map(states.part, range(len(ks))))))
        for summaries, states in ends
    ]


def _by_shuffle(ks: Sequence[int], counted: int) -> tuple[int, str]:
    if counted > max(ks):
        return max(ks), (
            f"all of the first {counted} factors stand out from a shuffled matrix, so the largest k tried is best; "
            "try larger ones, or --k per-program"
        )
    nearest = min(ks, key=lambda k: (abs(k - counted), -k))
    found = (
        f"{counted} {'factor stands' if counted == 1 else 'factors stand'} "
        f"out from the same matrix with each column shuffled"
    )
    return nearest, found if nearest == counted else f"{found}, and this is the nearest k tried"


def _by_variance(largest: Round, share: float) -> tuple[int | None, str]:
    reached = np.cumsum(largest.facts["variance_shares"])
    if not len(reached) or reached[-1] < share - 1e-6:
        return (
            None,
            f"k = {largest.k} explains only {reached[-1:].sum():.1%} of the variance; try larger ones",
        )
    k = int(np.argmax(reached >= share - 1e-6)) + 1
    return k, f"it is the least k that explains {share:.0%} of the variance ({reached[k - 1]:.1%})"
