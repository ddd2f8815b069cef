"""Files under one path, on any file system, whatever characters the path holds.

fsspec's `rm`, `cat`, `copy` and `mv` take a path for a pattern: on S3, removing `scores[1]/a`
removes `scores1/a`. Only calls that take one literal path are made here.
"""

import os
import re
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from fsspec import AbstractFileSystem
from fsspec.asyn import AsyncFileSystem
from fsspec.implementations.local import LocalFileSystem

from factorscore.errors import InputError, without_secrets
from factorscore.io.locations import Location, kind_of, open_location, reporting

CHECK_ACCESS = "Check the path and your access to it."
TEMPORARY = r"\.[0-9a-f]{32}\.tmp"  # the ending of a file that is about to replace another

# The system's own files, and an object store's markers for folders.
_HARMLESS = re.compile(r"(.*/)?(\.DS_Store|\.nfs\w+)|lost\+found/.*|(.*/)?")


class Directory:
    def __init__(self, location: Location, options: dict[str, Any] | None = None) -> None:
        self.fs, self.path = open_location(location, options)
        self.name = without_secrets(location)
        self._is_local = isinstance(self.fs, LocalFileSystem)
        self._is_object_store = isinstance(self.fs, AsyncFileSystem)
        if self._is_object_store and "?versionId=" in self.path:
            raise InputError(f"{self.name} names a version of one object. Name a folder.")

    def __truediv__(self, inner: str) -> str:
        return f"{self.path}/{inner}"

    def is_same(self, other: "Directory") -> bool:
        if self._is_local and other._is_local:
            return Path(self.path).resolve() == Path(other.path).resolve()
        return self.fs == other.fs and self.path == other.path

    def files(self) -> list[str]:
        """Relative to the directory, at any depth."""
        self.fs.invalidate_cache()
        with reporting(f"Cannot list {self.name}", CHECK_ACCESS):
            kind = kind_of(self.fs, self.path)
            if kind == "file":
                raise InputError(f"{self.name} is a file. Name a folder of results.")
            found = self.fs.find(self.path) if kind else []
        inside = [name[len(self.path) :].lstrip("/") for name in found]
        return [inner for inner in inside if not _HARMLESS.fullmatch(inner)]

    def read(self, inner: str) -> bytes:
        """Raises FileNotFoundError for a missing file, and one of our errors for other faults."""
        self.fs.invalidate_cache()
        with (
            reporting(f"Cannot read {self.name}/{inner}", CHECK_ACCESS),
            suppress(FileNotFoundError, NotADirectoryError),
        ):
            return self.fs.cat_file(self / inner)
        raise FileNotFoundError(inner)

    @contextmanager
    def create(self, inner: str, durable: bool = True) -> Iterator[IO[bytes]]:
        with self.fs.open(self / inner, "wb") as stream:
            yield stream
            if self._is_local and durable:
                stream.flush()
                os.fsync(stream.fileno())

    def for_each(self, job: Callable[[str], None], names: Sequence[str], at_once: int) -> None:
        """Each request to an object store waits for the network, so there some jobs overlap."""
        if not self._is_object_store:
            for name in names:
                job(name)
            return
        with ThreadPoolExecutor(at_once, "factorscore-store") as threads:
            list(threads.map(job, names))  # a failure cancels those that have not begun

    def make_folder(self, inner: str) -> None:
        if not self._is_object_store:  # where this would create the bucket
            self.fs.makedirs(self / inner, exist_ok=True)

    def replace(self, inner: str, content: bytes, through: str = "") -> None:
        """A reader sees the old file or the new one. The temporary file goes under `through`."""
        can_rename = type(self.fs).mv is not AbstractFileSystem.mv
        if self._is_object_store or not can_rename:  # an object appears whole or not at all
            self.fs.pipe_file(self / inner, content)
            return
        temporary = f"{through}/{inner}.{uuid.uuid4().hex}.tmp".lstrip("/")
        rename = os.replace if self._is_local else self.fs.mv
        try:
            with self.create(temporary) as stream:
                stream.write(content)
            rename(self / temporary, self / inner)
        finally:
            self.remove(temporary)

    def remove(self, inner: str) -> None:
        """One file, if it is there."""
        with suppress(FileNotFoundError):
            self.fs.rm_file(self / inner)

    def remove_if_empty(self, inner: str) -> None:
        if not self._is_object_store:  # where a folder goes with its last file
            with suppress(OSError):
                self.fs.rmdir(self / inner)
