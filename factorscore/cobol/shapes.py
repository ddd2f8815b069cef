"""The fields of every distinct record of an estate, and what its programs do to them."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factorscore.cobol.estate import Estate, Source
from factorscore.cobol.facts import WRITE

_KEPT = ["name", "offset", "size", "usage", "picture", "copybook", "origin", "valued", "overlaid"]


class Span(NamedTuple):
    start: int
    length: int


def spans_of(fields: pa.Table) -> dict[int, Span]:
    """Where each shape's rows are in a batch's table of fields."""
    shapes, starts, counts = np.unique(
        fields["shape"].to_numpy(), return_index=True, return_counts=True
    )
    return dict(zip(shapes.tolist(), map(Span, starts.tolist(), counts.tolist()), strict=True))


def ranges(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The numbers of each range, one range after another."""
    return np.repeat(starts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())


def first_areas(sources: list[tuple[int, int]], files: np.ndarray) -> np.ndarray:
    """For each use, the place of its file's first area among these files' areas, or -1.

    `sources` has each current file's place in its batch, and how many areas it has.
    """
    size = max([files.max(initial=0), *(number for number, _ in sources)]) + 1
    firsts = np.full(size, -1)
    total = 0
    for number, areas in sources:
        firsts[number] = total
        total += areas
    return firsts[files]


class Shapes:
    """A row for each field of each distinct record. Records that programs share are here once."""

    def __init__(self, estate: Estate) -> None:
        self.spans: dict[int, Span] = {}
        self._rows = 0
        tables, used, changed = [], [], []
        for batch, sources in estate.by_batch().items():
            tables.append(self._add(batch.fields(), sources))
            rows, writes = self._touched(batch.uses(), sources)
            used.append(rows)
            changed.append(writes)
        self.table = pa.concat_tables(tables).combine_chunks()
        self.origin = self.table["origin"].to_numpy()
        self.offset = self.table["offset"].to_numpy()
        self.size = self.table["size"].to_numpy()
        self.is_named = ~pc.starts_with(self.table["name"], "FILLER_").to_numpy()
        self.used = self._flags(used)
        self.changed = self._flags(changed)
        self.counts = np.array([span.length for span in self.spans.values()], np.int64)
        self.shape = np.repeat(np.arange(len(self.spans)), self.counts)  # its place in `spans`

    def _add(self, fields: pa.Table, sources: list[Source]) -> pa.Table:
        here = spans_of(fields)
        new = []
        for source in sources:
            for area in source.facts.areas:
                if area.shape not in self.spans:
                    span = here[area.shape]
                    self.spans[area.shape] = Span(self._rows, span.length)
                    self._rows += span.length
                    new.append(span)
        starts, counts = np.array(new, np.int64).reshape(-1, 2).T
        return fields.select(_KEPT).take(ranges(starts, counts))

    def _touched(self, uses: pa.Table, sources: list[Source]) -> tuple[np.ndarray, np.ndarray]:
        """The rows that a batch uses, and those that it writes."""
        areas = [area for source in sources for area in source.facts.areas]
        starts = np.array([self.spans[area.shape].start for area in areas], np.int64)
        sizes = [(source.number, len(source.facts.areas)) for source in sources]
        firsts = first_areas(sizes, uses["file"].to_numpy())
        uses = uses.select(["area", "first", "last", "access"]).filter(firsts >= 0)
        area, first, last, access = (column.to_numpy() for column in uses.columns)
        start = starts[firsts[firsts >= 0] + area] + first
        counts = last - first
        writes = access & WRITE > 0
        return self._rows_in(start, counts), self._rows_in(start[writes], counts[writes])

    def _rows_in(self, starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Each row once. Marking them is quicker than sorting them."""
        return np.flatnonzero(self._flags([ranges(starts, counts)]))

    def _flags(self, rows: list[np.ndarray]) -> np.ndarray:
        flags = np.zeros(self._rows, bool)
        for some in rows:
            flags[some] = True
        return flags
