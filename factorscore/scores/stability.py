"""Stability: do the factors come back when a tenth of the paragraphs are left out?"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from factorscore.corpus.blocks import Block
from factorscore.models.base import Ability
from factorscore.models.fits import Fit
from factorscore.models.views import Sample
from factorscore.runtime.graph import Node, call, each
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
    runtime, fit = fitted.runtime, fitted.fit
    matches: list[Node[_Agreement]] = []
    for number, refit in enumerate(_refits(fitted)):
        placement = number / len(fitted.matrix.samples)
        matches += runtime.keep([call(_match, cosines_between(fit, refit), placement=placement)])
    if not matches:
        return _Agreement(np.full(fit.summary.factors, math.nan), None)
    matched, overlap = runtime.total(matches)
    assert overlap is not None
    return _Agreement((matched / len(matches)).clip(max=1), min(overlap / len(matches), 1.0))


def _match(cosines: sp.csr_array) -> _Agreement:
    """With one refit."""
    overlap = float(np.square(cosines.data).sum()) / cosines.shape[0]
    return _Agreement(match_factors(abs(cosines)), overlap)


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
