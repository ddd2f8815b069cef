"""Coverage: the share of the entries in some factor's top fields × top paragraphs."""

from factorscore.models.base import Ability
from factorscore.scores.base import Score, Section, Source
from factorscore.scores.measures.tops import find_tops

COVERAGE = Score(
    key="coverage",
    label="coverage",
    meaning="The share of the entries in some factor's top fields and paragraphs.",
    compute=lambda fitted: find_tops(fitted).covered / fitted.matrix.totals.entries,
    source=Source.FACTORS,
    needs=(Ability.FACTORS,),
    section=Section.MAIN,
    format=".1%",
    good="high",
    planted=1,
    random=0.001,
)
