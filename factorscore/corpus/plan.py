"""Which paragraphs go to which block. The rule depends on the data and the block size alone."""

import math
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pyarrow as pa

from factorscore.errors import InputError
from factorscore.io import names

MOST_BLOCKS = 4096


@dataclass(frozen=True)
class Plan:
    """Runs of programs, in name order. A run is one block, or one large program that is cut into several."""

    starts: tuple[str, ...] = ("",)  # the first program of each run
    widths: tuple[int, ...] = (1,)  # and its number of blocks

    @property
    def blocks(self) -> int:
        return sum(self.widths)

    def runs(self) -> list[range]:
        stops = np.cumsum(self.widths).tolist()
        return [range(stop - width, stop) for stop, width in zip(stops, self.widths, strict=True)]

    def run_of_block(self, block: int) -> range:
        return next(run for run in self.runs() if block in run)

    def run_of(self, programs: pa.Array) -> np.ndarray:
        return (
            np.searchsorted(
                np.array(self.starts, object), programs.to_numpy(zero_copy_only=False), "right"
            )
            - 1
        )

    def blocks_of(self, programs: pa.Array) -> list[int]:
        runs = self.runs()
        return [block for run in np.unique(self.run_of(programs)) for block in runs[run]]

    def block_of(self, program: pa.DictionaryArray, paragraph: pa.DictionaryArray) -> np.ndarray:
        widths = np.array(self.widths, np.uint64)
        run = self.run_of(program.dictionary)[names.codes_of(program)]
        block = (np.cumsum(widths) - widths)[run]
        if widths.max() > 1:
            block += names.hashes(paragraph.dictionary)[names.codes_of(paragraph)] % widths[run]
        return block.astype(np.int32)


def add_sizes(parts: list[pa.Table]) -> pa.Table:
    """Merge tables of `program` and its number of `uses`."""
    table = pa.concat_tables(parts)
    return names.totals_by(table, names.distinct(table["program"]), {"uses": np.add})


def make_plan(sizes: pa.Table, block_entries: int) -> Plan:
    sizes = sizes.sort_by("program")
    uses = sizes["uses"].to_numpy()
    runs: list[tuple[int, int]] = []
    for is_huge, group in groupby(range(len(uses)), (uses > block_entries).tolist().__getitem__):
        members = list(group)
        if is_huge:
            runs += [(i, _pieces(uses[i], block_entries)) for i in members]
        else:
            runs += [(members[0] + first, 1) for first in _even_cuts(uses[members], block_entries)]
    if sum(width for _, width in runs) > MOST_BLOCKS:
        raise InputError(
            f"This would make over {MOST_BLOCKS:,} blocks. Raise --block-entries from {block_entries:,}."
        )
    starts = [sizes["program"][first].as_py() for first, _ in runs[1:]]
    return Plan(("", *starts), tuple(width for _, width in runs))


def _pieces(uses: int, block_entries: int) -> int:
    """Several blocks come in an even number, which workers share out better."""
    needed = math.ceil(uses / block_entries)
    return needed if needed == 1 else needed + needed % 2


def _even_cuts(uses: np.ndarray, block_entries: int) -> list[int]:
    middles = np.cumsum(uses) - uses // 2 - 1
    block = middles * _pieces(uses.sum(), block_entries) // uses.sum()
    return np.unique(block, return_index=True)[1].tolist()
