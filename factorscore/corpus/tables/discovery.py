"""Finding the files that a path, folder, glob or URL stands for."""

import os
import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from typing import Any

from fsspec import AbstractFileSystem

from factorscore.errors import InputError, without_secrets
from factorscore.io.files import TEXT_FILE, File
from factorscore.io.locations import Location, open_location, reporting

_TABLE_FILE = re.compile(
    rf"{TEXT_FILE.pattern}|\.(parquet|pq|xlsx?|ods)$|^(usage|classes)$", re.IGNORECASE
)
# The name of a file or folder that a writer left beside the rows, such as Spark's _temporary.
_SIDE_NAME = re.compile(r"^[._][^=]*$|\.crc$|\$folder\$$")
_WILDCARD = re.compile(r"[*?[]")


def find_files(locations: Sequence[Location], storage_options: dict[str, Any] | None) -> list[File]:
    files: list[File] = []
    named_files = []
    for location in locations:
        fs, path = open_location(location, storage_options)
        with _listing(location):
            found = _files_at(fs, path)
        if not found:
            raise InputError(
                f"No table at {without_secrets(location)}. "
                "Give a parquet or CSV file, a folder or a glob."
            )
        if found[0].path == path and not found[0].is_on_web:
            named_files.append(found[0])
        files += found
    if len(named_files) > 1:
        with _listing(locations[0]):
            _check_expanded_glob(named_files)
    return files


def tables_in_folder(location: Location, storage_options: dict[str, Any] | None) -> dict[str, str]:
    """Where a corpus folder has its `usage` and `classes` tables, or cobble's `matrix`."""
    fs, path = open_location(location, storage_options)
    with _listing(location):
        if not fs.isdir(path):
            return {}
        inside = [posixpath.basename(name.rstrip("/")) for name in fs.ls(path, detail=False)]
    folder = os.fspath(location).rstrip("/")
    found = {"matrix": f"{folder}/matrix.npz"} if "matrix.npz" in inside else {}
    # A spreadsheet counts, and then fails to be read: to pass over it would be to score without it.
    tables = sorted(filter(_TABLE_FILE.search, inside))
    for stem in ("usage", "classes"):
        alike = [name for name in tables if name.lower().startswith(stem)]
        if not any(name.lower().partition(".")[0] == stem for name in alike):
            continue
        if len(alike) > 1:
            raise InputError(
                f"{without_secrets(location)} holds several {stem} tables: {alike[:3]}. "
                "Name those to read."
            )
        found[stem] = f"{folder}/{alike[0]}"
    return found


def side_table_files(
    location: Location, name: str, storage_options: dict[str, Any] | None
) -> list[File]:
    """The files of NAME.parquet in a corpus folder. There are none in any other location."""
    if "usage" not in tables_in_folder(location, storage_options):
        return []
    fs, folder = open_location(location, storage_options)
    path = f"{folder}/{name}.parquet"
    with _listing(location):
        return _files_at(fs, path) if fs.exists(path) else []


def _listing(location: Location) -> AbstractContextManager[None]:
    return reporting(f"Cannot list {location}", "Check the path and your access to it.")


def _files_at(fs: AbstractFileSystem, path: str) -> list[File]:
    if fs.isfile(path):
        return [File(fs, path, fs.size(path) or 0)]  # a web server may not tell the size
    if fs.isdir(path):
        _check_no_table_log(fs, _above_partitions(path) - {path})
        sizes = _parts_in(fs, path)
        root = posixpath.dirname(path)  # so the folder itself may be a Hive partition
    else:
        root = posixpath.dirname(_WILDCARD.split(path)[0])
        sizes = _matches_of(fs, path, root)
    return [File(fs, name, size, root) for name, size in sizes.items()]


def _parts_in(fs: AbstractFileSystem, folder: str) -> dict[str, int]:
    """The path and size of each file of rows, at any depth."""
    listing = fs.find(folder, detail=True)
    sizes: dict[str, int] = {}
    for path in sorted(listing):
        inner = path[len(folder) :].lstrip("/")
        if re.search(r"(^|/)(_delta_log|\.hoodie)/|\.metadata\.json$", inner):
            raise _has_table_log(folder)
        if inner and not inner.endswith("/") and not any(map(_SIDE_NAME.search, inner.split("/"))):
            sizes |= _sizes_of(fs, path, listing[path])
    return sizes


def _matches_of(fs: AbstractFileSystem, pattern: str, root: str) -> dict[str, int]:
    """As `_parts_in`, for a glob whose wildcards all lie below `root`."""
    matches = fs.glob(pattern, detail=True)
    spelt_out = set(pattern.split("/"))
    sizes: dict[str, int] = {}
    for path in sorted(matches):
        matched_names = set(path[len(root) :].split("/")) - spelt_out
        if not any(map(_SIDE_NAME.search, matched_names)):
            sizes |= _sizes_of(fs, path, matches[path])
    _check_no_table_log(fs, _folders_of(sizes, root))
    return sizes


def _sizes_of(fs: AbstractFileSystem, path: str, info: Mapping[str, Any]) -> dict[str, int]:
    if info["type"] == "file" and not info.get("islink"):
        return {path: info["size"] or 0}
    # A link's own size and type say nothing of its target.
    return _parts_in(fs, path) if fs.isdir(path) else {path: fs.size(path)}


def _check_expanded_glob(files: list[File]) -> None:
    """A shell turns a glob into the names of files, which need the same guards."""
    for fs in {file.fs for file in files}:
        paths = [file.path for file in files if file.fs == fs]
        root = posixpath.dirname(posixpath.commonprefix(paths))
        for path in paths:
            if "/_temporary/" in path[len(root) :]:
                raise InputError(
                    f"{path} is output that a job never committed. "
                    "Leave it out, or name the table's folder."
                )
        _check_no_table_log(fs, _folders_of(paths, root))


def _folders_of(paths: Iterable[str], root: str) -> set[str]:
    """The folders that could be the top of a table which holds these files."""
    folders = set()
    for folder in {posixpath.dirname(path) for path in paths}:
        while len(folder) > len(root):
            if "=" not in posixpath.basename(folder):
                folders.add(folder)
            folder = posixpath.dirname(folder)
        folders |= _above_partitions(root)
    return folders


def _above_partitions(folder: str) -> set[str]:
    """This folder, and those above it for as long as it could be just a part of a table."""
    folders = {folder}
    while "=" in posixpath.basename(folder) or posixpath.basename(folder) == "data":
        folder = posixpath.dirname(folder)
        folders.add(folder)
    return folders - {""}


def _check_no_table_log(fs: AbstractFileSystem, folders: set[str]) -> None:
    for folder in sorted(folders):
        with suppress(PermissionError):  # access may end at the path that was given
            if fs.isdir(f"{folder}/_delta_log") or fs.isdir(f"{folder}/.hoodie"):
                raise _has_table_log(folder)
            if fs.isdir(f"{folder}/metadata"):
                paths = fs.ls(f"{folder}/metadata", detail=False)
                if any(path.endswith(".metadata.json") for path in paths):
                    raise _has_table_log(folder)


def _has_table_log(folder: str) -> InputError:
    return InputError(
        f"{folder} is or holds a Delta, Hudi or Iceberg table, whose files also hold deleted "
        "rows. Export it as parquet."
    )
