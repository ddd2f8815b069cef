"""Any table as parts of clean, coded names, each read by a task."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeGuard

import pandas as pd
import pyarrow as pa

from factorscore.corpus.tables.cleaning import RawTable, clean
from factorscore.corpus.tables.discovery import find_files
from factorscore.corpus.tables.parquet import PIECE_ROWS, RowGroups, split_parquet
from factorscore.corpus.tables.schema import ReadOptions, Schema
from factorscore.corpus.tables.text.reader import TextRange, split_text
from factorscore.corpus.tables.values import Column
from factorscore.errors import InputError
from factorscore.io import names
from factorscore.io.files import File
from factorscore.io.locations import Location
from factorscore.runtime.graph import PerBlock, by_block, each, partitions

if TYPE_CHECKING:
    import dask.dataframe as dd

# Files of up to so many bytes are not opened on the client, and are read several to a task.
SMALL_FILE = 1 << 20
FILES_PER_TASK = 128

FilePiece = RowGroups | TextRange


@dataclass(frozen=True)
class Table:
    """A usage or classes table, and the files that workers must see to read it.

    Beyond its schema's clean columns, a part has `access` and `named` if its own files do.
    """

    parts: Callable[[], PerBlock[pa.Table]]  # makes new tasks each time
    files: Sequence[File] = ()


def is_location(source: object) -> TypeGuard[Location]:
    return isinstance(source, str | os.PathLike)


def open_table(
    source: object, schema: Schema, options: ReadOptions, storage_options: dict[str, Any] | None
) -> Table:
    if _is_dask_frame(source):
        frame = _our_columns(source, schema, options)
        return Table(lambda: each(_clean_partition, partitions(frame), schema, options))
    items = source if isinstance(source, list | tuple) else [source]
    locations = [item for item in items if is_location(item)]
    tasks: list[tuple[FilePiece | pa.Table, ...]]
    if locations and len(locations) == len(items):
        files = find_files(locations, storage_options)
        groups = _group_pieces(files, lambda file: _split_file(file, options.encoding))
        tasks = [tuple(pieces) for pieces in groups]
    else:
        files = []
        slices = _slices(_raw_table(source, schema, options))
        tasks = [(clean(piece, schema, options),) for piece in slices]
    return Table(lambda: each(_read_table, by_block(tasks), schema, options), files)


def _is_dask_frame(source: object) -> "TypeGuard[dd.DataFrame]":
    """Without importing Dask's DataFrames, which a run from files would wait for in vain."""
    module = sys.modules.get("dask.dataframe")
    return module is not None and isinstance(source, module.DataFrame)


def open_as_stored(files: Sequence[File], columns: Sequence[str] | None) -> PerBlock[pa.Table]:
    """Parquet files in parts for tasks, with no cleaning."""
    tasks = by_block(tuple(pieces) for pieces in _group_pieces(files, split_parquet))
    return each(_read_as_stored, tasks, columns and tuple(columns))


def _read_as_stored(pieces: Sequence[RowGroups], columns: Sequence[str] | None) -> pa.Table:
    tables = [piece.read_as_stored(columns) for piece in pieces]
    return pa.concat_tables(tables, promote_options="permissive")


def _split_file(file: File, encoding: str) -> Iterable[FilePiece]:
    return split_text(file, encoding) if file.is_text else split_parquet(file)


def _group_pieces(
    files: Sequence[File], split: Callable[[File], Iterable[FilePiece]]
) -> Iterator[list[FilePiece]]:
    """What each task reads: a piece of a large file, or several small files."""
    small: list[FilePiece] = []
    for file in files:
        if file.size > SMALL_FILE:
            for piece in split(file):
                yield [piece]
            continue
        small.append(TextRange(file) if file.is_text else RowGroups(file))
        if len(small) == FILES_PER_TASK or sum(piece.file.size for piece in small) > SMALL_FILE:
            yield small
            small = []
    if small:
        yield small


def _read_table(
    pieces: Sequence[FilePiece | pa.Table], schema: Schema, options: ReadOptions
) -> pa.Table:
    tables = []
    for piece in pieces:
        if isinstance(piece, pa.Table):
            tables.append(piece)
        else:
            tables.append(clean(piece.read(schema, options), schema, options))
    columns = dict.fromkeys(name for table in tables for name in table.column_names)
    return names.stack(tables, list(columns))


def _our_columns(frame: "dd.DataFrame", schema: Schema, options: ReadOptions) -> "dd.DataFrame":
    if frame.index.name is not None and frame.index.name not in frame.columns:
        frame = frame.reset_index()
    headers = list(frame.columns)
    places = schema.locate(headers, options, f"The {schema.name} table")
    return frame[[headers[place] for place in sorted(set(places.values()))]]


def _clean_partition(partition: pd.DataFrame, schema: Schema, options: ReadOptions) -> pa.Table:
    raw = replace(_raw_table(partition, schema, options), partial=True)
    return clean(raw, schema, options)


def _raw_table(source: object, schema: Schema, options: ReadOptions) -> RawTable:
    where = f"The {schema.name} table"
    if isinstance(source, pd.DataFrame):
        return RawTable(_pandas_columns(source, schema, options, where), where)
    if not hasattr(source, "__arrow_c_stream__"):
        raise InputError(
            f"Cannot read a {type(source).__name__} as a {schema.name} table. "
            "Give a path, a list of paths, or a Dask, pandas or Arrow table."
        )
    table = pa.table(source)
    places = schema.locate(table.column_names, options, where)
    return RawTable({name: table.column(place) for name, place in places.items()}, where)


def _pandas_columns(
    frame: pd.DataFrame, schema: Schema, options: ReadOptions, where: str
) -> dict[str, Column]:
    levels = [name for name in frame.index.names if name and name not in frame.columns]
    frame = frame.reset_index(levels)
    columns = {}
    for name, place in schema.locate(list(frame.columns), options, where).items():
        series = frame.iloc[:, place]
        try:
            columns[name] = pa.array(series, from_pandas=True)
        except (pa.ArrowException, OverflowError, UnicodeError) as error:
            if name not in schema.details:
                raise InputError(
                    f"{where} mixes types in the column {name!r}: {str(error)[:300]}. "
                    "Make names text, with .astype('string')."
                ) from None
            columns[name] = pa.array(series.astype("string"), from_pandas=True)
    return columns


def _slices(raw: RawTable) -> Iterator[RawTable]:
    rows = len(raw.columns["field"])
    for first in range(0, max(rows, 1), PIECE_ROWS):
        columns = {name: column.slice(first, PIECE_ROWS) for name, column in raw.columns.items()}
        yield RawTable(columns, raw.where, partial=rows > PIECE_ROWS)
