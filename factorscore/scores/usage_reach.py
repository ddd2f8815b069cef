"""Usage reach: how many programs have paragraphs that use a factor."""

import numpy as np

from factorscore.models.base import Ability
from factorscore.scores.base import Score, Source
from factorscore.scores.fitted import FittedRound, once
from factorscore.scores.measures.users import find_users


@once
def _programs_by_factor(fitted: FittedRound) -> dict[str, np.ndarray]:
    users, k = find_users(fitted), fitted.fit.summary.factors
    factor, is_strong = users["factor"].to_numpy() - 1, users["strong_users"].to_numpy() > 0
    return {
        "user_programs": np.bincount(factor, minlength=k),
        "strong_programs": np.bincount(factor[is_strong], minlength=k),
    }


def _programs_reached(fitted: FittedRound) -> float:
    return len(find_users(fitted)["program"].unique()) / fitted.corpus.counts.programs


USAGE_REACH = Score(
    key="usage_reach",
    label="usage reach",
    meaning="The share of the factors that two or more programs use strongly.",
    compute=lambda fitted: float(np.mean(_programs_by_factor(fitted)["strong_programs"] > 1)),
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
    compute=_programs_reached,
    source=Source.FACTORS,
    needs=(Ability.FACTORS,),
    format=".1%",
    good="high",
)
