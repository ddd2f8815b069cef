"""A corpus as blocks of whole programs."""

from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from factorscore.corpus.lookup import CLASS
from factorscore.corpus.plan import Plan
from factorscore.kernels.hashing import mix, mix_cells
from factorscore.kernels.rows import Rows, add_rows, keep_cells
from factorscore.runtime.base import Runtime
from factorscore.runtime.graph import Node, PerBlock, each
from factorscore.runtime.pools import Pool
from factorscore.runtime.sizes import Sized


@dataclass(frozen=True)
class Layout(Sized):
    """What a block knows of its rows and columns, apart from their names.

    Its shared columns come first, then its private ones, each in name order.
    """

    index: int  # among the blocks
    run: range  # the blocks that its programs lie in: several only for a program that is cut
    row_hash: np.ndarray
    program_of_row: np.ndarray
    program_hash: np.ndarray
    shared_ids: np.ndarray  # the numbers of its shared columns in the whole matrix
    label: np.ndarray  # from here on, one item a column: its place in Labels
    column_hash: np.ndarray
    name_rank: np.ndarray
    occurrences: np.ndarray
    joins: np.ndarray  # it is a class column
    owned: np.ndarray  # true in just one of the blocks that have a column, so that it counts once
    program_columns: sp.csr_array  # programs × columns

    @property
    def shared(self) -> int:
        return len(self.shared_ids)

    @property
    def cut(self) -> bool:
        return len(self.run) > 1

    @property
    def leads(self) -> bool:
        """False in the later blocks of a program that is cut, so that the program counts once."""
        return self.index == self.run[0]

    def by_program(self, matrix: sp.csr_array) -> sp.csr_array:
        """A matrix with the rows of each program added up."""
        return add_rows(matrix, self.program_of_row, len(self.program_hash))

    def cell_hashes(self, row: np.ndarray, column: np.ndarray, salt: np.uint64) -> np.ndarray:
        return mix(mix(self.row_hash, salt)[row], self.column_hash[column])

    def entry_hashes(self, X: sp.csr_array, salt: np.uint64) -> np.ndarray:
        """The `cell_hashes` of all that a matrix stores."""
        return mix_cells(Rows.of(X), mix(self.row_hash, salt), self.column_hash)

    def select(self, columns: np.ndarray) -> "Layout":
        """The layout of just the columns that are true."""
        return replace(
            self,
            shared_ids=self.shared_ids[columns[: self.shared]],
            label=self.label[columns],
            column_hash=self.column_hash[columns],
            name_rank=self.name_rank[columns],
            occurrences=self.occurrences[columns],
            joins=self.joins[columns],
            owned=self.owned[columns],
            program_columns=select_columns(self.program_columns, columns),
        )


@dataclass(frozen=True)
class Labels(Sized):
    """A block's names."""

    programs: pa.Array
    paragraphs: pa.Array
    keys: pa.Array
    members: pa.Array  # for a class that this block uses, one of its fields; else null

    def columns(self, at: np.ndarray) -> dict[str, pa.Array]:
        keys = self.keys.take(at)
        return {
            "field": pc.binary_replace_slice(keys, 0, 1, ""),
            "is_class": pc.starts_with(keys, CLASS),
        }

    def rows(self, layout: Layout, at: np.ndarray) -> dict[str, pa.Array]:
        return {
            "program": self.programs.take(layout.program_of_row[at]),
            "paragraph": self.paragraphs.take(at),
        }


