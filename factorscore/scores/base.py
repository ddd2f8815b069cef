"""All that there is to say about a score."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from factorscore.models.base import Ability, Model
from factorscore.scores.fitted import FittedRound


class Source(Enum):
    """What a score is computed from. The scores of one source run as one background job."""

    MATRIX = auto()  # the round's matrix, even if it has no entries
    FACTORS = auto()  # the fit, if it has any factors
    HOLDOUT = auto()  # the refit with some entries hidden
    SAMPLES = auto()  # the refits on samples of the paragraphs, if the fit has any factors


class Section(Enum):
    """Where a score stands in the scorecard."""

    SIZE = auto()
    MAIN = auto()
    CONTEXT = auto()


@dataclass(frozen=True, kw_only=True)
class Score:
    key: str  # in JSON, in `require`, and as an attribute of a Round
    label: str
    meaning: str
    compute: Callable[[FittedRound], float]  # nan if it is undefined
    source: Source
    needs: tuple[Ability, ...] = ()  # of the model
    why_undefined: str = "it cannot be computed for this round"
    by_factor: Callable[[FittedRound], Mapping[str, np.ndarray]] | None = None  # table columns
    facts: Callable[[FittedRound], Mapping[str, object]] | None = None  # for `Round.facts`
    section: Section = Section.CONTEXT
    format: str = ".3f"
    good: str = ""
    planted: float | None = None  # the values that Avishek Sen Gupta published for the method
    random: float | None = None

    def unsuited_to(self, model: Model) -> str | None:
        """Why this model has no such score, if it has none."""
        refits = (Ability.REFIT,) if self.source in (Source.HOLDOUT, Source.SAMPLES) else ()
        for ability in (*self.needs, *refits):
            if ability not in model.abilities:
                return ability.value.format(model=model.name)
        return None
