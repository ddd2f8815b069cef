"""Distinctness: the largest cosine between two factors' fields."""

import scipy.sparse as sp

from factorscore.models.base import Ability
from factorscore.scores.base import Score, Section, Source
from factorscore.scores.fitted import FittedRound
from factorscore.scores.measures.cosines import grams


def _distinctness(fitted: FittedRound) -> float:
    k = fitted.fit.summary.factors  # a model's mean comes after them
    cosines = sp.triu(abs(grams(fitted).H[:k, :k]), k=1).data
    return min(float(cosines.max(initial=0)), 1.0)


DISTINCTNESS = Score(
    key="distinctness",
    label="distinctness",
    meaning="The likeness of the two most alike factors.",
    compute=_distinctness,
    source=Source.FACTORS,
    needs=(Ability.FACTORS,),
    section=Section.MAIN,
    good="low",
    planted=0,
    random=0,
)
