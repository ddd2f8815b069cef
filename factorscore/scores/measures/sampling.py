"""The loadings of a sample of the columns, small enough to go to every block."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from factorscore.corpus.blocks import Block
from factorscore.kernels.hashing import below, mix
from factorscore.models.fits import Factors
from factorscore.runtime.graph import Node, PerBlock, call, each, tree
from factorscore.runtime.sums import add_all


class ColumnSample(NamedTuple):
    hashes: np.ndarray
    H: sp.csr_array


def sample_columns(
    blocks: PerBlock[Block], factors: PerBlock[Factors], salt: np.uint64, chance: float
) -> Node[ColumnSample]:
    """In order of hash."""
    parts = each(_sample_columns, blocks, factors, salt, chance)
    return call(_stack_sample, tree(add_all, parts, "sample-columns-sum"))


def _sample_columns(
    block: Block, factors: Factors, salt: np.uint64, chance: float
) -> list[ColumnSample]:
    hashes = block.layout.column_hash
    chosen = below(mix(hashes, salt), chance)
    return [ColumnSample(hashes[chosen], factors.own_H()[chosen])]


def _stack_sample(parts: list[ColumnSample]) -> ColumnSample:
    hashes, place = np.unique(np.concatenate([part.hashes for part in parts]), return_inverse=True)
    cells = sp.vstack([part.H for part in parts], format="coo")
    H = sp.csr_array((cells.data, (place[cells.row], cells.col)), (len(hashes), cells.shape[1]))
    return ColumnSample(hashes, H)
