"""A corpus's blocks as one Dask array."""

import uuid

import dask.array as da
import numpy as np
import scipy.sparse as sp
import sparse

from factorscore.corpus.blocks import Blocks, Layout
from factorscore.kernels.rows import row_of_each
from factorscore.runtime.base import Runtime
from factorscore.runtime.graph import by_block, each


def dask_matrix(runtime: Runtime, blocks: Blocks) -> da.Array:
    """The shared columns come first, and then each block's private ones."""
    widths = [blocks.shared_columns, *blocks.private_columns]
    first_private = by_block(np.cumsum(widths[:-1]).tolist())
    chunks = runtime.keep(each(_widen, blocks.chunks, blocks.layouts, first_private, sum(widths)))
    runtime.spare(chunks)
    name = f"corpus-{uuid.uuid4().hex}"
    graph = {(name, i, 0): chunk.held for i, chunk in enumerate(chunks)}
    meta = _sorted_coo(np.zeros((2, 0), np.int32), np.zeros(0, np.float32), (0, 0))
    return da.Array(graph, name, (blocks.heights, (sum(widths),)), meta=meta)


def _widen(cells: sp.csr_array, layout: Layout, first_private: int, width: int) -> sparse.COO:
    private_ids = first_private + np.arange(cells.shape[1] - layout.shared, dtype=np.int32)
    column_ids = np.concatenate([layout.shared_ids, private_ids])
    coords = np.stack([row_of_each(cells), column_ids[cells.indices]])
    return _sorted_coo(coords, cells.data, (cells.shape[0], width))


def _sorted_coo(coords: np.ndarray, data: np.ndarray, shape: tuple[int, int]) -> sparse.COO:
    return sparse.COO(coords, data, shape, sorted=True, has_duplicates=False)
