"""A run: each round fits what the earlier ones leave, while their refits and scores go on in the background."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from factorscore.analysis.choice import choose_k, choose_model
from factorscore.analysis.fitting import Checkpoints, Pending, start_fits
from factorscore.analysis.residual import Residual, RoundMatrix, rebuild
from factorscore.analysis.results import Round
from factorscore.analysis.scorecard import Scoring, make_round
from factorscore.analysis.settings import K, Settings
from factorscore.corpus.blocks import Blocks
from factorscore.models.fits import Fit
from factorscore.models.protocol import Model
from factorscore.runtime.base import Runtime
from factorscore.runtime.graph import Spread
from factorscore.runtime.progress import Step


@dataclass(frozen=True)
class Fitted:
    """A round whose own fit is done. One with no entries has none."""

    matrix: RoundMatrix
    model: Model
    step: Step
    k: K
    facts: dict[str, Any]
    fit: Fit | None = None
    rebuilt: Spread[np.ndarray] | None = None
    refits: tuple[Pending, ...] = ()
    explained: float = math.nan  # uses, by this round and the earlier ones


def fit_rounds(
    runtime: Runtime, residual: Residual, settings: Settings, kept: Checkpoints, name: str = "Round", refit: bool = True
) -> Iterator[Fitted]:
    for number, spec in enumerate(settings.rounds, 1):
        model = choose_model(settings, number)
        matrix = residual.admit(spec.min_occurrences, settings.seed, number)
        views = matrix.views if refit else [matrix.whole]
        step = runtime.progress.start(f"{name} {number}", len(views) + 1)
        if not matrix.totals.entries:
            yield Fitted(matrix, model, step, spec.k, {}, explained=residual.explained)
            continue
        k, facts = choose_k(runtime, matrix, spec.k, step)
        first, *refits = start_fits(runtime, matrix, model, k, views, step, kept, f"{name.lower()}{number}")
        rebuilt = rebuild(runtime, matrix, fit := first())
        if model.leaves_residual:
            residual.subtract(matrix, rebuilt)
        yield Fitted(matrix, model, step, k or spec.k, facts, fit, rebuilt, tuple(refits), residual.explained)


def score_rounds(runtime: Runtime, corpus: Blocks, settings: Settings, kept: Checkpoints) -> list[Round]:
    fitted = fit_rounds(runtime, Residual(runtime, corpus), settings, kept)
    waiting = [runtime.in_background(start_scoring(runtime, corpus, round_)) for round_ in fitted]
    return [future.result() for future in waiting]


def start_scoring(runtime: Runtime, corpus: Blocks, fitted: Fitted) -> Callable[[], Round]:
    """Score in the background. Call the result to wait for the round."""
    findings: Callable[[], list] = list
    if fitted.fit and fitted.rebuilt:
        findings = Scoring(runtime, corpus, fitted.matrix, fitted.model, fitted.fit, fitted.rebuilt).start(fitted.refits)

    def finish() -> Round:
        known = {"k": fitted.k, "facts": fitted.facts, "uses_explained": fitted.explained / corpus.counts.entries}
        round_ = make_round(fitted.matrix, corpus, fitted.model, fitted.fit, findings(), **known)
        fitted.step.finish()
        return round_

    return finish
