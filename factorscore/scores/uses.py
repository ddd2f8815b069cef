"""How much of the corpus a round takes in, and how much of it is explained."""

import math

from factorscore.models.base import Ability
from factorscore.scores.base import Score, Section, Source
from factorscore.scores.fitted import FittedRound


def _admitted(fitted: FittedRound) -> float:
    return fitted.matrix.totals.ones / fitted.corpus.counts.entries


def _explained_by_earlier(fitted: FittedRound) -> float:
    totals = fitted.matrix.totals
    return 1 - totals.residual / totals.ones if totals.ones else math.nan


def _explained(fitted: FittedRound) -> float:
    return fitted.explained / fitted.corpus.counts.entries


USES_ADMITTED = Score(
    key="uses_admitted",
    label="uses admitted",
    meaning="The share of all uses that lie in this round's columns.",
    compute=_admitted,
    source=Source.MATRIX,
    section=Section.SIZE,
    format=".1%",
)
EXPLAINED_BY_EARLIER = Score(
    key="explained_by_earlier",
    label="explained by earlier",
    meaning="The share of the uses in this round's columns that earlier rounds explain.",
    compute=_explained_by_earlier,
    source=Source.MATRIX,
    section=Section.SIZE,
    format=".1%",
)
USES_EXPLAINED = Score(
    key="uses_explained",
    label="uses explained",
    meaning="The share of all uses that this round and the earlier ones explain.",
    compute=_explained,
    source=Source.MATRIX,
    needs=(Ability.REBUILD, Ability.NON_NEGATIVE),
    section=Section.SIZE,
    format=".1%",
    good="high",
)
