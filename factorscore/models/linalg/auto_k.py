"""Choosing k by parallel analysis (Horn, 1965): count the singular values that beat those of a shuffled matrix."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from factorscore.corpus.blocks import Block
from factorscore.kernels.hashing import mix, salt, scatter_cells
from factorscore.models.linalg.svd import NEGLIGIBLE, RandomBasis, Spectrum, SvdGoal
from factorscore.models.views import View
from factorscore.runtime.stages import Done, Fork, Stage

MOST_K = 128
PASSES = 10


@dataclass(frozen=True)
class _Values(SvdGoal):
    def next_stage(self, spectrum: Spectrum) -> Done | None:
        return Done(spectrum.values[: self.k]) if spectrum.passes >= PASSES else None


@dataclass(frozen=True)
class _Shuffled(View):
    """Each column's values move to random paragraphs of the same block."""

    def shown(self, block: Block) -> sp.csr_array:
        XT = block.X.T.tocsr()
        hashes = mix(block.layout.column_hash, salt(self.salt, "shuffle", block.layout.index))
        return sp.csr_array(
            (XT.data, scatter_cells(XT.indptr, hashes, XT.shape[1]), XT.indptr), XT.shape
        ).T.tocsr()


def parallel_analysis(view: View, most: int) -> Stage:
    """A chain that ends with k, which is at most `most`."""
    views = (view, _Shuffled(view.name, view.salt))
    return Fork(tuple(RandomBasis(_Values(shown, most)) for shown in views), _count)


def _count(spectra: list[np.ndarray]) -> Done:
    real, shuffled = spectra
    # Both first values are mostly the column means, which a shuffle keeps. So the first is a factor whatever its size.
    stands_out = (real > shuffled * (1 + NEGLIGIBLE)) & (real > NEGLIGIBLE * real[0])
    return Done(1 + int(np.cumprod(stands_out[1:]).sum()))
