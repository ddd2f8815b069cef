"""Non-negative matrix factorisation of a whole round."""

from collections.abc import Sequence
from dataclasses import dataclass

from factorscore.models.base import Model, Shape
from factorscore.models.linalg.svd import RandomBasis
from factorscore.models.nmf.nndsvd import NmfStart, NmfStarts
from factorscore.models.views import View
from factorscore.runtime.stages import Stage


@dataclass(frozen=True)
class Nmf(Model):
    name = "nmf"
    leaves_residual = True

    def first_stage(self, k: int, view: View, shape: Shape) -> Stage:
        return RandomBasis(NmfStart(view, shape.rank_limit(k), self.max_iter, shape.shared_columns))

    def first_stage_for_each(self, ks: Sequence[int], view: View, shape: Shape) -> Stage:
        return RandomBasis(
            NmfStarts(
                view, shape.rank_limit(max(ks)), self.max_iter, shape.shared_columns, tuple(ks)
            )
        )
