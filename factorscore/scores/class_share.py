"""Class share: how much of a round lies in columns that join programs."""

import math

from factorscore.scores.base import Score, Section, Source
from factorscore.scores.fitted import FittedRound


def _class_share(fitted: FittedRound) -> float:
    totals = fitted.matrix.totals
    return totals.class_entries / totals.entries if totals.entries else math.nan


CLASS_SHARE = Score(
    key="class_share",
    label="class share",
    meaning="The share of the entries in columns that join programs.",
    compute=_class_share,
    source=Source.MATRIX,
    section=Section.MAIN,
    format=".1%",
    good="high",
    planted=0.1,
    random=0,
)
