"""Any table as a Dask DataFrame of clean, coded names."""

import os
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import dask.dataframe as dd
import pandas as pd
import pyarrow as pa

from factorscore.corpus.tables.cleaning import Raw, clean
from factorscore.corpus.tables.discovery import find_files
from factorscore.corpus.tables.parquet import PIECE_ROWS, RowGroups, split_file
from factorscore.corpus.tables.schema import Kind, ReadOptions
from factorscore.corpus.tables.text import TextFile
from factorscore.errors import InputError
from factorscore.io import names
from factorscore.io.files import File
from factorscore.io.locations import reporting

SMALL_FILE = (
    1 << 20
)  # bytes. Smaller files are not opened on the client, and are read several to a task.
FILES_PER_TASK = 128


@dataclass(frozen=True)
class Table:
    """A usage or classes table, and the files that workers must see to read it."""

    frame: dd.DataFrame
    files: Sequence[File] = ()


@dataclass(frozen=True)
class _Partition:
    pieces: Sequence[RowGroups | TextFile | pa.Table]
    token: str = field(default_factory=lambda: uuid.uuid4().hex)

    def __dask_tokenize__(self) -> str:
        """Never the same twice, so that a cluster cannot serve the rows of a file that has since been rewritten."""
        return self.token


def is_location(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def open_table(
    source: Any, kind: Kind, reading: ReadOptions, options: dict[str, Any] | None
) -> Table:
    empty = _to_pandas(names.stack([], kind.cleaned))
    if isinstance(source, dd.DataFrame):
        headers = list(source.columns)
        if source.index.name is not None and source.index.name not in headers:
            source = source.reset_index()
            headers = list(source.columns)
        wanted = [
            headers[i] for i in kind.locate(headers, reading, f"The {kind.name} table").values()
        ]
        return Table(
            source[wanted].map_partitions(
                _clean_partition, kind, reading, meta=empty, enforce_metadata=False
            )
        )
    if is_location(source) or (
        isinstance(source, list | tuple) and source and all(map(is_location, source))
    ):
        files = find_files([source] if is_location(source) else source, options)
        partitions = list(_partitions_of(files))
    else:
        files, raw = [], _raw_table(source, kind, reading)
        partitions = [_Partition([clean(piece, kind, reading)]) for piece in _slices(raw)]
    frame = dd.from_map(
        _read, partitions, args=[kind, reading], meta=empty, label=f"read-{kind.name}"
    )
    return Table(frame, files)


def to_arrow(partition: pd.DataFrame) -> pa.Table:
    return pa.table({name: pa.array(partition[name]) for name in partition.columns})


def _to_pandas(table: pa.Table) -> pd.DataFrame:
    return table.to_pandas(
        types_mapper=pd.ArrowDtype, use_threads=False
    )  # shares the table's memory


def _partitions_of(files: Sequence[File]) -> Iterator[_Partition]:
    small: list[RowGroups | TextFile] = []
    for file in files:
        if file.size > SMALL_FILE:
            yield from (
                _Partition([piece])
                for piece in ([TextFile(file)] if file.is_text else split_file(file))
            )
            continue
        small.append(TextFile(file) if file.is_text else RowGroups(file))
        if len(small) == FILES_PER_TASK or sum(piece.file.size for piece in small) > SMALL_FILE:
            yield _Partition(small)
            small = []
    if small:
        yield _Partition(small)


def _read(partition: _Partition, kind: Kind, reading: ReadOptions) -> pd.DataFrame:
    tables = [
        piece if isinstance(piece, pa.Table) else clean(piece.read(kind, reading), kind, reading)
        for piece in partition.pieces
    ]
    return _to_pandas(names.stack(tables, kind.cleaned))


def _clean_partition(partition: pd.DataFrame, kind: Kind, reading: ReadOptions) -> pd.DataFrame:
    raw = _raw_table(partition, kind, reading)
    return _to_pandas(clean(Raw(raw.columns, raw.where, partial=True), kind, reading))


def _raw_table(source: Any, kind: Kind, reading: ReadOptions) -> Raw:
    where = f"The {kind.name} table"
    if isinstance(source, pd.DataFrame):
        source = source.reset_index(
            [name for name in source.index.names if name and name not in source.columns]
        )
        places = kind.locate(list(source.columns), reading, where)
        with reporting(
            f"{where} mixes types in one column", "Make names text, with .astype('string')."
        ):
            return Raw(
                {name: pa.array(source.iloc[:, i], from_pandas=True) for name, i in places.items()},
                where,
            )
    if not hasattr(source, "__arrow_c_stream__"):
        raise InputError(
            f"Cannot read a {type(source).__name__} as a {kind.name} table. "
            "Give a path, a list of paths, or a Dask, pandas or Arrow table."
        )
    table = pa.table(source)
    return Raw(
        {
            name: table.column(i)
            for name, i in kind.locate(table.column_names, reading, where).items()
        },
        where,
    )


def _slices(raw: Raw) -> Iterator[Raw]:
    rows = len(raw.columns["field"])
    for first in range(0, max(rows, 1), PIECE_ROWS):
        columns = {name: column.slice(first, PIECE_ROWS) for name, column in raw.columns.items()}
        yield Raw(columns, raw.where, partial=rows > PIECE_ROWS)
