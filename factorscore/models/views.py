"""What a fit is shown: the whole round, all but some entries, or a sample of its paragraphs."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
import scipy.sparse as sp

from factorscore.corpus.blocks import Block
from factorscore.kernels.hashing import below, mix
from factorscore.kernels.rows import keep_cells

HIDDEN_SHARE = 0.1
SAMPLE_SHARE = 0.9


class Purpose(Enum):
    """What a fit is for, which says how far it must converge."""

    ROUND = auto()
    AUC = auto()
    STABILITY = auto()
    ESTIMATOR = auto()


@dataclass(frozen=True)
class View:
    """The whole round."""

    name: str
    salt: np.uint64  # for the view's own choices, and those of the model that is fitted to it

    purpose = Purpose.ROUND

    @property
    def ranks_cells(self) -> bool:
        """Then even its fit's tiniest loadings matter. Stability needs only the cosines."""
        return self.purpose != Purpose.STABILITY

    def rows(self, block: Block) -> np.ndarray:
        """Which paragraphs are shown."""
        return np.ones(block.X.shape[0], bool)

    def shown(self, block: Block) -> sp.csr_array:
        """The block's matrix, with all else empty."""
        return block.X


@dataclass(frozen=True)
class EstimatorView(View):
    """The whole of a caller's own matrix."""

    purpose = Purpose.ESTIMATOR


@dataclass(frozen=True)
class Holdout(View):
    least_hash: np.uint64  # of the whole round: that entry is hidden even if no other is

    purpose = Purpose.AUC

    def hidden(self, block: Block) -> np.ndarray:
        hashes = entry_hashes(block, self.salt)
        return below(hashes, HIDDEN_SHARE) | (hashes == self.least_hash)

    def shown(self, block: Block) -> sp.csr_array:
        return keep_cells(block.X, ~self.hidden(block))


@dataclass(frozen=True)
class Sample(View):
    purpose = Purpose.STABILITY

    def rows(self, block: Block) -> np.ndarray:
        return below(mix(block.layout.row_hash, self.salt), SAMPLE_SHARE)

    def shown(self, block: Block) -> sp.csr_array:
        return keep_cells(block.X, np.repeat(self.rows(block), np.diff(block.X.indptr)))


def entry_hashes(block: Block, salt: np.uint64) -> np.ndarray:
    return block.layout.entry_hashes(block.X, salt)
