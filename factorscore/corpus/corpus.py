"""The corpus as users see it."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from factorscore.corpus.blocks import Blocks, Counts, Labels, Layout
from factorscore.corpus.building import build_blocks
from factorscore.corpus.census import Census, take_census
from factorscore.corpus.lookup import Exclusion
from factorscore.corpus.source import OpenTables, Source, describe, rereadable
from factorscore.corpus.tables.matrices import ParagraphNames, is_matrix, usage_of_matrix
from factorscore.corpus.tables.schema import ReadOptions
from factorscore.errors import InputError
from factorscore.runtime.base import Runtime
from factorscore.runtime.choice import runtime_for
from factorscore.runtime.graph import PerBlock, each

if TYPE_CHECKING:
    import dask.array as da
    from distributed import Client

BLOCK_ENTRIES = 5_000_000


class Corpus:
    """A matrix of paragraphs × columns, with its names. Get one from `read_corpus`.

    The rows are read when first needed. On threads they are then kept. On a cluster each run
    reads them and lets them go, unless you call `persist`.

    Attributes
    ----------
    client : distributed.Client or None
        The client that was passed to `read_corpus`.
    title : str or list of str
        Where the usage table is, without credentials.

    Examples
    --------
    >>> import factorscore as fs
    >>> fs.generate("planted", "planted")
    >>> fs.read_corpus("planted")
    <Corpus of planted: not read yet>
    """

    def __init__(
        self, source: Source, exclusion: Exclusion, block_entries: int, client: "Client | None"
    ) -> None:
        self.client = client
        self.title = describe(source.usage)
        self._source = source
        self._exclusion = exclusion
        self._block_entries = block_entries
        self._kept: Blocks | None = None
        self._kept_by: Client | None = None  # None for threads
        self._opened: OpenTables | None = source.open()  # so that a wrong path fails at once

    def persist(self) -> "Corpus":
        """Read the rows now, and keep them for as long as this corpus lives.

        They stay on the cluster, if there is one.

        Returns
        -------
        Corpus
            This corpus.

        Examples
        --------
        >>> import factorscore as fs
        >>> fs.generate("planted", "planted")
        >>> fs.read_corpus("planted").persist()
        <Corpus of planted: 14 paragraphs × 14 columns, 68 entries>
        """
        self._persisted()
        return self

    @property
    def counts(self) -> Counts:
        """The size of the corpus. Persists the corpus.

        Returns
        -------
        Counts
            The numbers of `programs`, `paragraphs`, `columns` and `entries`, among others.

        Examples
        --------
        >>> import factorscore as fs
        >>> fs.generate("planted", "planted")
        >>> counts = fs.read_corpus("planted").counts
        >>> counts.programs, counts.entries
        (2, 68)
        """
        return self._persisted().counts

    @property
    def matrix(self) -> "da.Array":
        """A 1 wherever a paragraph uses a column. Persists the corpus.

        Returns
        -------
        dask.array.Array
            Paragraphs × columns, in a `sparse.COO` chunk for each block of rows.

        Examples
        --------
        >>> import factorscore as fs
        >>> fs.generate("planted", "planted")
        >>> matrix = fs.read_corpus("planted").matrix
        >>> matrix.shape, matrix.compute().nnz
        ((14, 14), 68)
        """
        from factorscore.corpus.matrix import dask_matrix  # whose imports are slow

        blocks = self._persisted()
        with runtime_for(self.client) as runtime:
            return dask_matrix(runtime, blocks)

    def paragraphs(self) -> pd.DataFrame:
        """The names of the matrix's rows, brought to this machine. Persists the corpus.

        Returns
        -------
        pandas.DataFrame
            The `program` and `paragraph` of each row.

        Examples
        --------
        >>> import factorscore as fs
        >>> fs.generate("planted", "planted")
        >>> fs.read_corpus("planted").paragraphs().head(2)
          program paragraph
        0       A        P0
        1       A        P1
        """
        return self._fetch_names(_row_names)

    def columns(self) -> pd.DataFrame:
        """The names of the matrix's columns, brought to this machine. Persists the corpus.

        Returns
        -------
        pandas.DataFrame
            The `field` (or class) of each column, `is_class`, and `occurrences`: how many
            paragraphs use it.

        Examples
        --------
        >>> import factorscore as fs
        >>> fs.generate("planted", "planted")
        >>> fs.read_corpus("planted").columns().head(2)
            field  is_class  occurrences
        0      F0      True            6
        1  A:R.F1     False            6
        """
        table = self._fetch_names(_column_names).sort_values("shared_id", kind="stable")
        return table.drop(columns="shared_id").reset_index(drop=True)

    @property
    def settings(self) -> dict[str, Any]:
        """The options that it is read with.

        Returns
        -------
        dict
            The arguments of `read_corpus` that a result stores. They hold no credentials.

        Examples
        --------
        >>> import factorscore as fs
        >>> fs.generate("planted", "planted")
        >>> fs.read_corpus("planted", exclude="^B:").settings["exclude"]
        ['^B:']
        """
        source = self._source
        return {
            "corpus": self.title,
            "classes": None if source.classes is None else describe(source.classes),
            "exclude": list(self._exclusion.patterns),
            "field_scope": source.options.field_scope,
            "columns": dict(source.options.columns),
            "encoding": source.options.encoding,
            "block_entries": self._block_entries,
        }

    # The next four take or give parts of a runtime's graphs. They serve the pipeline, not users.

    def blocks(self, runtime: Runtime, keep: bool = False) -> Blocks:
        """The blocks that rounds work on, held by this runtime."""
        if self._kept and self._kept_by is runtime.client:
            return self._kept
        tables = self._opened or self._source.open()
        self._opened = None  # a later run must see the files as they are then
        runtime.check_visible(tables.files)
        if runtime.will_compile():
            runtime.progress.say(
                "Compiling the kernels, which takes some seconds the first time only"
            )
        step = runtime.progress.start("Reading")
        blocks = build_blocks(runtime, tables, self._exclusion, self._block_entries)
        step.finish()
        if keep or runtime.client is None:
            runtime.spare(blocks.nodes())
            self._kept, self._kept_by = blocks, runtime.client
        return blocks

    def census(self, runtime: Runtime) -> Census:
        """Its size and its blocks, without building them."""
        tables = self._source.open()
        runtime.check_visible(tables.files)
        step = runtime.progress.start("Counting")
        census = take_census(runtime, tables, self._block_entries)
        step.finish()
        return census

    def class_members(self) -> PerBlock[pa.Table]:
        """The classes table, clean, in parts not yet read."""
        classes = self._source.open().classes
        return classes.parts() if classes else PerBlock()

    def side_table(
        self, name: str, columns: Sequence[str] | None = None
    ) -> PerBlock[pa.Table] | None:
        """NAME.parquet of a corpus folder, as stored, in parts not yet read. None if absent."""
        return self._source.open_side_table(name, columns)

    def _persisted(self) -> Blocks:
        with runtime_for(self.client) as runtime:
            return self.blocks(runtime, keep=True)

    def _fetch_names(self, names_of: Callable[[Layout, Labels], pa.Table]) -> pd.DataFrame:
        blocks = self._persisted()
        with runtime_for(self.client) as runtime:
            tables = runtime.fetch_all(each(names_of, blocks.layouts, blocks.labels))
        return pa.concat_tables(tables).to_pandas()

    def __repr__(self) -> str:
        if self._kept is None:
            return f"<Corpus of {self.title}: not read yet>"
        counts = self._kept.counts
        return (
            f"<Corpus of {self.title}: {counts.paragraphs:,} paragraphs × "
            f"{counts.columns:,} columns, {counts.entries:,} entries>"
        )


def read_corpus(
    usage: object,
    classes: object | None = None,
    *,
    exclude: str | Sequence[str] = (),
    field_scope: Literal["global", "program"] = "global",
    columns: Mapping[str, str] | None = None,
    encoding: str = "utf-8",
    paragraphs: ParagraphNames | None = None,
    fields: Sequence[str] | None = None,
    block_entries: int = BLOCK_ENTRIES,
    storage_options: dict[str, Any] | None = None,
    client: "Client | None" = None,
) -> Corpus:
    """Open a table of which paragraph uses which field.

    Parameters
    ----------
    usage : path, URL, list of them, table or sparse matrix
        Rows of `program`, `paragraph` and `field`, and perhaps `count`, `access` and `named`. A
        path is a parquet or CSV file, a folder of parts or a glob; a folder that holds
        `usage.parquet` and perhaps `classes.parquet`; a folder of COBOL source; or cobble's
        output folder. A table is a Dask, pandas or Arrow one, or what `extract` returns.
    classes : path, URL, list of them or table, optional
        Rows of `field` and `class`. The fields of one class become one column.
    exclude : str or list of str, optional
        Regular expressions. A field that one matches anywhere is left out.
    field_scope : {"global", "program"}, default "global"
        "program" keeps equal field names in different programs apart.
    columns : dict, optional
        Your table's headers, if they are not the usual ones, as in ``{"program": "PGM"}``.
    encoding : str, default "utf-8"
        The encoding of CSV files or COBOL source.
    paragraphs : list of (program, paragraph) or of "PROGRAM:PARAGRAPH", optional
        The names of a sparse matrix's rows.
    fields : list of str, optional
        The names of a sparse matrix's columns.
    block_entries : int, default 5,000,000
        About how many uses one task works on.
    storage_options : dict, optional
        For the fsspec file system of a URL.
    client : distributed.Client, optional
        By default the current Dask client or, without one, this machine's threads.

    Returns
    -------
    Corpus
        Its files are read when their rows are first needed.

    Raises
    ------
    InputError
        If an argument is wrong, or a path holds no table.

    Examples
    --------
    >>> import factorscore as fs
    >>> import pandas as pd
    >>> usage = pd.DataFrame(
    ...     [("POST", "MAIN", "POST:ACCT.ID"), ("SHOW", "MAIN", "SHOW:ACCT.ID")],
    ...     columns=["program", "paragraph", "field"],
    ... )
    >>> classes = pd.DataFrame({"field": usage["field"], "class": "ACCT.ID"})
    >>> fs.read_corpus(usage, classes).matrix.shape
    (2, 1)
    """
    if not isinstance(block_entries, int | np.integer) or not 1 <= block_entries <= 10**9:
        raise InputError(
            f"`block_entries` is a whole number from 1 to a billion, not {block_entries!r}."
        )
    if is_matrix(usage):
        usage = usage_of_matrix(usage, paragraphs, fields)
    options = ReadOptions(dict(columns or {}), encoding, field_scope)
    source = Source(rereadable(usage), rereadable(classes), options, storage_options)
    patterns = [exclude] if isinstance(exclude, str) else exclude
    exclusion = Exclusion(tuple(dict.fromkeys(patterns)), prefix_optional=field_scope == "program")
    return Corpus(source, exclusion, int(block_entries), client)


def _row_names(layout: Layout, labels: Labels) -> pa.Table:
    return pa.table(labels.rows(layout, np.arange(len(layout.row_hash))))


def _column_names(layout: Layout, labels: Labels) -> pa.Table:
    # In the whole matrix the shared columns come first, and then each block's private ones.
    shared_id = np.full(len(layout.label), np.iinfo(np.int32).max)
    shared_id[: layout.shared] = layout.shared_ids
    numbers = {"occurrences": layout.occurrences, "shared_id": shared_id}
    return pa.table(labels.columns(layout.label) | numbers).filter(layout.owned)
