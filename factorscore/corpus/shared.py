"""Finding the columns that several blocks have. Each shard looks at one range of names."""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from factorscore.corpus.columns import LocalBlock
from factorscore.corpus.plan import Plan
from factorscore.io import names
from factorscore.kernels.rows import row_of_each
from factorscore.runtime.graph import PerBlock, by_block, call, each, exchange
from factorscore.runtime.sizes import Sized

SAMPLED_NAMES = 256  # of each block, to choose the ranges
NO_TICKET = 2**31  # above all others


@dataclass(frozen=True)
class SharedPart(Sized):
    """What one shard tells a block of its columns that others have too."""

    count: int  # of all the shard's shared columns
    place: np.ndarray  # from here on, one item for each of the block's: among the block's keys
    number: np.ndarray  # among the shard's, in name order
    occurrences: np.ndarray
    programs: np.ndarray
    owned: np.ndarray


class ColumnTotals(NamedTuple):
    """What the whole matrix says of each column of one block."""

    shared_id: np.ndarray  # -1 for a private column
    occurrences: np.ndarray
    programs: np.ndarray
    owned: np.ndarray


def find_shared(
    blocks: PerBlock[LocalBlock], by_name: PerBlock[np.ndarray], plan: Plan, shards: int
) -> PerBlock[list[SharedPart]]:
    """For each block, a part from each shard. `by_name` is the order of its keys."""
    if plan.blocks == 1:
        return by_block([[]])
    bounds = call(_choose_bounds, list(each(_sample_keys, blocks, by_name)), shards)
    leads = by_block(block == run[0] for run in plan.runs() for block in run)
    listed = each(_shard_columns, blocks, by_name, leads, bounds)
    return exchange(each(_find_repeats, exchange(listed, shards)), plan.blocks)


def count_shared(parts: list[SharedPart]) -> int:
    return sum(part.count for part in parts)


def total_columns(block: LocalBlock, parts: list[SharedPart]) -> ColumnTotals:
    width = len(block.keys)
    totals = ColumnTotals(
        shared_id=np.full(width, -1, np.int32),
        occurrences=block.occurrences(),
        programs=block.programs_per_column(),
        owned=np.ones(width, bool),
    )
    first = 0
    for part in parts:
        totals.shared_id[part.place] = first + part.number
        totals.occurrences[part.place] = part.occurrences
        totals.programs[part.place] = part.programs
        totals.owned[part.place] = part.owned
        first += part.count
    return totals


def _sample_keys(block: LocalBlock, by_name: np.ndarray) -> list[str]:
    return block.keys.take(by_name[:: len(by_name) // SAMPLED_NAMES + 1]).to_pylist()


def _choose_bounds(samples: list[list[str]], shards: int) -> list[str]:
    """The first name of each range but the first."""
    keys = sorted(key for sample in samples for key in sample) or [""]
    return [keys[shard * len(keys) // shards] for shard in range(1, shards)]


def _shard_columns(
    block: LocalBlock, by_name: np.ndarray, leads: bool, bounds: list[str]
) -> list[pa.Table]:
    # A program that is cut counts in its first block only.
    programs = block.programs_per_column() if leads else np.zeros(len(block.keys))
    table = pa.table(
        {
            "key": block.keys,
            "place": np.arange(len(block.keys), dtype=np.int32),
            "occurrences": block.occurrences().astype(np.int32),
            "programs": programs.astype(np.int32),
            "ticket": _least_tickets(block),
        }
    )
    cuts = [bisect_left(by_name, bound, key=lambda at: block.keys[at].as_py()) for bound in bounds]
    return [table.take(by_name[first:stop]) for first, stop in pairwise([0, *cuts, len(table)])]


def _least_tickets(block: LocalBlock) -> np.ndarray:
    """Each paragraph has a random ticket. For each column, the least among those that use it."""
    tickets = (block.row_hashes() >> np.uint64(33)).astype(np.uint32)
    least = np.full(len(block.keys), NO_TICKET, np.uint32)
    np.minimum.at(least, block.cells.indices, tickets[row_of_each(block.cells)])
    return least


def _find_repeats(parts: list[pa.Table]) -> list[SharedPart]:
    """From each block's columns in one range of names, those that are used and in several."""
    table = pa.concat_tables(parts)
    block = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    column = names.distinct(table["key"])
    is_shared = (np.bincount(column) > 1) & (np.bincount(column, table["occurrences"]) > 0)
    table, block = table.filter(is_shared[column]), block[is_shared[column]]

    keys = names.in_name_order(names.contiguous(table["key"]).dictionary_encode())
    number = names.codes_of(keys)
    occurrences = np.bincount(number, table["occurrences"]).astype(np.int64)
    programs = np.bincount(number, table["programs"]).astype(np.int64)
    owned = _draw_owners(number, table["ticket"].to_numpy())
    place = table["place"].to_numpy()
    replies = []
    for rows in names.positions_by(block, len(parts)):
        ours = number[rows]
        totals = {"occurrences": occurrences[ours], "programs": programs[ours]}
        replies.append(SharedPart(len(programs), place[rows], ours, **totals, owned=owned[rows]))
    return replies


def _draw_owners(column: np.ndarray, ticket: np.ndarray) -> np.ndarray:
    """True for one block of each column: the one with the least ticket (a MinHash).

    So owners' work is spread as the uses are, and columns that are used together mostly have one
    owner. An owner must know every factor that touches its columns. If each column were drawn
    alone, every block would own a field of every record, and so know all the corpus's factors.
    """
    order = np.lexsort((ticket, column))
    owned = np.zeros(len(column), bool)
    owned[order[np.diff(column[order], prepend=-1) > 0]] = True
    return owned
