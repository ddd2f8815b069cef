"""Writing small source trees, and reading what is extracted from them."""

import os
import tarfile
import textwrap
from pathlib import Path

import pytest

import factorscore as fs


def program(name, data="", procedure="", *, select="", files="", linkage="", using=""):
    """A free-format program."""
    parts = [f"IDENTIFICATION DIVISION.\nPROGRAM-ID. {name}."]
    if select:
        parts.append(f"ENVIRONMENT DIVISION.\nINPUT-OUTPUT SECTION.\nFILE-CONTROL.\n{select}")
    parts.append("DATA DIVISION.")
    for section, entries in {"FILE": files, "WORKING-STORAGE": data, "LINKAGE": linkage}.items():
        if entries:
            parts.append(f"{section} SECTION.\n{entries}")
    parts.append(f"PROCEDURE DIVISION USING {using}." if using else "PROCEDURE DIVISION.")
    return "\n".join([*parts, procedure, ""])


def fixed(text):
    """Lines whose first character is the indicator, behind an empty sequence area."""
    lines = textwrap.dedent(text).strip("\n").split("\n")
    return "".join(f"      {line.removeprefix('|')}\n" for line in lines)


def write_tree(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def extract(tmp_path, files, **options):
    return fs.extract(write_tree(tmp_path / "source", files), tmp_path / "out", **options)


def rows(found, table, *columns):
    frame = found.table(table)[list(columns)].astype(object)
    return set(frame.where(frame.notna(), None).itertuples(index=False, name=None))


def fields(found):
    return {field for (field,) in rows(found, "usage", "field")}


def accesses(found):
    """The strongest access of each field, under its bare name."""
    strongest = {}
    for access in ("read", "write", "store"):
        for field, its in rows(found, "usage", "field", "access"):
            if its == access:
                strongest[field.rpartition(".")[2]] = access
    return strongest


def classes(found):
    return {frozenset(group) for _, group in found.table("classes").groupby("class")["field"]}


def problems(found):
    return rows(found, "problems", "kind", "file", "line", "subject")


def real_tree(name, scratch):
    """A public tree, from a folder or a .tar.xz in FACTORSCORE_SOURCES."""
    sources = Path(os.environ.get("FACTORSCORE_SOURCES", "no-such-folder"))
    if (sources / name).is_dir():
        return sources / name
    if not (sources / f"{name}.tar.xz").is_file():
        pytest.skip(f"FACTORSCORE_SOURCES names no folder that holds {name}")
    if not (scratch / name).is_dir():
        with tarfile.open(sources / f"{name}.tar.xz") as archive:
            archive.extractall(scratch, filter="data")
    return scratch / name
