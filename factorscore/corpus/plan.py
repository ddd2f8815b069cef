"""Which paragraphs go to which block. The rule depends on the data and the block size alone."""

import math
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pyarrow as pa

from factorscore.errors import InputError
from factorscore.io import names
from factorscore.kernels import ascending

MOST_BLOCKS = 4096


@dataclass(frozen=True)
class Plan:
    """Runs of programs, in name order.

    A run is one block, or one large program that is cut into several.
    """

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
        starts = np.array(self.starts, object)
        return np.searchsorted(starts, programs.to_numpy(zero_copy_only=False), "right") - 1

    def blocks_of(self, programs: pa.Array) -> list[int]:
        runs = self.runs()
        return [block for run in ascending.distinct(self.run_of(programs)) for block in runs[run]]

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
    is_huge = (uses > block_entries).tolist()
    firsts: list[int] = []
    widths: list[int] = []
    for are_huge, group in groupby(range(len(uses)), key=lambda program: is_huge[program]):
        programs = list(group)
        if are_huge:
            firsts += programs
            widths += [_count_blocks(uses[program], block_entries) for program in programs]
        else:
            for cut in _even_cuts(uses[programs], block_entries):
                firsts.append(programs[cut])
                widths.append(1)
    if sum(widths) > MOST_BLOCKS:
        raise InputError(
            f"This would make over {MOST_BLOCKS:,} blocks. "
            f"Raise `block_entries` from {block_entries:,}."
        )
    starts = [sizes["program"][first].as_py() for first in firsts[1:]]
    return Plan(("", *starts), tuple(widths))


def _count_blocks(uses: int, block_entries: int) -> int:
    """The blocks to aim for: one or an even number, which workers share out better."""
    needed = math.ceil(uses / block_entries)
    return needed if needed == 1 else needed + needed % 2


def _even_cuts(uses: np.ndarray, block_entries: int) -> list[int]:
    """The first program of each block. A share in which no program has its middle gives none."""
    middles = np.cumsum(uses) - uses // 2 - 1
    block = middles * _count_blocks(uses.sum(), block_entries) // uses.sum()
    return np.unique(block, return_index=True)[1].tolist()
