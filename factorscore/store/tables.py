"""A stored table: one parquet file, written and read a part at a time."""

import json
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import CancelledError
from dataclasses import dataclass
from itertools import chain
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from factorscore.errors import InputError, RunError
from factorscore.io.locations import reporting
from factorscore.io.names import CODED, TEXT
from factorscore.results.tables import TableParts
from factorscore.store.folder import Folder

# The file's own note: which columns were `coded` in memory, where they are far smaller so; and
# which each round `lacks`, as its model has no such score.
_NOTE = b"factorscore"
_CODED_IN_VERSION_1 = {
    "fields": ["field"],
    "large_fields": ["field"],
    "paragraphs": ["program", "paragraph"],
}


def write_table(
    stream: IO[bytes], shares: Mapping[int | None, TableParts], stop: threading.Event
) -> None:
    """`shares` has each round's table by its number, or the run's own under None.

    Once `stop` is set, it gives up at the next part.
    """
    parts = {number: _numbered(table, number) for number, table in shares.items()}
    firsts = {number: next(parts[number]) for number in parts}
    schema = pa.unify_schemas([first.schema for first in firsts.values()])
    lacks = {
        number: [name for name in schema.names if name not in first.column_names]
        for number, first in firsts.items()
    }
    coded = [field.name for field in schema if pa.types.is_dictionary(field.type)]
    with pq.ParquetWriter(
        stream,
        schema,
        compression="zstd",
        # For other columns, dictionaries and ranges of values double the time and save nothing.
        use_dictionary=coded,
        write_statistics=[field.name for field in schema if pa.types.is_integer(field.type)],
        store_schema=False,  # so that other readers see coded names as plain text
        write_page_checksum=True,
    ) as writer:
        writer.add_key_value_metadata({_NOTE: json.dumps({"coded": coded, "lacks": lacks})})
        for number, rest in parts.items():
            for part in chain([firsts.pop(number)], rest):
                if stop.is_set():
                    raise CancelledError
                for name in lacks[number]:
                    part = part.append_column(name, pa.nulls(len(part), schema.field(name).type))
                writer.write_table(part.select(schema.names))


def _numbered(table: TableParts, number: int | None) -> Iterator[pa.Table]:
    for part in table():
        if number is None:
            yield part
        else:
            yield part.add_column(0, "round", pa.array(np.full(len(part), number, np.int32)))


@dataclass(frozen=True)
class StoredTable:
    """Calling it reads the parts: of the whole table, or of one round's share of it."""

    folder: Folder
    run: str
    name: str
    round: int | None = None

    def __call__(self) -> Iterator[pa.Table]:
        folder = self.folder
        try:
            with (
                reporting(f"Cannot read {self.name}.parquet in {folder.name}", "It is damaged."),
                folder.fs.open(folder / f"{self.run}/{self.name}.parquet", "rb") as stream,
            ):
                yield from self._parts(stream)
        except InputError:
            if folder.scorecard(self.run):  # which goes first, when a run is removed
                raise
            raise RunGone(
                f"The result in {folder.name} was replaced while it was read. Try again."
            ) from None

    def _parts(self, stream: IO[bytes]) -> Iterator[pa.Table]:
        metadata = pq.read_metadata(stream)
        note = json.loads((metadata.metadata or {}).get(_NOTE, "{}"))
        coded = note.get("coded", _CODED_IN_VERSION_1.get(self.name, []))
        dropped = []
        if self.round is not None:
            dropped = ["round", *note.get("lacks", {}).get(str(self.round), [])]
        file = pq.ParquetFile(
            stream, metadata=metadata, read_dictionary=coded, page_checksum_verification=True
        )
        groups = [i for i in range(metadata.num_row_groups) if self._is_ours(metadata.row_group(i))]
        if not groups:
            yield _as_in_memory(file.schema_arrow.empty_table().drop_columns(dropped), coded)
        for group in groups:
            yield _as_in_memory(file.read_row_group(group).drop_columns(dropped), coded)

    def _is_ours(self, group: pq.RowGroupMetaData) -> bool:
        """A part is of one round, and `round` is its first column."""
        if not group.num_rows:
            return False
        return self.round is None or group.column(0).statistics.min == self.round


def _as_in_memory(part: pa.Table, coded: list[str]) -> pa.Table:
    types = {field.name: TEXT if field.type == pa.string() else field.type for field in part.schema}
    types |= {name: CODED for name in coded if name in types}
    return part.cast(pa.schema(types))


class RunGone(RunError):
    """A later run has removed the one that was being read."""
