"""Distinctness: the largest cosine between two factors' fields."""

from factorscore.models.base import Ability
from factorscore.scores.base import Score, Section, Source
from factorscore.scores.measures.cosines import gram_facts

DISTINCTNESS = Score(
    key="distinctness",
    label="distinctness",
    meaning="The likeness of the two most alike factors.",
    compute=lambda fitted: min(gram_facts(fitted).largest_cosine, 1.0),
    source=Source.FACTORS,
    needs=(Ability.FACTORS,),
    section=Section.MAIN,
    good="low",
    planted=0,
    random=0,
)
