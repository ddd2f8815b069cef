"""Opening a path or URL, and saying briefly why it could not be opened."""

import os
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import fsspec

from factorscore.errors import InputError, RunError, without_secrets
from factorscore.io.faults import passing_cause, short_cause

Location = str | os.PathLike[str]

_ARCHIVES = ("zip://", "tar://", "libarchive://")


@contextmanager
def reporting(what: str, mend: str) -> Iterator[None]:
    """Turn whatever a file system or a parser raises into one of our errors.

    A fault that may pass is a RunError, which schedulers retry. Any other is an InputError.
    """
    try:
        yield
    except (InputError, RunError, MemoryError):
        raise
    except Exception as error:
        if cause := passing_cause(error):
            raise RunError(without_secrets(f"{what}: {cause}. A rerun may succeed.")) from None
        raise InputError(without_secrets(f"{what}: {short_cause(error)}. {mend}")) from None


def open_location(
    location: Location, options: dict[str, Any] | None
) -> tuple[fsspec.AbstractFileSystem, str]:
    mend = "Check the URL, and that its fsspec package is installed."
    with reporting(f"Cannot open {location}", mend):
        url = os.fspath(location)
        # fsspec takes "::" in any path for a chain of file systems.
        colons = "::" if _is_chain(url) else uuid.uuid4().hex
        fs, path = fsspec.core.url_to_fs(url.replace("::", colons), **(options or {}))
        if "s3fs" in sys.modules:  # an optional package
            from factorscore.io.s3 import with_patience

            fs = with_patience(fs)
        fs.invalidate_cache()  # the files may have changed since this process last listed them
    return fs, path.replace(colons, "::").rstrip("/") or "/"


def _is_chain(url: str) -> bool:
    """Whether it lays one file system on another, as `zip://usage.csv::s3://bucket/a.zip` does."""
    first, _, rest = url.partition("::")
    return "://" in rest or first.startswith(_ARCHIVES) or first in fsspec.available_protocols()


def kind_of(fs: fsspec.AbstractFileSystem, path: str) -> str | None:
    """Either "file" or "directory", or None if nothing is there.

    fsspec's own `exists`, `isfile` and `isdir` take an outage for a missing file.
    """
    try:
        return fs.info(path)["type"]
    except (FileNotFoundError, NotADirectoryError) as error:
        if passing_cause(error):
            raise
        return None
