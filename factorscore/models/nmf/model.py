"""NMF of a whole round, with a given k."""

from collections.abc import Sequence
from dataclasses import dataclass

from factorscore.corpus.blocks import Block
from factorscore.models.base import Ability, Model, Shape
from factorscore.models.linalg.screening import Screen
from factorscore.models.nmf.nndsvd import NmfStart, NmfStarts, vectors_for
from factorscore.models.views import View
from factorscore.runtime.stages import StageFrom


@dataclass(frozen=True)
class Nmf(Model):
    name = "nmf"
    abilities = frozenset({Ability.REFIT, Ability.REBUILD, Ability.NON_NEGATIVE, Ability.FACTORS})

    def first_stage(self, k: int, view: View, shape: Shape) -> StageFrom[Block]:
        k = shape.rank_limit(k)
        return Screen(NmfStart(view, vectors_for(k), self.max_iter, factors=k))

    def first_stage_for_each(self, ks: Sequence[int], view: View, shape: Shape) -> StageFrom[Block]:
        ks = tuple(shape.rank_limit(k) for k in ks)
        return Screen(NmfStarts(view, max(map(vectors_for, ks)), self.max_iter, max(ks), ks))
