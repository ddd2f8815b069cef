"""Fidelity: ‖X − W H‖ / ‖X‖, over all cells."""

import math

from factorscore.models.base import Ability
from factorscore.scores.base import Score, Section, Source
from factorscore.scores.fitted import FittedRound, once
from factorscore.scores.measures.cosines import gram_facts


@once
def _fidelity(fitted: FittedRound) -> float:
    squares = fitted.matrix.totals.squares
    error = squares - 2 * fitted.agreement + gram_facts(fitted).squares
    return math.sqrt(max(error, 0) / squares)


def _variance_explained(fitted: FittedRound) -> float:
    own = fitted.fit.summary.variance_explained
    return 1 - _fidelity(fitted) ** 2 if own is None else own


FIDELITY = Score(
    key="fidelity",
    label="fidelity",
    meaning="The error left after the fit, against the size of the matrix.",
    compute=_fidelity,
    source=Source.FACTORS,
    needs=(Ability.REBUILD,),
    section=Section.MAIN,
    good="low",
    planted=0,
    random=0.999,
)
VARIANCE_EXPLAINED = Score(
    key="variance_explained",
    label="variance explained",
    meaning="The share of the matrix's sum of squares that the fit rebuilds.",
    compute=_variance_explained,
    source=Source.FACTORS,
    needs=(Ability.REBUILD,),
    format=".1%",
    good="high",
)
