"""Finding the files that a path, folder, glob or URL stands for."""

import os
import re
from collections.abc import Sequence
from typing import Any

import fsspec

from factorscore.errors import InputError, without_secrets
from factorscore.io.files import TEXT_FILE, File
from factorscore.io.locations import Location, open_location, reporting

_TABLE_FILE = re.compile(
    rf"{TEXT_FILE.pattern}|\.(parquet|pq|xlsx?|ods)$|^(usage|classes)$", re.IGNORECASE
)
_SIDE_FILE = re.compile(r"(^|/)[._][^/=]*(/|$)|\.crc$|\$folder\$$")


def find_files(locations: Sequence[Location], options: dict[str, Any] | None) -> list[File]:
    files = []
    for location in locations:
        fs, path = open_location(location, options)
        with reporting(f"Cannot list {location}", "Check the path and your access to it."):
            found = _files_at(fs, path)
        if not found:
            raise InputError(
                f"No table at {without_secrets(location)}. Give a parquet or CSV file, a folder or a glob."
            )
        files += found
    return files


def _files_at(fs: fsspec.AbstractFileSystem, path: str) -> list[File]:
    if fs.isfile(path):
        return [File(fs, path, fs.size(path))]
    if fs.isdir(path):
        return _parts_in(fs, path)
    matches = fs.glob(path, detail=True)
    shown = {
        name: info
        for name, info in sorted(matches.items())
        if not _SIDE_FILE.search(name.rpartition("/")[2])
    }
    found = [
        [File(fs, name, info["size"])]
        if info["type"] == "file" and not info.get("islink")
        else _files_at(fs, name)
        for name, info in shown.items()
    ]
    return list({file.path: file for files in found for file in files}.values())


def _parts_in(fs: fsspec.AbstractFileSystem, folder: str) -> list[File]:
    listing = {
        name[len(folder) :].lstrip("/"): (name, info)
        for name, info in fs.find(folder, detail=True).items()
    }
    if any(
        name.startswith(("_delta_log/", ".hoodie/")) or name.endswith(".metadata.json")
        for name in listing
    ):
        raise InputError(
            f"{folder} is a Delta, Hudi or Iceberg table, whose files also hold deleted rows. Export it as parquet."
        )
    files = []
    for inner, (name, info) in sorted(listing.items()):
        if inner and not inner.endswith("/") and not _SIDE_FILE.search(inner):
            if info.get("islink"):  # a link's own size and type say nothing of its target
                files += _parts_in(fs, name) if fs.isdir(name) else [File(fs, name, fs.size(name))]
            else:
                files.append(File(fs, name, info["size"]))
    return files


def tables_in_folder(location: Location, options: dict[str, Any] | None) -> dict[str, str]:
    """What a corpus folder holds: its `usage` and `classes` tables, or cobble's `matrix`, by location."""
    fs, path = open_location(location, options)
    with reporting(f"Cannot list {location}", "Check the path and your access to it."):
        inside = (
            [name.rstrip("/").rpartition("/")[2] for name in fs.ls(path, detail=False)]
            if fs.isdir(path)
            else []
        )
    found = {"matrix": ["matrix.npz"]} if "matrix.npz" in inside else {}
    for stem in ("usage", "classes"):
        # A spreadsheet counts, and then fails to be read: to pass over it would be to score without it.
        alike = [
            name for name in inside if name.lower().startswith(stem) and _TABLE_FILE.search(name)
        ]
        if any(name.lower().partition(".")[0] == stem for name in alike):
            found[stem] = sorted(alike)
    for stem, alike in found.items():
        if len(alike) > 1:
            raise InputError(
                f"{without_secrets(location)} holds several {stem} tables: {alike[:3]}. Name those to read."
            )
    return {stem: f"{os.fspath(location).rstrip('/')}/{alike[0]}" for stem, alike in found.items()}


def side_table_files(location: Location, name: str, options: dict[str, Any] | None) -> list[File]:
    """The files of NAME.parquet in a corpus folder. There are none in any other location."""
    if "usage" not in tables_in_folder(location, options):
        return []
    fs, folder = open_location(location, options)
    path = f"{folder}/{name}.parquet"
    with reporting(f"Cannot list {location}", "Check the path and your access to it."):
        return _files_at(fs, path) if fs.exists(path) else []
