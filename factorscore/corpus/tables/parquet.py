"""Reading parquet files, a few row groups at a time."""

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from itertools import islice

import pyarrow as pa
import pyarrow.parquet as pq

from factorscore.corpus.tables.cleaning import Raw, raw_of_file
from factorscore.corpus.tables.schema import Kind, ReadOptions
from factorscore.io.files import File
from factorscore.io.locations import reporting

PIECE_ROWS = 1_000_000
HUGE_GROUP_ROWS = 8_000_000
MOST_SLICES = 8  # each slice of a row group decodes the rows before it again


@dataclass(frozen=True)
class RowGroups:
    """Some row groups of a file (all, if None), or one of several equal slices of them."""

    file: File
    groups: tuple[int, ...] | None = None
    slice: int = 0
    slices: int = 1

    def read(self, kind: Kind, reading: ReadOptions) -> Raw:
        with _reporting(self.file), self.file.fs.open(self.file.path, "rb") as stream:
            metadata = pq.read_metadata(stream)
            headers = metadata.schema.to_arrow_schema().names
            raw = raw_of_file(
                self.file,
                headers,
                lambda places: self._read_columns(stream, metadata, [headers[i] for i in places]),
                kind,
                reading,
            )
        return replace(raw, partial=len(raw.columns["field"]) < metadata.num_rows)

    def _read_columns(
        self, stream: object, metadata: pq.FileMetaData, headers: list[str]
    ) -> pa.Table:
        leaves = {metadata.schema.column(i).path for i in range(metadata.num_columns)}
        reader = pq.ParquetFile(
            stream,
            metadata=metadata,
            read_dictionary=leaves & set(headers),
            page_checksum_verification=True,
        )
        groups = range(metadata.num_row_groups) if self.groups is None else self.groups
        if self.slices == 1:
            return reader.read_row_groups(groups, headers, use_threads=False).select(headers)
        count = math.ceil(metadata.row_group(groups[0]).num_rows / PIECE_ROWS)
        first, stop = (count * i // self.slices for i in (self.slice, self.slice + 1))
        batches = reader.iter_batches(PIECE_ROWS, groups, headers, use_threads=False)
        return pa.Table.from_batches(
            islice(batches, first, None if stop == count else stop)
        ).select(headers)


def split_file(file: File) -> Iterator[RowGroups]:
    """Cut a large file into pieces of about a million rows."""
    with _reporting(file), file.fs.open(file.path, "rb") as stream:
        metadata = pq.read_metadata(stream)
    waiting: list[int] = []
    rows = 0
    for group in range(metadata.num_row_groups):
        size = metadata.row_group(group).num_rows
        if size > HUGE_GROUP_ROWS:
            slices = min(math.ceil(size / HUGE_GROUP_ROWS), MOST_SLICES)
            yield from (RowGroups(file, (group,), i, slices) for i in range(slices))
            continue
        waiting.append(group)
        if (rows := rows + size) >= PIECE_ROWS // 2:
            yield RowGroups(file, tuple(waiting))
            waiting, rows = [], 0
    if waiting or not metadata.num_row_groups:
        yield RowGroups(file, tuple(waiting))


def _reporting(file: File) -> AbstractContextManager[None]:
    mend = "If it is truncated or corrupt, write it again; if it is a text table or a spreadsheet, save it as .csv."
    return reporting(f"Cannot read {file} as parquet", mend)
