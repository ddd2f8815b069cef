"""The corpus as users see it."""

import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import dask.array as da
import numpy as np
import pandas as pd
import pyarrow as pa
import sparse

from factorscore.corpus.blocks import Blocks, Counts, Labels, Layout
from factorscore.corpus.building import build_blocks
from factorscore.corpus.lookup import Exclusion
from factorscore.corpus.tables.discovery import side_table_files, tables_in_folder
from factorscore.corpus.tables.frames import Table, is_location, open_as_stored, open_table
from factorscore.corpus.tables.matrices import is_matrix, read_cobble, usage_of_matrix
from factorscore.corpus.tables.schema import CLASSES, USAGE, ReadOptions
from factorscore.errors import InputError, without_secrets
from factorscore.runtime.base import Runtime
from factorscore.runtime.choice import runtime_for
from factorscore.runtime.graph import PerBlock, each

if TYPE_CHECKING:
    from distributed import Client

BLOCK_ENTRIES = 5_000_000


@dataclass(frozen=True)
class _Source:
    usage: Any
    classes: Any
    reading: ReadOptions
    storage_options: dict[str, Any] | None

    def open(self) -> tuple[Table, Table | None]:
        usage, classes = self.usage, self.classes
        inside = tables_in_folder(usage, self.storage_options) if is_location(usage) else {}
        if "usage" in inside:
            usage, classes = inside["usage"], inside.get("classes") if classes is None else classes
        elif "matrix" in inside:
            usage, unified = read_cobble(usage, self.storage_options)
            classes = unified if classes is None else classes
        return (
            open_table(usage, USAGE, self.reading, self.storage_options),
            None
            if classes is None
            else open_table(classes, CLASSES, self.reading, self.storage_options),
        )


class Corpus:
    """Paragraphs × columns, from `read_corpus`.

    The rows are read when first needed. On threads they are then kept. On a cluster each run reads them and lets
    them go, unless you call `persist`.
    """

    def __init__(
        self, source: _Source, exclusion: Exclusion, block_entries: int, client: "Client | None"
    ) -> None:
        self._source, self._exclusion, self._block_entries = source, exclusion, block_entries
        self.client, self.title = client, _describe(source.usage)
        self._kept: tuple[object, Blocks] | None = None
        self._opened: tuple[Table, Table | None] | None = source.open()  # a wrong path fails here

    @property
    def settings(self) -> dict[str, Any]:
        """How it is read, fit to be stored: no credentials."""
        source = self._source
        return {
            "corpus": self.title,
            "classes": None if source.classes is None else _describe(source.classes),
            "exclude": list(self._exclusion.patterns),
            "field_scope": source.reading.field_scope,
            "columns": dict(source.reading.columns),
            "encoding": source.reading.encoding,
            "block_entries": self._block_entries,
        }

    def blocks(self, runtime: Runtime, keep: bool = False) -> Blocks:
        """The blocks that rounds work on, held by this runtime."""
        if self._kept and self._kept[0] is runtime.client:
            return self._kept[1]
        (usage, classes), self._opened = self._opened or self._source.open(), None
        runtime.check_visible([*usage.files, *(classes.files if classes else ())])
        if runtime.will_compile():
            runtime.progress.say(
                "Compiling the kernels, which takes some seconds the first time only"
            )
        step = runtime.progress.start("Reading")
        blocks = build_blocks(runtime, usage, classes, self._exclusion, self._block_entries)
        step.finish()
        if keep or runtime.client is None:
            runtime.spare(blocks.nodes())
            self._kept = runtime.client, blocks
        return blocks

    def class_members(self, runtime: Runtime) -> Iterator[pa.Table]:
        """The classes table, clean, a part at a time."""
        classes = self._source.open()[1]
        if classes:
            yield from map(runtime.fetch, classes.parts())

    def side_table(
        self, name: str, columns: Sequence[str] | None = None
    ) -> PerBlock[pa.Table] | None:
        """A table that lies beside the usage table in a corpus folder, as parts not yet read."""
        source = self._source
        if not is_location(source.usage):
            return None
        files = side_table_files(source.usage, name, source.storage_options)
        return open_as_stored(files, columns) if files else None

    def persist(self) -> "Corpus":
        """Read the rows now, and keep them (on the cluster, if there is one) for as long as this corpus lives."""
        self._persisted()
        return self

    def _persisted(self) -> Blocks:
        with runtime_for(self.client) as runtime:
            return self.blocks(runtime, keep=True)

    @property
    def counts(self) -> Counts:
        """Its numbers of programs, paragraphs, columns and entries. Persists the corpus."""
        return self._persisted().counts

    @property
    def matrix(self) -> da.Array:
        """Ones and zeros, in a `sparse.COO` chunk for each block. Persists the corpus."""
        blocks, name = self._persisted(), f"corpus-{uuid.uuid4().hex}"
        graph = {(name, i, 0): chunk.held for i, chunk in enumerate(blocks.chunks)}
        meta = sparse.COO(
            np.zeros((2, 0), np.int32),
            np.zeros(0, np.float32),
            (0, 0),
            sorted=True,
            has_duplicates=False,
        )
        return da.Array(graph, name, (blocks.heights, (blocks.counts.columns,)), meta=meta)

    def paragraphs(self) -> pd.DataFrame:
        """The `program` and `paragraph` of each row of the matrix, brought to this machine."""
        return self._names(_row_names)

    def columns(self) -> pd.DataFrame:
        """The `field` (or class) of each column of the matrix, with `is_class` and `occurrences`, brought here."""
        table = self._names(_column_names).sort_values("shared_id", kind="stable")
        return table.drop(columns="shared_id").reset_index(drop=True)

    def _names(self, describe: Any) -> pd.DataFrame:
        blocks = self._persisted()
        with runtime_for(self.client) as runtime:
            return pa.concat_tables(
                runtime.fetch_all(each(describe, blocks.layouts, blocks.labels))
            ).to_pandas()

    def __repr__(self) -> str:
        state = "not read yet" if self._kept is None else str(self._kept[1].counts)
        return f"<Corpus of {self.title}: {state}>"


