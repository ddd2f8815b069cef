"""A file that tasks read."""

import re
from dataclasses import dataclass
from typing import BinaryIO
from urllib.parse import unquote, urlsplit

import fsspec
from fsspec.implementations.local import LocalFileSystem
from fsspec.utils import infer_compression

from factorscore.errors import without_secrets

TEXT_FILE = re.compile(r"\.(csv|tsv|tab|txt)(\.(gz|bz2|xz))?$", re.IGNORECASE)
READ_AHEAD = 4 << 20  # bytes


@dataclass(frozen=True)
class File:
    fs: fsspec.AbstractFileSystem
    path: str
    size: int
    root: str | None = None  # the folders between this and the file may be Hive partitions

    def __str__(self) -> str:
        if isinstance(self.fs, LocalFileSystem):
            return self.path
        return without_secrets(self.fs.unstrip_protocol(self.path))

    __repr__ = __str__

    @property
    def is_on_web(self) -> bool:
        return self.path.startswith(("http://", "https://"))

    @property
    def name(self) -> str:
        """Without the query that a URL may have, such as a signature or an S3 version."""
        if self.is_on_web:
            return urlsplit(self.path).path.rpartition("/")[2]
        return re.sub(r"\?\w+=.*", "", self.path.rpartition("/")[2])

    @property
    def is_text(self) -> bool:
        return bool(TEXT_FILE.search(self.name))

    @property
    def can_seek(self) -> bool:
        """Whether `open` can start in the middle. Not every web server serves ranges."""
        return infer_compression(self.name) is None and not self.is_on_web

    def open(self) -> BinaryIO:
        """The bytes in order, decompressed."""
        block_size = 0 if self.is_on_web else READ_AHEAD  # 0 asks for one plain download
        compression = infer_compression(self.name)
        return self.fs.open(self.path, "rb", block_size=block_size, compression=compression)

    def partition_values(self) -> dict[str, str]:
        """What Hive-style folders say of the rows, as text: `program=007` is not `program=7`."""
        if self.root is None:
            return {}
        values = {}
        for folder in self.path[len(self.root) :].split("/")[:-1]:
            key, equals, value = folder.partition("=")
            if equals:
                is_null = value == "__HIVE_DEFAULT_PARTITION__"
                values[unquote(key)] = "" if is_null else unquote(value)
        return values

    def check_visible(self) -> None:
        """Raise unless this machine sees the same file."""
        self.fs.invalidate_cache()
        if (self.fs.size(self.path) or 0) != self.size:
            raise OSError(f"{self} has another size there")
