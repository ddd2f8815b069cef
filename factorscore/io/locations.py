"""Opening a path or URL, and saying briefly why it could not be opened."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import fsspec

from factorscore.errors import InputError, without_secrets

Location = str | os.PathLike[str]


@contextmanager
def reporting(what: str, mend: str) -> Iterator[None]:
    """Turn whatever a file system or a parser raises into an input error. Each library has its own exceptions."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = (str(error).strip().splitlines() or [type(error).__name__])[0].rstrip(".")
        cause = "no such file" if isinstance(error, FileNotFoundError) else cause
        raise InputError(without_secrets(f"{what}: {cause[:300]}. {mend}")) from None


def open_location(
    location: Location, options: dict[str, Any] | None
) -> tuple[fsspec.AbstractFileSystem, str]:
    with reporting(
        f"Cannot open {location}", "Check the URL, and that its fsspec package is installed."
    ):
        fs, path = fsspec.core.url_to_fs(os.fspath(location), **(options or {}))
        fs.invalidate_cache()  # the files may have been rewritten since this process last listed them
    return fs, path.rstrip("/") or "/"
