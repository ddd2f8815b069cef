"""Tables that stay on the workers, and pass through the client a piece at a time."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from factorscore.io import names
from factorscore.results.tables import TableParts
from factorscore.runtime.base import Runtime
from factorscore.runtime.graph import Node, PerBlock, call, each

PIECE_BYTES, PIECES_AT_ONCE = 8_000_000, 4
SENT_BYTES = 4_000_000  # Dask warns of a graph of over 10 MB


@dataclass(frozen=True)
class HeldTable:
    """Calling it gives the pieces, while the runtime lasts."""

    runtime: Runtime
    parts: PerBlock[pa.Table]  # that the runtime keeps

    def __call__(self) -> Iterator[pa.Table]:
        return _pieces(self.runtime, self.parts)


def held_parts(table: TableParts) -> PerBlock[pa.Table]:
    """Of a run that is under way. A round's table has a part for each range of factors."""
    assert isinstance(table, HeldTable)
    return table.parts


def send_table(runtime: Runtime, table: pa.Table) -> Node[pa.Table]:
    """A table of the client's, as a result that the runtime holds."""
    pieces: list[Node[pa.Table]] = []
    for rows in np.array_split(np.arange(len(table)), 1 + table.nbytes // SENT_BYTES):
        pieces += runtime.keep([call(pa.concat_tables, [table.take(rows)], name="send-table")])
    return call(pa.concat_tables, pieces, name="join-table")


def by_blocks(
    runtime: Runtime, make: Callable[..., pa.Table], *inputs: object
) -> Iterator[pa.Table]:
    """A table that is made one block at a time, while the runtime lasts."""
    return _pieces(runtime, each(make, *inputs))


def _pieces(runtime: Runtime, parts: Sequence[Node[pa.Table]]) -> Iterator[pa.Table]:
    """The workers make the next parts while the client takes these ones' pieces.

    Each fetch waits for the network, so it brings several pieces. But neighbouring parts lie on one
    worker if there are many, and then come one at a time to spare its memory.
    """
    at_once = min(max(PIECES_AT_ONCE * runtime.slots() // len(parts), 1), PIECES_AT_ONCE)
    upcoming = _start(runtime, parts[:at_once])
    for stop in range(at_once, len(parts) + at_once, at_once):
        kept, firsts = upcoming
        fetched = runtime.fetch_all(firsts)
        upcoming = _start(runtime, parts[stop : stop + at_once])
        for part in kept:
            piece, count = fetched.pop(0)
            yield piece
            rest = [call(_piece, part, at, placement=part.placement) for at in range(1, count)]
            for piece, _ in runtime.stream(rest):
                yield piece


def _start(runtime: Runtime, parts: Sequence[Node[pa.Table]]) -> list[PerBlock]:
    """The parts and their first pieces, all kept."""
    firsts = [call(_piece, part, 0, placement=part.placement) for part in parts]
    return runtime.keep_all(parts, firsts)


def _piece(table: pa.Table, number: int) -> tuple[pa.Table, int]:
    """One piece of a table, and how many it has."""
    count = math.ceil(table.nbytes / PIECE_BYTES)
    if count <= 1:
        return table, 1
    first, stop = (len(table) * at // count for at in (number, number + 1))
    columns = [_own_copy(column) for column in table.slice(first, stop - first).columns]
    return pa.table(columns, schema=table.schema), count


def _own_copy(sliced: pa.ChunkedArray) -> pa.Array:
    """A slice would be pickled with all that it was cut from, and all of its dictionary."""
    column = pa.concat_arrays(sliced.chunks or [names.contiguous(sliced)])
    is_coded = pa.types.is_dictionary(column.type) and not column.null_count
    return names.compact(column) if is_coded else column
