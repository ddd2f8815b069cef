"""Looking into a result, and handing it on."""

import os
from pathlib import PurePath
from typing import Any

from factorscore.display.mermaid import context_map
from factorscore.errors import InputError, without_secrets
from factorscore.insight.profiles.finding import find_profile
from factorscore.insight.profiles.profile import Profile
from factorscore.io.locations import Location, open_location, reporting
from factorscore.results.result import Result
from factorscore.store.directory import CHECK_ACCESS
from factorscore.store.folder import Folder
from factorscore.store.loading import open_latest

ENDINGS = (".xlsx", ".mmd", ".mermaid", ".md")


def show(
    result: Result | Location,
    name: str,
    *,
    kind: str | None = None,
    storage_options: dict[str, Any] | None = None,
) -> Profile:
    """All that a result knows of an aggregate, a domain, a program, a paragraph or a field.

    Parameters
    ----------
    result : Result, str or path
        A result, or the folder that holds one. A folder's tables are read a part at a time.
    name : str
        In any letter case. A paragraph may be PROGRAM:PARAGRAPH. A field may be a class, or lack
        its program or its record, and then stands for all its copies.
    kind : "aggregate", "domain", "program", "paragraph" or "field", optional
        By default, everything of that name is shown.
    storage_options : dict, optional
        For the folder's file system, such as credentials.

    Returns
    -------
    Profile
        Print it, or take the DataFrames of its `subjects`.

    Examples
    --------
    >>> import factorscore as fs
    >>> fs.generate("bank", "corpus")
    >>> result = fs.score("corpus", [(4, 10)])
    >>> (loan,) = fs.show(result, "loan", kind="aggregate").subjects
    >>> loan.name, list(loan.tables)
    ('LOAN', ['programs', 'fields', 'uses', 'factors'])
    """
    if not isinstance(result, Result):
        result = open_latest(Folder(result, storage_options)).result
    return find_profile(result, name, kind)


def export(
    result: Result | Location, *files: Location, storage_options: dict[str, Any] | None = None
) -> None:
    """Write a result as an Excel workbook, or its domains as a Mermaid context map.

    Parameters
    ----------
    result : Result, str or path
        A result, or the folder that holds one.
    *files : str or path
        Paths or fsspec URLs, each replaced if it exists. The ending chooses the form: .xlsx for
        the workbook, .mmd or .mermaid for the map, and .md for the map in a Markdown block.
    storage_options : dict, optional
        For the file systems of the folder and the files, such as credentials.

    Returns
    -------
    None

    Examples
    --------
    >>> from pathlib import Path
    >>> import factorscore as fs
    >>> fs.generate("bank", "corpus")
    >>> fs.export(fs.score("corpus", [(4, 10)]), "bank.xlsx", "bank.mmd")
    >>> Path("bank.mmd").read_text().splitlines()[0]
    'flowchart LR'
    """
    if not files:
        raise InputError("Name a file to write, such as aggregates.xlsx or domains.mmd.")
    endings = [_ending(file) for file in files]
    if not isinstance(result, Result):
        folder = Folder(result, storage_options)
        for file in files:
            folder.check_outside(file)
        result = open_latest(folder).result
    for file, ending in zip(files, endings, strict=True):
        fs, path = open_location(file, storage_options)
        with reporting(f"Cannot write {file}", CHECK_ACCESS):
            fs.pipe_file(path, _content(result, ending))


def _ending(file: Location) -> str:
    shown = without_secrets(os.fspath(file))
    ending = PurePath(shown).suffix.lower()
    if ending not in ENDINGS:
        raise InputError(
            f"Cannot tell what to write to {shown!r}. "
            "End it in .xlsx for a workbook, or in .mmd or .md for a Mermaid map."
        )
    return ending


def _content(result: Result, ending: str) -> bytes:
    if ending == ".xlsx":
        from factorscore.display.workbook import workbook

        return workbook(result)
    text = context_map(result)
    return (f"```mermaid\n{text}```\n" if ending == ".md" else text).encode()