def read_corpus(
    usage: Any,
    classes: Any = None,
    *,
    exclude: str | Sequence[str] = (),
    field_scope: Literal["global", "program"] = "global",
    columns: Mapping[str, str] | None = None,
    encoding: str = "utf-8",
    paragraphs: Sequence[Any] | None = None,
    fields: Sequence[str] | None = None,
    block_entries: int = BLOCK_ENTRIES,
    storage_options: dict[str, Any] | None = None,
    client: "Client | None" = None,
) -> Corpus:
    """Open a usage table (`program`, `paragraph`, `field`), and perhaps a classes table (`field`, `class`).

    A table is a parquet or CSV file, a folder, a glob, an fsspec URL or a list of them; or a Dask, pandas or Arrow
    table. `usage` may also be a folder that holds `usage.parquet` and `classes.parquet`, cobble's output folder, or a
    sparse matrix with its `paragraphs` and `fields`.

    `exclude` drops the fields that match a regular expression. `field_scope="program"` keeps equal field names in
    different programs apart. `columns` gives your headers, as in `{"program": "PGM"}`.
    """
    if not isinstance(block_entries, int | np.integer) or not 1 <= block_entries <= 10**9:
        raise InputError(
            f"--block-entries is a whole number from 1 to a billion, not {block_entries!r}."
        )
    if is_matrix(usage):
        usage = usage_of_matrix(usage, paragraphs, fields)
    usage, classes = (_rereadable(table) for table in (usage, classes))
    source = _Source(
        usage, classes, ReadOptions(dict(columns or {}), encoding, field_scope), storage_options
    )
    patterns = tuple(dict.fromkeys([exclude] if isinstance(exclude, str) else exclude))
    return Corpus(source, Exclusion(patterns, field_scope == "program"), int(block_entries), client)


def _rereadable(table: Any) -> Any:
    """An Arrow stream gives its rows only once."""
    is_stream = hasattr(type(table), "__arrow_c_stream__") and not isinstance(table, pd.DataFrame)
    return pa.table(table) if is_stream else table


def _describe(table: Any) -> Any:
    if isinstance(table, list | tuple):
        return [_describe(part) for part in table]
    return without_secrets(table) if is_location(table) else f"a {type(table).__name__}"


def _row_names(layout: Layout, labels: Labels) -> pa.Table:
    return pa.table(labels.rows(layout, np.arange(len(layout.row_hash))))


def _column_names(layout: Layout, labels: Labels) -> pa.Table:
    shared_id = np.concatenate(
        [layout.shared_ids, np.full(len(layout.label) - layout.shared, np.iinfo(np.int32).max)]
    )
    table = pa.table(
        labels.columns(layout.label) | {"occurrences": layout.occurrences, "shared_id": shared_id}
    )
    return table.filter(layout.owned)
