"""Reach: how many programs a factor's top fields belong to."""

import numpy as np

from factorscore.models.base import Ability
from factorscore.scores.base import Score, Section, Source
from factorscore.scores.fitted import FittedRound
from factorscore.scores.measures.tops import find_tops


def _by_factor(fitted: FittedRound) -> dict[str, np.ndarray]:
    tops = find_tops(fitted)
    return {"class_loading": tops.class_loading / tops.loading, "field_programs": tops.programs}


REACH = Score(
    key="reach",
    label="reach",
    meaning="The share of the factors whose top fields belong to two or more programs.",
    compute=lambda fitted: float(np.mean(find_tops(fitted).programs > 1)),
    by_factor=_by_factor,
    source=Source.FACTORS,
    needs=(Ability.FACTORS,),
    section=Section.MAIN,
    format=".1%",
    good="high",
    planted=0.5,
    random=0.1,
)
MEDIAN_PROGRAMS = Score(
    key="median_programs",
    label="median programs",
    meaning="How many programs a typical factor's top fields belong to.",
    compute=lambda fitted: float(np.median(find_tops(fitted).programs)),
    source=Source.FACTORS,
    needs=(Ability.FACTORS,),
    format="g",
)
