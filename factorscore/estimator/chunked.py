"""A Dask array as blocks for the solver, where its chunks lie. Each run of rows is a block."""

import uuid
from dataclasses import dataclass, replace
from typing import NamedTuple

import dask.array as da
import numpy as np
import scipy.sparse as sp

from factorscore.corpus.blocks import Block
from factorscore.estimator.solving import check_values, scaled
from factorscore.io.matrices import join_chunks
from factorscore.kernels.rows import reorder_columns
from factorscore.models.base import Shape
from factorscore.models.fits import Factors
from factorscore.runtime.base import Runtime
from factorscore.runtime.graph import PerBlock, by_block, call, each, row_chunks, tree
from factorscore.runtime.sizes import Sized
from factorscore.runtime.sums import Largest, add_all


@dataclass(frozen=True)
class _Users(Sized):
    """For each column, the first and the last block that use it. They differ if it is shared."""

    first: np.ndarray
    last: np.ndarray

    def __add__(self, other: "_Users") -> "_Users":
        return _Users(np.minimum(self.first, other.first), np.maximum(self.last, other.last))

    @property
    def is_shared(self) -> np.ndarray:
        return self.first < self.last


class _Census(NamedTuple):
    heights: list[int]
    entries: int
    peak: Largest


@dataclass(frozen=True)
class ChunkedMatrix:
    blocks: PerBlock[Block]  # over `peak`; a layout's labels are its columns in the whole matrix
    heights: tuple[int, ...]
    shape: Shape
    peak: float

    @classmethod
    def of(cls, runtime: Runtime, X: da.Array) -> "ChunkedMatrix":
        parts = checked_rows(X)
        numbers = by_block(range(len(parts)))
        users = tree(add_all, each(_find_users, parts, numbers), "find-users-sum")
        parts, censuses, (users,) = runtime.keep_all(parts, each(_census, parts), [users])
        census: _Census = runtime.total(censuses)
        peak = float(census.peak.value) or 1.0
        first_rows = by_block(np.cumsum([0, *census.heights[:-1]]).tolist())
        blocks = runtime.keep(each(_make_block, parts, numbers, first_rows, users, peak))
        shared = runtime.fetch(call(_count_shared, users))
        shape = Shape(sum(census.heights), X.shape[1], census.entries, shared)
        return cls(blocks, tuple(census.heights), shape, peak)

    def components(self, runtime: Runtime, factors: PerBlock[Factors], k: int) -> np.ndarray:
        """H, dense, on this machine."""
        H = np.zeros((k, self.shape.columns), np.float32)
        for columns, part in runtime.fetch_all(each(_own_components, self.blocks, factors)):
            H[: part.shape[1], columns] += part.T.toarray()
        return H

    def W(self, runtime: Runtime, factors: PerBlock[Factors], k: int, dtype: np.dtype) -> da.Array:
        """W, as dense chunks that stay where they are for as long as the array lives."""
        chunks = runtime.keep(each(dense_W, factors, k, self.peak, dtype))
        runtime.spare(chunks)
        name = f"nmf-{uuid.uuid4().hex}"
        graph = {(name, i, 0): chunk.held for i, chunk in enumerate(chunks)}
        return da.Array(graph, name, (self.heights, (k,)), meta=np.zeros((0, 0), dtype))


def checked_rows(X: da.Array) -> PerBlock[sp.csr_array]:
    return each(read_chunks, row_chunks(X))


def read_chunks(chunks: list[object]) -> sp.csr_array:
    return check_values(join_chunks(chunks))


def dense_W(factors: Factors, k: int, peak: float, dtype: np.dtype) -> np.ndarray:
    """With zeros for the factors beyond the rank."""
    W = factors.W.toarray().astype(dtype)
    return np.pad(W, ((0, 0), (0, k - W.shape[1]))) * dtype.type(peak)


def _census(X: sp.csr_array) -> _Census:
    return _Census([X.shape[0]], X.nnz, Largest(X.data.max(initial=0)))


def _find_users(X: sp.csr_array, block: int) -> _Users:
    first = np.full(X.shape[1], np.iinfo(np.int32).max, np.int32)
    last = np.full(X.shape[1], -1, np.int32)
    first[X.indices] = last[X.indices] = block
    return _Users(first, last)


def _count_shared(users: _Users) -> int:
    return int(users.is_shared.sum())


def _make_block(X: sp.csr_array, block: int, first_row: int, users: _Users, peak: float) -> Block:
    used = np.flatnonzero(np.bincount(X.indices, minlength=X.shape[1]))
    is_shared = users.is_shared
    shared, private = used[is_shared[used]], used[~is_shared[used]]
    columns = np.concatenate([shared, private])
    unnamed = Block.unnamed(scaled(reorder_columns(X, columns), peak))
    layout = replace(
        unnamed.layout,
        index=block,
        run=range(block, block + 1),
        row_hash=unnamed.layout.row_hash + np.uint64(first_row),
        shared_ids=(np.cumsum(is_shared, dtype=np.int32) - 1)[shared],
        label=columns,
        column_hash=columns.astype(np.uint64),
        owned=users.first[columns] == block,
    )
    return Block(unnamed.X, layout)


def _own_components(block: Block, factors: Factors) -> tuple[np.ndarray, sp.csr_array]:
    return block.layout.label, factors.own_H()
