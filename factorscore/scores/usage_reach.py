"""Usage reach: how many programs have paragraphs that use a factor."""

import numpy as np

from factorscore.models.base import Ability
from factorscore.scores.base import Score, Source
from factorscore.scores.fitted import FittedRound
from factorscore.scores.measures.users import find_users


def _programs_by_factor(fitted: FittedRound) -> dict[str, np.ndarray]:
    users = find_users(fitted)
    return {"user_programs": users.programs, "strong_programs": users.strong_programs}


USAGE_REACH = Score(
    key="usage_reach",
    label="usage reach",
    meaning="The share of the factors that two or more programs use strongly.",
    compute=lambda fitted: float(np.mean(find_users(fitted).strong_programs > 1)),
    by_factor=_programs_by_factor,
    source=Source.FACTORS,
    needs=(Ability.FACTORS,),
    format=".1%",
    good="high",
)
PROGRAMS_REACHED = Score(
    key="programs_reached",
    label="programs reached",
    meaning="The share of the programs that use any factor.",
    compute=lambda fitted: find_users(fitted).reached / fitted.corpus.counts.programs,
    source=Source.FACTORS,
    needs=(Ability.FACTORS,),
    format=".1%",
    good="high",
)
