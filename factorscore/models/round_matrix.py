"""The matrix of one round, and the views of it that are fitted."""

from dataclasses import dataclass
from typing import NamedTuple

from factorscore.corpus.blocks import Block
from factorscore.models.base import Shape
from factorscore.models.views import Holdout, Sample, View
from factorscore.runtime.graph import PerBlock


class Totals(NamedTuple):
    """Sums over a round's admitted columns."""

    columns: int
    ones: int  # of the corpus
    residual: float
    entries: int
    squares: float  # of the entries
    class_entries: int


@dataclass(frozen=True)
class RoundMatrix:
    threshold: int
    blocks: PerBlock[Block]
    totals: Totals
    shape: Shape
    full: View
    holdout: Holdout
    samples: tuple[Sample, ...]

    @property
    def views(self) -> list[View]:
        return [self.full, self.holdout, *self.samples]
