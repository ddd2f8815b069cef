"""The sparse matrix that kernels take, and the loops over it that are not part of a solver."""

from typing import NamedTuple, TypeVar

import numpy as np
import scipy.sparse as sp

from factorscore.kernels.jit import inlined, loop

Matrix = TypeVar("Matrix", np.ndarray, sp.csr_array)


class Rows(NamedTuple):
    """Compressed sparse rows, each sorted. Unsigned indices spare numba its checks for sign."""

    indptr: np.ndarray
    indices: np.ndarray
    data: np.ndarray

    @classmethod
    def of(cls, matrix: sp.csr_array) -> "Rows":
        return cls(
            _unsigned(matrix.indptr),
            _unsigned(matrix.indices),
            matrix.data.astype(np.float32, copy=False),
        )

    @property
    def height(self) -> int:
        return len(self.indptr) - 1

    def matrix(self, width: int) -> sp.csr_array:
        parts = (self.data, self.indices.view(np.int32), self.indptr.view(np.int32))
        return sp.csr_array(parts, shape=(self.height, width))

    def section(self, first: int, stop: int) -> "Rows":
        cells = slice(self.indptr[first], self.indptr[stop])
        return Rows(
            self.indptr[first : stop + 1] - self.indptr[first],
            self.indices[cells],
            self.data[cells],
        )

    def scattered(self, rows: np.ndarray, height: int) -> "Rows":
        """These rows at these ascending places, in a taller matrix that is otherwise empty."""
        lengths = np.zeros(height + 1, np.uint32)
        lengths[rows + 1] = np.diff(self.indptr)
        return Rows(np.cumsum(lengths, dtype=np.uint32), self.indices, self.data)

    def above(self, other: "Rows") -> "Rows":
        if not self.height:
            return other
        indptr = np.concatenate([self.indptr, other.indptr[1:] + self.indptr[-1]])
        return Rows(
            indptr,
            np.concatenate([self.indices, other.indices]),
            np.concatenate([self.data, other.data]),
        )


def row_of_each(matrix: sp.csr_array) -> np.ndarray:
    """The row of each stored cell."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def expand(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For owners with so many items each: each item's owner, and its place among the owner's."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]


def keep_cells(matrix: sp.csr_array, kept: np.ndarray) -> sp.csr_array:
    """The matrix with just those stored cells for which `kept` is true."""
    X, size = Rows.of(matrix), np.count_nonzero(kept)
    if size == len(kept):
        return X.matrix(matrix.shape[1])
    indptr = np.zeros(len(X.indptr), np.uint32)
    out = Rows(indptr, np.empty(size + 1, np.uint32), np.empty(size + 1, np.float32))
    _keep_cells(X, kept, out=out)
    return Rows(indptr, out.indices[:size], out.data[:size]).matrix(matrix.shape[1])


def from_dense(values: np.ndarray) -> sp.csr_array:
    """Faster than SciPy's conversion when few cells are zero."""
    height, width = values.shape
    indices, indptr = (
        np.tile(np.arange(width, dtype=np.int32), height),
        np.arange(height + 1, dtype=np.int32) * width,
    )
    full = sp.csr_array(
        (values.astype(np.float32, copy=False).ravel(), indices, indptr), values.shape
    )
    return keep_cells(full, full.data != 0)


def ones_at(row: np.ndarray, column: np.ndarray, shape: tuple[int, int]) -> sp.csr_array:
    """The matrix with a 1 at each of these cells, however often and in whatever order they come."""
    cells = (row.astype(np.int32, copy=False), column.astype(np.int32, copy=False))
    return sp.csr_array((np.ones(len(row), bool), cells), shape=shape).astype(np.float32)


def reorder_columns(matrix: sp.csr_array, columns: np.ndarray) -> sp.csr_array:
    """These columns, in this order."""
    return matrix.tocsc()[:, columns].tocsr()  # each change of format sorts, in linear time


def add_rows(matrix: Matrix, group: np.ndarray, groups: int) -> Matrix:
    """The sum of each group's rows. A sparse sum has its cells in no order within a row."""
    return ones_at(group, np.arange(len(group)), (groups, len(group))) @ matrix


def values_at(matrix: sp.csr_array, row: np.ndarray, column: np.ndarray) -> np.ndarray:
    """Some cells of a matrix whose rows are sorted."""
    out = np.empty(len(row), np.float32)
    _values_at(Rows.of(matrix), _unsigned(row), _unsigned(column), out=out)
    return out


