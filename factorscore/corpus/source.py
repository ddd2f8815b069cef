"""Where a corpus comes from: the tables that the user gave, or a folder that holds them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from factorscore.corpus.tables.discovery import side_table_files, tables_in_folder
from factorscore.corpus.tables.frames import Table, is_location, open_as_stored, open_table
from factorscore.corpus.tables.matrices import read_cobble
from factorscore.corpus.tables.schema import CLASSES, USAGE, ReadOptions
from factorscore.errors import without_secrets
from factorscore.io.files import File
from factorscore.runtime.graph import PerBlock


class OpenTables(NamedTuple):
    usage: Table
    classes: Table | None

    @property
    def files(self) -> list[File]:
        if self.classes is None:
            return list(self.usage.files)
        return [*self.usage.files, *self.classes.files]


@dataclass(frozen=True)
class Source:
    usage: object
    classes: object | None
    options: ReadOptions
    storage_options: dict[str, Any] | None

    def open(self) -> OpenTables:
        """List the files afresh, and plan how to read them."""
        usage, classes = self._find_tables()
        if self.classes is not None:
            classes = self.classes
        opened = open_table(usage, USAGE, self.options, self.storage_options)
        if classes is None:
            return OpenTables(opened, None)
        return OpenTables(opened, open_table(classes, CLASSES, self.options, self.storage_options))

    def open_side_table(
        self, name: str, columns: Sequence[str] | None
    ) -> PerBlock[pa.Table] | None:
        if not is_location(self.usage):
            return None
        files = side_table_files(self.usage, name, self.storage_options)
        return open_as_stored(files, columns) if files else None

    def _find_tables(self) -> tuple[object, object | None]:
        """The usage table, and the classes table if the same folder has one."""
        if is_location(self.usage):
            inside = tables_in_folder(self.usage, self.storage_options)
            if "usage" in inside:
                return inside["usage"], inside.get("classes")
            if "matrix" in inside:
                return read_cobble(self.usage, self.storage_options)
        return self.usage, None


def rereadable(table: object) -> object:
    """An Arrow stream gives its rows only once, so we keep them."""
    is_stream = hasattr(type(table), "__arrow_c_stream__") and not isinstance(table, pd.DataFrame)
    return pa.table(table) if is_stream else table


def describe(table: object) -> Any:
    """A table's location without credentials, or else its type. A list of tables gives a list."""
    if isinstance(table, list | tuple):
        return [describe(part) for part in table]
    return without_secrets(table) if is_location(table) else f"a {type(table).__name__}"
