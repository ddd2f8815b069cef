"""Focus: how much of a factor's field loading is in its top fields."""

import numpy as np

from factorscore.models.base import Ability
from factorscore.scores.base import Score, Section, Source
from factorscore.scores.fitted import FittedRound
from factorscore.scores.measures.tops import find_tops


def _focus_by_factor(fitted: FittedRound) -> np.ndarray:
    tops = find_tops(fitted)
    return (tops.top_loading / tops.loading).clip(max=1)


FOCUS = Score(
    key="focus",
    label="focus",
    meaning="How much of a typical factor lies in its twenty top fields.",
    compute=lambda fitted: float(np.median(_focus_by_factor(fitted))),
    by_factor=lambda fitted: {"focus": _focus_by_factor(fitted)},
    source=Source.FACTORS,
    needs=(Ability.FACTORS,),
    section=Section.MAIN,
    good="high",
    planted=1,
    random=0.132,
)
