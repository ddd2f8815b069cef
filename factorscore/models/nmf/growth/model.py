"""NMF with as many factors as the data supports."""

from dataclasses import dataclass

from factorscore.corpus.blocks import Block
from factorscore.models.base import Model, Shape
from factorscore.models.nmf.growth.waves import Start
from factorscore.models.nmf.model import Nmf
from factorscore.models.views import View
from factorscore.runtime.stages import StageFrom

ALL = "all"


@dataclass(frozen=True)
class AllFactors(Model):
    name = Nmf.name
    abilities = Nmf.abilities
    k_rule = ALL

    def first_stage(self, k: int, view: View, shape: Shape) -> StageFrom[Block]:
        return Start(view, self.max_iter, shape.shared_columns)

    def bytes_per_fit(self, k: int, shape: Shape) -> float:
        return 30 * shape.entries
