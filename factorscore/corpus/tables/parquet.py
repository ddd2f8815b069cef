"""Reading parquet files, a few row groups at a time."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from factorscore.corpus.tables.cleaning import RawTable, read_with_folders
from factorscore.corpus.tables.schema import ReadOptions, Schema
from factorscore.io.files import File
from factorscore.io.locations import reporting

PIECE_ROWS = 1_000_000
HUGE_GROUP_ROWS = 8_000_000
MOST_SLICES = 8  # each slice of a row group decodes the rows before it again
CODE_BYTES = 8  # a column with more in each row is mostly text, not codes into a dictionary
MOST_SPELT_BYTES = 64 << 20  # read as they are; a dictionary takes less memory

_DELTA_ENCODINGS = {"DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"}


@dataclass(frozen=True)
class RowGroups:
    """Some row groups of a file (all, if None), or one of several equal slices of them."""

    file: File
    groups: tuple[int, ...] | None = None
    slice: int = 0
    slices: int = 1

    def read(self, schema: Schema, options: ReadOptions) -> RawTable:
        with _opened(self.file) as (stream, metadata):
            headers = metadata.schema.to_arrow_schema().names

            def read_columns(places: list[int]) -> pa.Table:
                wanted = [headers[place] for place in places]
                return self._read(stream, metadata, wanted, self._codable(metadata, wanted))

            columns = read_with_folders(self.file, headers, read_columns, schema, options)
        return RawTable(columns, str(self.file), partial=len(columns["field"]) < metadata.num_rows)

    def read_as_stored(self, columns: Sequence[str] | None) -> pa.Table:
        """These columns, or all, with no cleaning."""
        with _opened(self.file) as (stream, metadata):
            headers = metadata.schema.to_arrow_schema().names
            return self._read(stream, metadata, list(columns or headers), coded_columns=[])

    def _groups(self, metadata: pq.FileMetaData) -> Sequence[int]:
        return range(metadata.num_row_groups) if self.groups is None else self.groups

    def _codable(self, metadata: pq.FileMetaData, headers: list[str]) -> list[str]:
        """The columns to read straight into dictionaries.

        Arrow cannot do so with delta-encoded ones, and is slow with names that are spelt out.
        """
        codable = []
        for place in range(metadata.num_columns):
            header = metadata.schema.column(place).path
            if header not in headers:
                continue
            chunks = [metadata.row_group(group).column(place) for group in self._groups(metadata)]
            is_delta = any(_DELTA_ENCODINGS.intersection(chunk.encodings) for chunk in chunks)
            size = sum(chunk.total_uncompressed_size for chunk in chunks)
            rows = sum(chunk.num_values for chunk in chunks)
            is_spelt_out = CODE_BYTES * rows < size < MOST_SPELT_BYTES
            if not is_delta and not is_spelt_out:
                codable.append(header)
        return codable

    def _read(
        self,
        stream: BinaryIO,
        metadata: pq.FileMetaData,
        headers: list[str],
        coded_columns: list[str],
    ) -> pa.Table:
        reader = pq.ParquetFile(
            stream,
            metadata=metadata,
            read_dictionary=coded_columns,
            page_checksum_verification=True,
        )
        groups = self._groups(metadata)
        if self.slices == 1:
            return reader.read_row_groups(groups, headers, use_threads=False).select(headers)
        count = math.ceil(metadata.row_group(groups[0]).num_rows / PIECE_ROWS)
        first = count * self.slice // self.slices
        stop = count * (self.slice + 1) // self.slices
        batches = reader.iter_batches(PIECE_ROWS, groups, headers, use_threads=False)
        # Arrow may cut more batches than we counted, so the last slice reads to the end.
        own_batches = islice(batches, first, None if stop == count else stop)
        return pa.Table.from_batches(own_batches).select(headers)


def split_parquet(file: File) -> Iterator[RowGroups]:
    """Cut a large file into pieces of about a million rows."""
    with _opened(file) as (_, metadata):
        sizes = [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)]
    waiting: list[int] = []
    rows = 0
    for group, size in enumerate(sizes):
        if size > HUGE_GROUP_ROWS:
            slices = min(math.ceil(size / HUGE_GROUP_ROWS), MOST_SLICES)
            for i in range(slices):
                yield RowGroups(file, (group,), slice=i, slices=slices)
            continue
        waiting.append(group)
        rows += size
        if rows >= PIECE_ROWS // 2:
            yield RowGroups(file, tuple(waiting))
            waiting, rows = [], 0
    if waiting or not sizes:
        yield RowGroups(file, tuple(waiting))


@contextmanager
def _opened(file: File) -> Iterator[tuple[BinaryIO, pq.FileMetaData]]:
    mend = (
        "If it is truncated or corrupt, write it again; "
        "if it is a text table or a spreadsheet, save it as .csv."
    )
    with reporting(f"Cannot read {file} as parquet", mend), file.fs.open(file.path, "rb") as stream:
        yield stream, pq.read_metadata(stream)
