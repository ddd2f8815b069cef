"""The sums that the blocks make for the graph of domains.

Columns that exactly the same paragraphs use are one *pattern*, so a record that is only ever moved
whole counts once. Every sum is of whole numbers, and so is the same for any blocks.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from factorscore.corpus.blocks import Labels, Layout, select_columns
from factorscore.corpus.tables.access import STORE, WRITE
from factorscore.io import names
from factorscore.kernels import ascending
from factorscore.kernels.hashing import below, find_hashes, mix
from factorscore.kernels.rows import keep_cells, ones_at, row_of_each
from factorscore.runtime.sizes import Sized

# What a use weighs, by its access: unknown, read, write, store.
ACCESS_WEIGHTS = np.array([1, 1, 2, 4])
LEFT_OUT = 0.1  # the share of the paragraphs that a sample lacks
UNIT = 2**24  # one paragraph's say, as a whole number that it can share out
LONGEST_PARAGRAPH = 64  # patterns; one that uses more says little of which belong together

Sample = np.uint64 | None  # a sample's salt, or None for the whole corpus


@dataclass(frozen=True)
class Listing(Sized):
    """A block's programs, and its columns that join programs."""

    programs: pa.Array
    columns: pa.Table  # column_hash, signature, owned, aggregate, key, field, is_class


@dataclass(frozen=True)
class Catalogue(Sized):
    """The corpus' programs, and its columns that join programs, each in name order."""

    programs: pa.Array
    fields: pa.Table  # field, is_class, aggregate, pattern
    patterns: int


class Numbering(NamedTuple):
    """The catalogue's numbers for one block's listing."""

    programs: np.ndarray
    patterns: np.ndarray
    shape: tuple[int, int]  # all programs × all patterns


@dataclass(frozen=True)
class Paragraphs(Sized):
    """What a block's paragraphs use."""

    uses: sp.csr_array  # paragraphs × patterns, weighed by access
    program: np.ndarray
    row_hash: np.ndarray
    programs: int  # in the corpus

    def lengths(self) -> np.ndarray:
        return np.diff(self.uses.indptr)

    def kept(self, sample: Sample) -> np.ndarray:
        """The paragraphs that are in a sample, and use some pattern."""
        if sample is None:
            return self.lengths() > 0
        return (self.lengths() > 0) & ~below(mix(self.row_hash, sample), LEFT_OUT)


def list_block(
    X: sp.csr_array, layout: Layout, labels: Labels, aggregate_of_column: np.ndarray
) -> Listing:
    """A column's signature is the sum of its paragraphs' hashes."""
    joined, joining = np.flatnonzero(layout.joins), select_columns(X, layout.joins)
    signature = np.zeros(len(joined), np.uint64)
    np.add.at(signature, joining.indices, layout.row_hash[row_of_each(joining)])
    columns = {
        "column_hash": layout.column_hash[joined],
        "signature": signature,
        "owned": layout.owned[joined],
        "aggregate": aggregate_of_column[joined].astype(np.int32),
        "key": labels.keys.take(layout.label[joined]),
        **labels.columns(layout.label[joined]),
    }
    return Listing(
        labels.programs.take(ascending.distinct(layout.program_of_row)), pa.table(columns)
    )


def make_catalogue(listings: list[Listing]) -> Catalogue:
    programs = names.number([listing.programs for listing in listings])[1]
    listed = pa.concat_tables(listing.columns for listing in listings)
    fields = listed.filter(listed["owned"]).sort_by("key")
    place = find_hashes(fields["column_hash"].to_numpy(), listed["column_hash"].to_numpy())
    signature = np.zeros(len(fields), np.uint64)
    np.add.at(signature, place, listed["signature"].to_numpy())
    signatures, pattern = np.unique(signature, return_inverse=True)
    fields = fields.append_column("pattern", pa.array(pattern, pa.int32()))
    return Catalogue(
        programs.take(names.name_order(programs)),
        fields.select(["field", "is_class", "aggregate", "pattern", "column_hash"]),
        len(signatures),
    )


def number_blocks(listings: list[Listing], catalogue: Catalogue) -> list[Numbering]:
    """Each block gets only its own numbers, so that none holds the whole catalogue."""
    programs, _ = names.number([catalogue.programs, *(listing.programs for listing in listings)])
    listed = [listing.columns["column_hash"].to_numpy() for listing in listings]
    place = find_hashes(catalogue.fields["column_hash"].to_numpy(), np.concatenate(listed))
    ends = np.cumsum([len(hashes) for hashes in listed])
    patterns = np.split(catalogue.fields["pattern"].to_numpy()[place], ends[:-1])
    shape = (len(catalogue.programs), catalogue.patterns)
    return [Numbering(*own, shape) for own in zip(programs[1:], patterns, strict=True)]


def narrow_block(
    X: sp.csr_array, layout: Layout, access: np.ndarray | None, numbering: Numbering
) -> Paragraphs:
    """A block by pattern, where a use weighs as its strongest access does."""
    programs, patterns = numbering.shape
    membership = ones_at(np.flatnonzero(layout.joins), numbering.patterns, (X.shape[1], patterns))
    uses = (X @ membership).sign()
    if access is not None:
        for level in (WRITE, STORE):
            extra = ACCESS_WEIGHTS[level] - ACCESS_WEIGHTS[level - 1]
            uses += extra * (keep_cells(X, access >= level) @ membership).sign()
    _, program = np.unique(layout.program_of_row, return_inverse=True)
    return Paragraphs(uses.astype(np.int8), numbering.programs[program], layout.row_hash, programs)


def sum_ties(paragraphs: Paragraphs, sample: Sample) -> sp.coo_array:
    """Programs × patterns. Each paragraph shares one `UNIT` among the patterns that it uses."""
    rows = np.flatnonzero(paragraphs.kept(sample))
    say = np.maximum(UNIT // paragraphs.lengths()[rows], 1).astype(np.int64)
    programs, program = np.unique(paragraphs.program[rows], return_inverse=True)
    says = sp.csr_array((say, (program, rows)), (len(programs), len(paragraphs.program)))
    ties = (says @ paragraphs.uses).tocoo()
    shape = (paragraphs.programs, paragraphs.uses.shape[1])
    return sp.coo_array((ties.data, (programs[ties.row], ties.col)), shape)


class Pairs(NamedTuple):
    """Which patterns the paragraphs of some programs use together."""

    products: sp.coo_array  # patterns × patterns
    uses: int  # how many uses went into them
    all_uses: int  # of all programs


def sum_pairs(paragraphs: Paragraphs, programs: np.ndarray, sample: Sample) -> Pairs:
    lengths = paragraphs.lengths()
    kept = paragraphs.kept(sample)
    rows = kept & (lengths <= LONGEST_PARAGRAPH) & np.isin(paragraphs.program, programs)
    uses = paragraphs.uses[rows].astype(np.int64)
    say = UNIT // lengths[rows].astype(np.int64) ** 2
    products = uses.T @ uses.multiply(say[:, None]).tocsr()
    return Pairs(products.tocoo(), uses.nnz, int(lengths[kept].sum()))


def add_parts(parts: list[sp.coo_array]) -> sp.csr_array:
    """The sum of the blocks' matrices, with its cells in order."""
    data = np.concatenate([part.data for part in parts])
    row = np.concatenate([part.row for part in parts])
    column = np.concatenate([part.col for part in parts])
    return sp.csr_array((data, (row, column)), parts[0].shape)
