"""Telling a source tree from a corpus of tables, for the commands that take either."""

import os
from itertools import islice
from pathlib import Path

from factorscore.cobol.problems import OverLimit
from factorscore.cobol.source import files
from factorscore.cobol.source.files import Content, SourceFile

MOST_SNIFFED = 2000
_TABLES = {".parquet", ".pq", ".csv", ".tsv", ".gz", ".zst", ".bz2", ".xz", ".npz", ".xlsx"}


def is_source(location: object, encoding: str = "utf-8") -> bool:
    """Whether this is a program, or a local folder that holds one and no usage table."""
    if not isinstance(location, str | os.PathLike) or "://" in str(location):
        return False
    root = Path(os.path.expanduser(location))  # noqa: PTH111 (Path raises for an unknown user)
    try:
        if root.is_dir() and any(_is_usage(path) for path in root.iterdir()):
            return False
        if not os.fspath(location) or not root.exists():
            return False
    except OSError:
        return False
    found = [
        file for file in files.list_files(root, "")[0] if files.suffix(file.name) not in _TABLES
    ]
    if any(files.suffix(file.name) in files.PROGRAM_SUFFIXES for file in found):
        return True
    sample = islice(found, 0, None, len(found) // MOST_SNIFFED + 1)
    return any(_is_program(file, encoding) for file in sample)


def _is_usage(path: Path) -> bool:
    name = path.name.lower()
    is_table = path.suffix.lower() in _TABLES or (path.is_dir() and name == "usage")
    return is_table and name.partition(".")[0] in ("usage", "matrix")


def _is_program(file: SourceFile, encoding: str) -> bool:
    try:
        return files.classify(file.name, files.read_text(file, encoding)) == Content.PROGRAM
    except (OSError, OverLimit, LookupError):
        return False