@dataclass(frozen=True)
class Block(Sized):
    """A block of a matrix that is to be fitted."""

    X: sp.csr_array
    layout: Layout

    @classmethod
    def unnamed(cls, X: sp.csr_array) -> "Block":
        """Any matrix as the one block of one program, with positions for names."""
        height, width = X.shape
        positions = np.arange(width, dtype=np.int32)
        layout = Layout(
            index=0,
            run=range(1),
            row_hash=np.arange(height, dtype=np.uint64),
            program_of_row=np.zeros(height, np.int32),
            program_hash=np.zeros(min(height, 1), np.uint64),
            shared_ids=np.zeros(0, np.int32),
            label=positions,
            column_hash=np.arange(width, dtype=np.uint64),
            name_rank=positions,
            occurrences=np.bincount(X.indices, minlength=width),
            joins=np.zeros(width, bool),
            owned=np.ones(width, bool),
            program_columns=sp.csr_array(np.ones((1, width))),
        )
        return cls(X, layout)


@dataclass(frozen=True)
class Counts:
    """The size of a corpus, and what reading did to it."""

    programs: int
    paragraphs: int
    columns: int
    entries: int
    joined_by_class: int  # columns with two or more programs
    joined_by_name: int
    excluded: dict[str, int] = field(default_factory=dict)  # fields, by pattern
    has_access: bool = False  # the usage table says how fields are used
    has_store: bool = False  # and some of its rows say `store`
    ignored_access: str | None = None  # if an `access` column was ignored, a value that shows why


@dataclass(frozen=True)
class Blocks:
    """A corpus, held by a runtime.

    In `members`, `access` and `named`, an entry is a place in a block's `X.data`, a column is
    one of that X, and a program is a place in `Labels.programs`.
    """

    chunks: PerBlock[sp.csr_array]  # the ones, on each block's own columns
    layouts: PerBlock[Layout]
    labels: PerBlock[Labels]
    plan: Plan
    heights: tuple[int, ...]
    private_columns: tuple[int, ...]
    shared_columns: int
    counts: Counts
    fingerprint: str  # of the cells and the columns' programs, whatever the files and blocks
    block_fingerprints: tuple[int, ...]
    # The member `field` that a `program` uses for a class `column`, and in how many of this
    # block's `paragraphs`. The rows are in no order.
    members: PerBlock[pa.Table]
    # Each entry's strongest access, as int8: UNKNOWN, READ, WRITE or STORE. None without any.
    access: PerBlock[np.ndarray] | None = None
    # The distinct pairs of `entry` and `named`, in that order. None without a `named` column.
    named: PerBlock[pa.Table] | None = None

    def ones(self) -> PerBlock[Block]:
        """The blocks of the matrix."""
        return each(Block, self.chunks, self.layouts).inline()

    def nodes(self) -> list[Node]:
        """All that the runtime holds for this corpus."""
        details = [*(self.access or []), *(self.named or [])]
        return [*self.chunks, *self.layouts, *self.labels, *self.members, *details]

    def admitted_columns(self, runtime: Runtime) -> dict[int, int]:
        """Each number of columns that a threshold admits, and the least such threshold."""
        histogram = runtime.total(each(_count_occurrences, self.layouts))
        widths = np.cumsum(histogram.values[::-1])[::-1].tolist()
        thresholds = [1, *(histogram.numbers[:-1] + 1).tolist()]
        return dict(zip(widths, thresholds, strict=True))


def _count_occurrences(layout: Layout) -> Pool:
    return Pool(*np.unique(layout.occurrences[layout.owned], return_counts=True))


def select_columns(matrix: sp.csr_array, columns: np.ndarray) -> sp.csr_array:
    """The columns that are true."""
    inside = keep_cells(matrix, columns.take(matrix.indices))
    place = np.cumsum(columns, dtype=np.int32) - 1
    shape = (matrix.shape[0], int(columns.sum()))
    return sp.csr_array((inside.data, place.take(inside.indices), inside.indptr), shape)


def used_columns(matrix: sp.csr_array) -> tuple[np.ndarray, sp.csr_array]:
    """The columns that have any cell, and the matrix of just those."""
    is_used = np.zeros(matrix.shape[1], bool)
    is_used[matrix.indices] = True
    return np.flatnonzero(is_used).astype(np.uint32), select_columns(matrix, is_used)
