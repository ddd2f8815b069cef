"""Stability: do the factors come back when a tenth of the paragraphs are left out?"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from factorscore.corpus.blocks import Block
from factorscore.models.base import Ability
from factorscore.models.fits import Fit
from factorscore.models.views import Sample
from factorscore.runtime.graph import each
from factorscore.scores.base import Score, Section, Source
from factorscore.scores.fitted import FittedRound, once
from factorscore.scores.measures.cosines import cosines_between
from factorscore.scores.measures.matching import match_factors
from factorscore.scores.measures.neighbours import neighbour_overlap


class _Agreement(NamedTuple):
    by_factor: np.ndarray  # the mean cosine with its match in each refit
    subspace: float | None  # the mean squared cosine between the spans, if factors are orthonormal


def _refits(fitted: FittedRound) -> Iterator[Fit]:
    """A sample with no entries does not count. One in which the refit finds nothing does."""
    runtime, matrix = fitted.runtime, fitted.matrix
    for sample, wait in zip(matrix.samples, fitted.refits[1:], strict=True):
        refit = wait()
        if refit.summary.factors or runtime.total(each(_count_shown, matrix.blocks, sample)):
            yield refit


def _count_shown(block: Block, sample: Sample) -> int:
    return sample.shown(block).nnz


@once
def _agreement(fitted: FittedRound) -> _Agreement:
    summary = fitted.fit.summary
    matched, overlaps = [], []
    for refit in _refits(fitted):
        cosines = cosines_between(fitted.runtime, fitted.fit, refit)
        matched.append(match_factors(cosines))
        overlaps.append(np.square(cosines.data).sum() / summary.factors)
    if not matched:
        return _Agreement(np.full(summary.factors, math.nan), None)
    return _Agreement(np.mean(matched, axis=0).clip(max=1), min(float(np.mean(overlaps)), 1.0))


def _stability(fitted: FittedRound) -> float:
    if Ability.FACTORS in fitted.model.abilities:
        return float(_agreement(fitted).by_factor.mean())
    return neighbour_overlap(fitted, _refits(fitted))


def _by_factor(fitted: FittedRound) -> dict[str, np.ndarray]:
    return {"stability": _agreement(fitted).by_factor}


def _facts(fitted: FittedRound) -> dict[str, object]:
    if Ability.ORTHONORMAL in fitted.model.abilities:
        return {"subspace_agreement": _agreement(fitted).subspace}
    return {}


STABILITY = Score(
    key="stability",
    label="stability",
    meaning="How alike the factors stay when a tenth of the paragraphs are left out.",
    compute=_stability,
    by_factor=_by_factor,
    facts=_facts,
    source=Source.SAMPLES,
    why_undefined="no sample of the paragraphs has any entries",
    section=Section.MAIN,
    good="near 1",
    planted=1,
    random=0.134,
)
