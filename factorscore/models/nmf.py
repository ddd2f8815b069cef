"""Non-negative matrix factorisation of a whole round."""

from dataclasses import dataclass

from factorscore.models.nndsvd import NmfStart
from factorscore.models.protocol import Model, Shape
from factorscore.models.svd import RandomBasis
from factorscore.models.views import View
from factorscore.runtime.stages import Stage


@dataclass(frozen=True)
class Nmf(Model):
    name = "nmf"
    leaves_residual = True

    def first_stage(self, k: int, view: View, shape: Shape) -> Stage:
        return RandomBasis(NmfStart(view, min(k, shape.paragraphs, shape.columns), self.max_iter, shape.shared_columns))
