"""The fit of a program that is too large for an exact SVD, by the solver of a whole round."""

from dataclasses import dataclass, replace

import numpy as np

from factorscore.corpus.blocks import Block
from factorscore.models.linalg.svd import RandomBasis, Spectrum
from factorscore.models.nmf.nndsvd import NmfStart
from factorscore.models.nmf.rank import Moments, program_ranks
from factorscore.models.views import View
from factorscore.runtime.stages import StageFrom

FIRST_VALUES = 32  # singular values to look at, before asking for more
MOST_FACTORS = 2048  # the Gram matrices are dense


@dataclass(frozen=True)
class _ChooseRank(NmfStart):
    moments: Moments

    def descend(self, spectrum: Spectrum) -> StageFrom:
        values = spectrum.values[: self.k]
        rank = int(program_ranks(values, np.array([len(values)]), self.moments)[0])
        if rank == self.k < _most_factors(self.moments):
            return RandomBasis(replace(self, k=min(4 * self.k, _most_factors(self.moments))))
        return self.start_from(spectrum, rank)


def _most_factors(moments: Moments) -> int:
    return int(min(moments.rows[0], moments.columns[0], MOST_FACTORS))


def fit_large_program(view: View, moments: Moments, max_iter: int) -> StageFrom[Block]:
    """A chain that finds the program's k from its own spectrum, and fits it."""
    k = min(FIRST_VALUES, _most_factors(moments))
    return RandomBasis(_ChooseRank(view, k, max_iter, factors=k, moments=moments))
