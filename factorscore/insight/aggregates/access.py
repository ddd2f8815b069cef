"""What a use means for an aggregate: a load is a read, and passing a record on is no use."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from factorscore.corpus.blocks import Block
from factorscore.corpus.tables.access import READ, STORE, WRITE
from factorscore.insight.aggregates.holdings import Holdings, hashes_of
from factorscore.insight.aggregates.storage import Storage
from factorscore.io import names
from factorscore.kernels import ascending
from factorscore.kernels.hashing import find_hashes, mix
from factorscore.kernels.rows import row_of_each
from factorscore.runtime.sizes import Sized


@dataclass(frozen=True)
class Entries(Sized):
    """How each entry of a block bears on an aggregate."""

    access: np.ndarray  # with loads from a file counted as reads
    counts: np.ndarray  # false where a program only passes a part on, within its record


def read_entries(
    block: Block, holdings: Holdings, access: np.ndarray | None, storage: Storage | None
) -> Entries:
    access = np.zeros(block.X.nnz, np.int8) if access is None else access
    if storage is not None:
        access = _with_loads_as_reads(block, holdings, access, storage)
    return Entries(access, np.ones(block.X.nnz, bool))


def holding_of_entries(block: Block, holdings: Holdings, wanted: np.ndarray) -> np.ndarray:
    """For each entry, one of the wanted holdings that it may stand for, or -1."""
    X, at = block.X, np.flatnonzero(wanted)
    # A program may hold a class twice. Take the same one whatever the order of the input.
    at = at[np.lexsort([holdings.piece[at], hashes_of(holdings.name)[at]])]
    cell = block.layout.program_of_row[row_of_each(X)].astype(np.int64) * X.shape[1] + X.indices
    held = holdings.program[at].astype(np.int64) * X.shape[1] + holdings.column[at]
    return np.append(at, -1)[find_hashes(held, cell)]


def _with_loads_as_reads(
    block: Block, holdings: Holdings, access: np.ndarray, storage: Storage
) -> np.ndarray:
    """READ INTO and FETCH change a field in memory, yet the program only reads the data."""
    holding = holding_of_entries(block, holdings, ~names.is_blank(holdings.dataset))
    written = np.flatnonzero((access == WRITE) & (holding >= 0))
    paragraph = block.layout.row_hash[row_of_each(block.X)[written]]
    source = mix(paragraph, hashes_of(holdings.dataset)[holding[written]])
    access = access.copy()
    access[written[np.isin(source, storage.loads)]] = READ
    return access


def naming_entries(block: Block, holdings: Holdings, pairs: pa.Table) -> np.ndarray:
    """The entries that a statement reaches by the name of their part, or of something in it."""
    holding = holding_of_entries(block, holdings, ~names.is_blank(holdings.part))
    pairs = pairs.filter(holding[pairs["entry"].to_numpy()] >= 0)
    entry, named = pairs["entry"].to_numpy(), names.contiguous(pairs["named"])
    part = holdings.part.take(holding[entry])
    pair, parts, written = names.pairs(part, named)
    texts = zip(
        part.dictionary.take(parts).to_pylist(),
        named.dictionary.take(written).to_pylist(),
        strict=True,
    )
    is_above = np.array([name in path.split(".")[:-1] for path, name in texts], bool)
    is_record = hashes_of(named) == hashes_of(holdings.record)[holding[entry]]
    return entry[~is_above[pair] & ~is_record]


def used_parts(block: Block, holdings: Holdings, entries: Entries, meant: np.ndarray) -> np.ndarray:
    """The programs' parts that are stored, or have an entry that is `meant` for them alone."""
    holding = holding_of_entries(block, holdings, ~names.is_blank(holdings.part))
    signs = np.concatenate([holding[meant], holding[entries.access == STORE]])
    return ascending.distinct(_parts_of(block, holdings)[signs[signs >= 0]])


def without_passing(
    block: Block, holdings: Holdings, entries: Entries, used: list[np.ndarray]
) -> tuple[Holdings, Entries]:
    """To pass a whole COMMAREA on is not to use every request that it might hold."""
    is_used = np.isin(_parts_of(block, holdings), np.concatenate(used))
    kept = names.is_blank(holdings.part) | is_used
    counts = holding_of_entries(block, holdings, kept) >= 0
    return holdings.select(kept), replace(entries, counts=counts)


def _parts_of(block: Block, holdings: Holdings) -> np.ndarray:
    """A hash of each holding's program, record and part."""
    part = mix(hashes_of(holdings.record), hashes_of(holdings.part))
    return mix(block.layout.program_hash[holdings.program], part)