def product_at(W: sp.csr_array, H: sp.csr_array, row: np.ndarray, column: np.ndarray) -> np.ndarray:
    """Cells of W Hᵀ. Fastest when equal rows are next to each other."""
    w, out = np.zeros(W.shape[1], np.float32), np.empty(len(row))
    _product_at(Rows.of(W), Rows.of(H), _unsigned(row), _unsigned(column), w=w, out=out)
    return out


def group_equal_rows(X: Rows, bits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct rows as they appear. Gives each row's group and each group's first row.

    `bits` is `X.data` viewed as integers.
    """
    table = np.zeros(2 << X.height.bit_length(), np.int32)
    group, leaders = np.empty(X.height, np.int32), np.empty(X.height, np.int32)
    groups = _group_rows(X.indptr, X.indices, bits, table=table, group=group, leaders=leaders)
    return group, leaders[:groups]


def _unsigned(index: np.ndarray) -> np.ndarray:
    return index.astype(np.int32, copy=False).view(np.uint32)


@loop
def _values_at(X: Rows, row: np.ndarray, column: np.ndarray, out: np.ndarray) -> None:
    for e in range(len(row)):
        out[e] = find_in_row(X, X.indptr[row[e]], X.indptr[row[e] + 1], column[e])


@loop
def _keep_cells(X: Rows, kept: np.ndarray, out: Rows) -> None:
    """Every cell is written, to spare a branch. So `out` needs room for one more than are kept."""
    size = np.uint64(0)
    for r in range(len(X.indptr) - 1):
        for e in range(X.indptr[r], X.indptr[r + 1]):
            out.indices[size] = X.indices[e]
            out.data[size] = X.data[e]
            size += np.uint64(kept[e])
        out.indptr[r + 1] = size


@loop
def _product_at(
    W: Rows, H: Rows, row: np.ndarray, column: np.ndarray, w: np.ndarray, out: np.ndarray
) -> None:
    """`w` is for one row of W, dense."""
    first = stop = np.uint32(0)
    for e in range(len(row)):
        if e == 0 or row[e] != row[e - 1]:
            for p in range(first, stop):
                w[W.indices[p]] = 0
            first, stop = W.indptr[row[e]], W.indptr[row[e] + 1]
            for p in range(first, stop):
                w[W.indices[p]] = W.data[p]
        low, high, total = H.indptr[column[e]], H.indptr[column[e] + 1], 0.0
        # A class may load on factors of a thousand other programs.
        if high - low > 16 * (stop - first):
            for p in range(first, stop):
                total += np.float64(W.data[p]) * find_in_row(H, low, high, W.indices[p])
        else:
            for p in range(low, high):
                total += np.float64(w[H.indices[p]]) * H.data[p]
        out[e] = total


@inlined
def find_in_row(H: Rows, first: int, stop: int, t: int) -> float:
    """The value in column t among these cells, by a binary search that takes no branch."""
    low, count = np.uint64(first), np.uint64(stop - first)
    while count > 1:
        half = count >> np.uint64(1)
        low += half * np.uint64(H.indices[low + half] <= t)
        count -= half
    return H.data[low] if count == 1 and H.indices[low] == t else 0.0


@loop
def _group_rows(
    indptr: np.ndarray,
    indices: np.ndarray,
    bits: np.ndarray,
    table: np.ndarray,
    group: np.ndarray,
    leaders: np.ndarray,
) -> int:
    """`table` is a hash table of 1 + group, of a size 2ⁿ. Gives the number of groups."""
    groups = 0
    for r in range(len(group)):
        first, length, code = indptr[r], indptr[r + 1] - indptr[r], np.uint64(0)
        for e in range(first, indptr[r + 1]):
            code += (np.uint64(indices[e]) << np.uint64(32)) + np.uint64(bits[e])
            code *= np.uint64(0x9E3779B97F4A7C15)
            code ^= code >> np.uint64(32)
        slot = np.int64(code) & (len(table) - 1)
        while table[slot] != 0:
            leader = leaders[table[slot] - 1]
            other = indptr[leader]
            if indptr[leader + 1] - other == length:
                i = np.uint64(0)
                while (
                    i < length
                    and indices[first + i] == indices[other + i]
                    and bits[first + i] == bits[other + i]
                ):
                    i += np.uint64(1)
                if i == length:
                    break
            slot = (slot + 1) & (len(table) - 1)
        if table[slot] == 0:
            leaders[groups] = r
            groups += 1
            table[slot] = groups
        group[r] = table[slot] - 1
    return groups
