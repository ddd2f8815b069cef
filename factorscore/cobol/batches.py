"""A batch: some files that one task reads, and the three files in which it keeps their facts."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
from msgspec.structs import astuple

from factorscore.cobol.caches import remembered
from factorscore.cobol.facts import FieldRow, FileFacts
from factorscore.cobol.options import Options
from factorscore.cobol.reading import read_file
from factorscore.cobol.source.files import SourceFile
from factorscore.cobol.source.library import Library

# The columns of facts.FieldRow and facts.Use.
_FIELDS = pa.schema(
    {
        "name": pa.string(),
        "group": pa.string(),
        "offset": pa.int64(),
        "size": pa.int64(),
        "occurs": pa.int64(),
        "picture": pa.string(),
        "usage": pa.string(),
        "copybook": pa.string(),
        "origin": pa.int64(),
        "valued": pa.bool_(),
        "overlaid": pa.bool_(),
    }
)
_USES = pa.schema(
    {
        "program": pa.int32(),
        "paragraph": pa.string(),
        "area": pa.int32(),
        "first": pa.int32(),
        "last": pa.int32(),
        "named": pa.string(),
        "access": pa.int8(),
    }
)


class Batch(NamedTuple):
    folder: Path
    name: str

    def path(self, part: str) -> Path:
        return self.folder / f"{self.name}.{part}"

    def facts(self) -> list[FileFacts]:
        return msgspec.json.decode(self.path("facts").read_bytes(), type=list[FileFacts])

    def fields(self) -> pa.Table:
        """The fields of each distinct record, in order, with its `shape`."""
        return load_table(self.path("fields"))

    def uses(self) -> pa.Table:
        """Uses of ranges of fields, with the place of their `file` in the batch."""
        return load_table(self.path("uses"))

    def size(self) -> int:
        """The bytes in its files, which show if one is lost or cut short."""
        paths = [self.path(part) for part in ("facts", "fields", "uses")]
        return sum(path.stat().st_size for path in paths if path.is_file())


def save_table(table: pa.Table, path: Path) -> None:
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    with pa.ipc.new_file(str(path), table.schema, options=options) as writer:
        writer.write_table(table.combine_chunks())


def load_table(path: Path) -> pa.Table:
    with pa.OSFile(str(path)) as stream:
        return pa.ipc.open_file(stream).read_all()


def table_of(rows: Sequence[tuple], schema: pa.Schema) -> pa.Table:
    columns: Iterable = zip(*rows, strict=True) if rows else [[]] * len(schema)
    arrays = [pa.array(values, kind) for values, kind in zip(columns, schema.types, strict=True)]
    return pa.table(arrays, schema=schema)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Python's cycle collector would walk the caches of copybooks again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@remembered(1)
def _library(listing: Path, encoding: str) -> Library:
    """Each run lists the tree under a new name, so a worker never keeps an outdated library."""
    return Library(msgspec.json.decode(listing.read_bytes(), type=list[SourceFile]), encoding)


class Receipt(NamedTuple):
    size: int
    members: dict[str, list[str]]  # the copybook names that each settled file looked up


def read_batch(
    batch: Batch, sources: tuple[SourceFile, ...], listing: Path, options: Options
) -> Receipt:
    """Read some files, and store their facts."""
    library = _library(listing, options.encoding)
    facts, uses = [], []
    records: dict[int, list[FieldRow]] = {}
    with collector_paused():
        for number, source in enumerate(sources):
            reading = read_file(source, library, options)
            facts.append(reading.facts)
            if reading.uses:
                file = np.full(len(reading.uses), number, np.int32)
                uses.append(
                    table_of(list(map(astuple, reading.uses)), _USES).append_column("file", [file])
                )
            records.update((record.shape, record.rows) for record in reading.records)
        fields = table_of([astuple(row) for rows in records.values() for row in rows], _FIELDS)
        shapes = np.repeat(np.fromiter(records, np.int64), [len(r) for r in records.values()] or 0)
        none = _USES.append(pa.field("file", pa.int32())).empty_table()
        save_table(fields.append_column("shape", [shapes]), batch.path("fields"))
        save_table(pa.concat_tables([none, *uses]), batch.path("uses"))
        batch.path("facts").write_bytes(msgspec.json.encode(facts))
    return Receipt(batch.size(), {file.name: file.members for file in facts if file.is_settled})
