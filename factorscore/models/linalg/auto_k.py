"""Parallel analysis (Horn, 1965): k is how many singular values beat a shuffled matrix's."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from factorscore.corpus.blocks import Block
from factorscore.kernels.hashing import mix, salt, scatter_cells
from factorscore.models.linalg.svd import NEGLIGIBLE, RandomBasis, Spectrum, SvdGoal
from factorscore.models.views import View
from factorscore.runtime.stages import Done, Fork, StageFrom

MOST_K = 128
PASSES = 10


@dataclass(frozen=True)
class _SingularValues(SvdGoal):
    def next_stage(self, spectrum: Spectrum) -> Done[np.ndarray] | None:
        return Done(spectrum.values[: self.k]) if spectrum.passes >= PASSES else None


@dataclass(frozen=True)
class _Shuffled(View):
    """Each column's values move to random paragraphs of the same block."""

    def shown(self, block: Block) -> sp.csr_array:
        XT = block.X.T.tocsr()
        hashes = mix(block.layout.column_hash, salt(self.salt, "shuffle", block.layout.index))
        rows = scatter_cells(XT.indptr, hashes, XT.shape[1])
        return sp.csr_array((XT.data, rows, XT.indptr), XT.shape).T.tocsr()


def parallel_analysis(view: View, most: int) -> StageFrom:
    """A chain that starts from each Block and ends with k, which is at most `most`."""
    views = (view, _Shuffled(view.name, view.salt))
    return Fork(tuple(RandomBasis(_SingularValues(shown, most)) for shown in views), _count)


def _count(spectra: list[np.ndarray]) -> Done[int]:
    real, shuffled = spectra
    stands_out = (real > shuffled * (1 + NEGLIGIBLE)) & (real > NEGLIGIBLE * real[0])
    # Both first values are mostly the column means, which a shuffle keeps. So it always counts.
    return Done(1 + int(np.cumprod(stands_out[1:]).sum()))
