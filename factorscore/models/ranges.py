"""Tables with rows for each factor, in ranges of factors, so that no task holds one whole."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from factorscore.io import names
from factorscore.runtime.graph import PerBlock, by_block, each, exchange

# Each block sends a parcel to each range, so very many factors get longer ranges.
LEAST_IN_RANGE, MOST_IN_RANGE, USUAL_RANGES = 16_384, 65_536, 16


def factor_ranges(factors: int) -> list[range]:
    """Of factors numbered from 1, as in every table."""
    size = min(max(factors // USUAL_RANGES + 1, LEAST_IN_RANGE), MOST_IN_RANGE)
    return [range(first, min(first + size, factors + 1)) for first in range(1, factors + 1, size)]


def by_range(tables: PerBlock[pa.Table], factors: int) -> PerBlock[list[pa.Table]]:
    """For each range, its rows of each block's table."""
    ranges = factor_ranges(factors)
    if len(ranges) == 1:
        return by_block([[replace(table, is_inline=False) for table in tables]])  # where they lie
    return exchange(each(_cut, tables, len(ranges[0]), len(ranges)), len(ranges))


def _cut(table: pa.Table, size: int, ranges: int) -> list[pa.Table]:
    destination = (table["factor"].to_numpy() - 1) // size
    return [table.take(rows) for rows in names.positions_by(destination, ranges)]


def place_in(factors: range, table: pa.Table) -> np.ndarray:
    """For each row, its factor's place in the range."""
    return table["factor"].to_numpy() - factors.start
