"""Rounds: each fits what the earlier ones leave, while their refits and scores go on in the background."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from factorscore.corpus.blocks import Blocks, open_chunk
from factorscore.models.base import Model
from factorscore.models.fits import Fit
from factorscore.pipeline.choice import choose_k, choose_model
from factorscore.pipeline.fitting import Checkpoints, Pending, start_fits
from factorscore.pipeline.residual import Rebuilt, Residual, RoundMatrix, rebuild
from factorscore.pipeline.scorecard import Scoring, make_round
from factorscore.pipeline.settings import K, Settings
from factorscore.results.round import Round
from factorscore.results.tables import TableParts, in_memory
from factorscore.runtime.base import Runtime
from factorscore.runtime.graph import each
from factorscore.runtime.progress import Step
from factorscore.scores.outliers import find_outliers
from factorscore.scores.tops import find_peaks


@dataclass(frozen=True)
class Fitted:
    """A round whose own fit is done. One with no entries has none."""

    matrix: RoundMatrix
    model: Model
    k: K
    facts: dict[str, Any]
    fit: Fit | None = None
    rebuilt: Rebuilt | None = None
    refits: tuple[Pending, ...] = ()
    explained: float = math.nan  # uses, by this round and the earlier ones


def fit_rounds(
    runtime: Runtime,
    residual: Residual,
    settings: Settings,
    kept: Checkpoints,
    name: str,
    refit: bool,
) -> Iterator[tuple[Fitted, Step]]:
    for number, spec in enumerate(settings.rounds, 1):
        model = choose_model(settings, number)
        matrix = residual.admit(spec.min_occurrences, settings.seed, number)
        views = matrix.views if refit and "auc" not in model.undefined else [matrix.whole]
        step = runtime.progress.start(f"{name} {number}", len(views) + 1)
        if not matrix.totals.entries:
            yield Fitted(matrix, model, spec.k, {}, explained=residual.explained), step
            continue
        k, facts = choose_k(runtime, matrix, spec.k, step)
        first, *refits = start_fits(
            runtime, matrix, model, k, views, step, kept, f"{name.lower()}{number}"
        )
        rebuilt = rebuild(runtime, matrix, fit := first())
        if model.leaves_residual:
            residual.subtract(matrix, rebuilt.values)
        yield (
            Fitted(
                matrix, model, k or spec.k, facts, fit, rebuilt, tuple(refits), residual.explained
            ),
            step,
        )


def score_rounds(
    runtime: Runtime, corpus: Blocks, settings: Settings, kept: Checkpoints
) -> tuple[list[Round], dict[str, TableParts]]:
    """Gives the rounds, and the tables of the run as a whole."""
    waiting, fits = [], []
    for fitted, step in fit_rounds(
        runtime, Residual(runtime, corpus), settings, kept, "Round", refit=True
    ):
        waiting.append(runtime.in_background(_finish, start_scoring(runtime, corpus, fitted), step))
        if fitted.fit and fitted.model.has_factors:
            fits.append((fitted.matrix.threshold, fitted.fit))
    tables = {}
    if fits:
        rounds = [(threshold, fit, find_peaks(runtime, fit)) for threshold, fit in fits]
        ones = each(open_chunk, corpus.chunks, corpus.layouts)
        tables["outliers"] = in_memory(find_outliers(runtime, ones, corpus.labels, rounds))
    return [future.result() for future in waiting], tables


def _finish(wait: Callable[[], Round], step: Step) -> Round:
    round_ = wait()
    step.finish()
    return round_


def start_scoring(runtime: Runtime, corpus: Blocks, fitted: Fitted) -> Callable[[], Round]:
    """Score in the background. Call the result to wait for the round."""
    matrix, model, fit = fitted.matrix, fitted.model, fitted.fit
    findings = (
        Scoring(runtime, corpus, matrix, model, fit, fitted.rebuilt).start(fitted.refits)
        if fit and fitted.rebuilt
        else list
    )
    known = {
        "k": fitted.k,
        "facts": fitted.facts,
        "uses_explained": fitted.explained / corpus.counts.entries,
    }
    return lambda: make_round(matrix, corpus, model, fit, findings(), **known)
