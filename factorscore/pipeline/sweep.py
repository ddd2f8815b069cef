"""Many values of k side by side. The corpus is read once, and each view has one SVD for all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from factorscore.corpus.blocks import Blocks
from factorscore.corpus.corpus import Corpus
from factorscore.errors import InputError
from factorscore.models.base import Ability
from factorscore.models.fits import Fit
from factorscore.pipeline.choice import ChosenK, choose_model, count_factors
from factorscore.pipeline.fitting import Fitter
from factorscore.pipeline.residual import Residual
from factorscore.pipeline.rounds import apply_fit
from factorscore.pipeline.scorecard import start_scoring
from factorscore.pipeline.settings import Settings, checked_k, whole_number
from factorscore.results.round import Round
from factorscore.results.sweep import Recommendation, Sweep
from factorscore.runtime.base import Runtime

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
        points = len(ks) * len(thresholds)
        if not 1 <= points <= MOST_POINTS:
            raise InputError(
                f"A sweep has 1 to {MOST_POINTS} pairs of threshold and k, not {points}."
            )
        ks = sorted({whole_number(k, "A sweep's `k`", least=1) for k in ks})
        checked_k(ks[-1])
        distinct = {whole_number(value, "`min_occurrences`", least=1) for value in thresholds}
        thresholds = sorted(distinct, reverse=True)
        settings = Settings.checked([(thresholds[0], ks[0])], **options)
        has_variances = Ability.ORTHONORMAL in choose_model(settings, 1).abilities
        if variance is not None and not (has_variances and 0 < variance <= 1):
            raise InputError("`variance` is a share such as 0.9, and needs `model='pca'`.")
        return cls(tuple(thresholds), tuple(ks), settings, variance)


def run_sweep(runtime: Runtime, corpus: Corpus, plan: SweepPlan) -> Sweep:
    blocks = corpus.blocks(runtime)
    waiting = [_start(runtime, blocks, plan, threshold) for threshold in plan.thresholds]
    points, recommended = [], []
    for wait in waiting:
        rounds, recommendation = wait()
        points += rounds
        recommended.append(recommendation)
    ranges = {"min_occurrences": list(plan.thresholds), "k": list(plan.ks)}
    settings = corpus.settings | plan.settings.to_dict() | ranges
    return Sweep(blocks.counts, points, recommended, settings, blocks.fingerprint)


def _start(
    runtime: Runtime, blocks: Blocks, plan: SweepPlan, threshold: int
) -> Callable[[], tuple[list[Round], Recommendation]]:
    """Fit each k at one threshold. Call the result to wait for the scores."""
    matrix = Residual(runtime, blocks).admit(threshold, plan.settings.seed, number=1)
    if not matrix.totals.entries:
        raise InputError(
            f"No column is used by {threshold} or more paragraphs. Lower `min_occurrences`."
        )
    model = choose_model(plan.settings, number=1)
    step = runtime.progress.start(f"Threshold {threshold}", len(matrix.views) + len(plan.ks))
    fits, *refits = Fitter(runtime, matrix, model, step).start_each_k(plan.ks)
    counted = runtime.in_background(count_factors, runtime, matrix, max(plan.ks) + 1, step)
    waiting = []
    for index, (k, fit) in enumerate(zip(plan.ks, fits(), strict=True)):
        own_refits = [partial(_nth, refit, index) for refit in refits]
        fitted = apply_fit(Residual(runtime, blocks), matrix, model, fit, own_refits)
        waiting.append(start_scoring(fitted, ChosenK(k, {}), tables=False))

    def finish() -> tuple[list[Round], Recommendation]:
        points = []
        for wait in waiting:
            points.append(wait())
            step.advance()
        step.finish()
        if plan.variance:
            return points, Recommendation(threshold, *_by_variance(points[-1], plan.variance))
        return points, Recommendation(threshold, *_by_shuffle(plan.ks, counted.result()))

    return finish


def _nth(wait: Callable[[], list[Fit]], index: int) -> Fit:
    return wait()[index]


def _by_shuffle(ks: Sequence[int], counted: int) -> tuple[int, str]:
    if counted > max(ks):
        return max(ks), (
            f"all of the first {counted} factors stand out from a shuffled matrix, so the largest "
            "k tried is best; try larger ones, or --k all"
        )
    nearest = min(ks, key=lambda k: (abs(k - counted), -k))
    factors = "1 factor stands" if counted == 1 else f"{counted} factors stand"
    why = f"{factors} out from the same matrix with each column shuffled"
    return nearest, why if nearest == counted else f"{why}, and this is the nearest k tried"


def _by_variance(largest: Round, share: float) -> tuple[int | None, str]:
    explained = np.cumsum(largest.facts["variance_shares"])
    enough = np.flatnonzero(explained >= share - 1e-6)
    if not len(enough):
        most = explained.max(initial=0)
        return None, f"k = {largest.k} explains only {most:.1%} of the variance; try larger ones"
    first = int(enough[0])
    why = f"it is the least k that explains {share:.0%} of the variance ({explained[first]:.1%})"
    return first + 1, why
