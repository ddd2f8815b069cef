"""Rounds: each fits what the earlier ones leave, while their refits go on in the background."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from factorscore.corpus.blocks import Block
from factorscore.kernels.rows import product_at, row_of_each
from factorscore.models.base import Ability, Model
from factorscore.models.fits import Factors, Fit, Peaks, Summary
from factorscore.models.round_matrix import RoundMatrix
from factorscore.pipeline.choice import ChosenK, choose_k, choose_model
from factorscore.pipeline.fitting import Checkpoints, Fitter
from factorscore.pipeline.residual import Residual
from factorscore.pipeline.settings import Settings
from factorscore.runtime.graph import PerBlock, call, each, tree
from factorscore.runtime.progress import Step
from factorscore.runtime.sums import add_all
from factorscore.scores.fitted import FittedRound, PendingFit


class RoundInProgress(NamedTuple):
    fitted: FittedRound
    chosen: ChosenK
    step: Step  # to finish when the round is scored


def fit_rounds(
    residual: Residual, settings: Settings, kept: Checkpoints, label: str, *, refit: bool
) -> Iterator[RoundInProgress]:
    runtime = residual.runtime
    for number, spec in enumerate(settings.rounds, 1):
        model = choose_model(settings, number)
        matrix = residual.admit(spec.min_occurrences, settings.seed, number)
        views = matrix.views if refit and Ability.REFIT in model.abilities else [matrix.full]
        step = runtime.progress.start(f"{label} {number}", len(views) + 1)
        chosen = choose_k(runtime, matrix, spec.k, step)
        if not matrix.totals.entries:
            yield RoundInProgress(_empty_round(residual, matrix, model), chosen, step)
            continue
        fitter = Fitter(runtime, matrix, model, step)
        fit, *refits = fitter.start(chosen.number, views, kept, f"{label.lower()}{number}")
        yield RoundInProgress(apply_fit(residual, matrix, model, fit(), refits), chosen, step)


def apply_fit(
    residual: Residual, matrix: RoundMatrix, model: Model, fit: Fit, refits: Sequence[PendingFit]
) -> FittedRound:
    """Take a round's fit from the residual, if it leaves one, and make it ready to be scored."""
    runtime = residual.runtime
    pairs = each(_rebuild_entries, matrix.blocks, fit.factors)
    peaks = tree(add_all, each(Factors.peaks, fit.factors), "peaks-sum")
    rebuilt, agreements, (peaks,) = runtime.keep_all(pairs.part(0), pairs.part(1), [peaks])
    if Ability.NON_NEGATIVE in model.abilities:
        residual.subtract(matrix, rebuilt)
    return FittedRound(
        runtime=runtime,
        corpus=residual.corpus,
        matrix=matrix,
        model=model,
        fit=fit,
        peaks=peaks,
        agreement=runtime.total(agreements),
        explained=residual.explained,
        refits=tuple(refits),
    )


def _empty_round(residual: Residual, matrix: RoundMatrix, model: Model) -> FittedRound:
    return FittedRound(
        runtime=residual.runtime,
        corpus=residual.corpus,
        matrix=matrix,
        model=model,
        fit=Fit(Summary(), PerBlock()),
        peaks=call(Peaks, np.zeros(0), np.zeros(0)),
        agreement=0.0,
        explained=residual.explained,
    )


def _rebuild_entries(block: Block, factors: Factors) -> tuple[np.ndarray, float]:
    """W H at the entries; and ⟨X, W H⟩, from before those are rounded to float32."""
    predictive = factors.predictive()
    values = product_at(predictive.W, predictive.H, row_of_each(block.X), block.X.indices)
    agreement = float((values * block.X.data).sum())
    return values.astype(np.float32), agreement
