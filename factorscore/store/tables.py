"""A stored table: one parquet file, written and read a part at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from factorscore.errors import InputError, RunError
from factorscore.io.locations import reporting
from factorscore.io.names import CODED, TEXT
from factorscore.store.folder import Folder

# The file's own note of the columns that were coded in memory, where they are far smaller so.
_CODED_KEY = b"factorscore.coded"
_CODED_IN_VERSION_1 = {
    "fields": ["field"],
    "large_fields": ["field"],
    "paragraphs": ["program", "paragraph"],
}


def write_table(stream: IO[bytes], parts: Iterable[pa.Table]) -> None:
    parts = iter(parts)
    first = next(parts)
    coded = [field.name for field in first.schema if pa.types.is_dictionary(field.type)]
    with pq.ParquetWriter(
        stream,
        first.schema,
        compression="zstd",
        use_dictionary=[
            field.name for field in first.schema if not pa.types.is_floating(field.type)
        ],
        store_schema=False,  # so that other readers see coded names as plain text
        write_page_checksum=True,
    ) as writer:
        writer.add_key_value_metadata({_CODED_KEY: " ".join(coded)})
        for part in chain([first], parts):
            writer.write_table(part)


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
        note = (metadata.metadata or {}).get(_CODED_KEY)
        coded = _CODED_IN_VERSION_1.get(self.name, []) if note is None else note.decode().split()
        file = pq.ParquetFile(
            stream, metadata=metadata, read_dictionary=coded, page_checksum_verification=True
        )
        groups = [i for i in range(metadata.num_row_groups) if self._is_ours(metadata.row_group(i))]
        if not groups:
            yield self._as_in_memory(file.schema_arrow.empty_table(), coded)
        for group in groups:
            yield self._as_in_memory(file.read_row_group(group), coded)

    def _is_ours(self, group: pq.RowGroupMetaData) -> bool:
        """A part is of one round, and `round` is its first column."""
        if not group.num_rows:
            return False
        return self.round is None or group.column(0).statistics.min == self.round

    def _as_in_memory(self, part: pa.Table, coded: list[str]) -> pa.Table:
        if self.round is not None:
            part = part.drop_columns("round")
        types = {field.name: field.type for field in part.schema}
        types |= {column: TEXT for column, kind in types.items() if kind == pa.string()}
        types |= dict.fromkeys(coded, CODED)
        return part.cast(pa.schema(types))


class RunGone(RunError):
    """A later run has removed the one that was being read."""
