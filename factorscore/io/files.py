"""A file that tasks read."""

import re
from dataclasses import dataclass
from importlib import import_module
from urllib.parse import unquote

import fsspec
from fsspec.implementations.local import LocalFileSystem

from factorscore.errors import without_secrets

TEXT_FILE = re.compile(r"\.(csv|tsv|tab|txt)(\.(gz|bz2|xz))?$", re.IGNORECASE)


@dataclass(frozen=True)
class File:
    fs: fsspec.AbstractFileSystem
    path: str
    size: int

    def __str__(self) -> str:
        return (
            self.path
            if isinstance(self.fs, LocalFileSystem)
            else without_secrets(self.fs.unstrip_protocol(self.path))
        )

    __repr__ = __str__

    @property
    def is_text(self) -> bool:
        return bool(TEXT_FILE.search(self.path.partition("?")[0]))

    def partition_values(self) -> dict[str, str]:
        """What Hive-style folders say of the rows, as text: `program=007` is not `program=7`."""
        pairs = (folder.partition("=") for folder in self.path.split("/")[:-1] if "=" in folder)
        return {
            unquote(key): "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
            for key, _, value in pairs
        }

    def check_visible(self) -> None:
        """Raise unless this machine sees the same file."""
        if self.is_text:
            import_module("duckdb")
        self.fs.invalidate_cache()
        if self.fs.size(self.path) != self.size:
            raise OSError(f"{self} has another size there")
