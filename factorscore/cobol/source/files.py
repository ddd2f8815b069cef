"""The files of a source tree: listing them, reading them, and telling what each is by content."""

import os
import re
import stat
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from factorscore.cobol.problems import Kind, OverLimit, Problem
from factorscore.cobol.source.formats import CARD_WIDTH, clean
from factorscore.cobol.source.text import UNDECODED

LARGEST_FILE = 64 * 2**20
HEAD = 8192
PROGRAM_SUFFIXES = {".cbl", ".cob", ".cobol", ".pco", ".sqb", ".cblle", ".sqlcblle", ".ccp"}
COPYBOOK_SUFFIXES = {".cpy", ".copy", ".cpb", ".inc", ".dcl", ".cbk"}


class Content(StrEnum):
    PROGRAM = "program"
    COPYBOOK = "copybook"
    JCL = "jcl"
    CSD = "csd"
    BMS = "bms"
    BINARY = "binary"
    OTHER = "other"


class SourceFile(NamedTuple):
    """`name` is the path as the tables show it: relative to the tree, if the file is in it."""

    name: str
    path: str
    size: int
    stamp: str  # changes when the file does


_JCL = re.compile(r"^//[\w#@$.]* +(?:JOB|EXEC|DD|PROC)\b", re.MULTILINE)
_BMS = re.compile(r"^(?:[\w#@$]+)? +DFHM(?:SD|DI) ", re.MULTILINE)
_CSD = re.compile(r"^ *DEF(?:INE)? +(?:FILE|TRANSACTION|PROGRAM|CLUSTER) *\(", re.MULTILINE)
_PROGRAM_ID = re.compile(r"(?:^|DIVISION ?\.) ?(?:PROGRAM|FUNCTION)-ID[\s.]", re.MULTILINE)
_MENTIONS_ID = re.compile(r"-ID(?:(?<=PROGRAM-ID)|(?<=FUNCTION-ID))")
_PROCEDURE = re.compile(r"^[^*\n]{0,20}PROCEDURE +DIVISION", re.MULTILINE | re.IGNORECASE)
_PROGRAM_START = re.compile(
    r"\s*(?:ID\s|IDENTIFICATION|PROGRAM-ID|FUNCTION-ID|CBL\b|PROCESS\b|COPY\s|REPLACE\s|>>|\$|\?)"
)
_COPYBOOK_LINE = re.compile(
    r"^ ?(?:\d\d? \S+(?: ?\.(?:$| \d)"
    r"| (?:PIC|PICTURE|VALUES?|REDEFINES|OCCURS|USAGE|COMP|BINARY)\b)"
    r"|[FS]D \S+|SELECT \S+\s+ASSIGN|EXEC (?:SQL|CICS|DLI)\b|MOVE \S+\s+TO |PERFORM \S+$"
    r"|COPY \S+ ?\.$|END-IF\b|\S+ SECTION ?\.)",
    re.MULTILINE,
)


def list_files(
    root: Path, prefix: str, skip: Iterable[Path] = ()
) -> tuple[list[SourceFile], list[Problem]]:
    """The regular files under a folder, but for hidden ones. Links are followed, once."""
    files: list[SourceFile] = []
    problems: list[Problem] = []
    skipped = set(map(os.path.realpath, skip))
    seen: set[str] = set()
    waiting = [(str(root), prefix)]
    links: list[tuple[str, str]] = []  # last, so that a file is known by its own name
    while waiting or links:
        path, name = (waiting or links).pop()
        try:
            status = Path(path).stat()
            real = os.path.realpath(path)
            if real in skipped:
                continue
            if stat.S_ISDIR(status.st_mode) and real in seen:
                if Path(path).is_symlink():
                    message = "This link leads to a folder that is already read."
                    problems.append(Problem(Kind.LINK_LOOP, name, None, None, message))
            elif stat.S_ISDIR(status.st_mode):
                seen.add(real)
                for child in sorted(Path(path).iterdir(), reverse=True):
                    if not child.name.startswith("."):
                        entry = (str(child), str(PurePosixPath(name, _printable(child.name))))
                        (links if child.is_symlink() else waiting).append(entry)
            elif stat.S_ISREG(status.st_mode):
                stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
                files.append(SourceFile(name or root.name, path, status.st_size, stamp))
            else:
                problems.append(Problem(Kind.OTHER_FILE, name, None, None, "Not a regular file."))
        except OSError as error:
            problems.append(unreadable(name, error))
    return sorted(files), problems


def _printable(name: str) -> str:
    return os.fsencode(name).decode("utf-8", "backslashreplace")


def unreadable(name: str, error: OSError) -> Problem:
    return Problem(Kind.UNREADABLE_FILE, name, None, None, f"{error.strerror}.")


def read_text(file: SourceFile, encoding: str) -> str | None:
    """A file's text with plain line ends, or None if it is binary."""
    with Path(file.path).open(encoding=encoding, errors="replace") as stream:
        try:
            head = stream.read(HEAD)
        except UnicodeError:  # UTF-16 with no byte order mark
            return None
        if head.count("\0") > len(head) // 50 + 1:
            return None
        if file.size > LARGEST_FILE:
            raise OverLimit(f"The file is larger than {LARGEST_FILE >> 20} MiB.")
        text = (head + stream.read()).removeprefix("\ufeff").rstrip("\x1a")
    if "\n" not in text:
        text = text.replace("\x85", "\n")  # the line end of EBCDIC
    if "\n" not in text and len(text) % CARD_WIDTH == 0:  # card images, as a host stores them
        text = "\n".join(text[at : at + CARD_WIDTH] for at in range(0, len(text), CARD_WIDTH))
    return text


def suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def has_cobol_suffix(name: str) -> bool:
    return suffix(name) in PROGRAM_SUFFIXES | COPYBOOK_SUFFIXES


def is_garbled(text: str) -> bool:
    head = text[:HEAD]
    return head.count(UNDECODED) > len(head) // 5 and " " * 4 not in head


def classify(name: str, text: str | None) -> Content:
    """What a file is. Its name counts only where its content leaves doubt."""
    if text is None or is_garbled(text):
        return Content.BINARY
    head = text[:HEAD].upper()
    if head.lstrip().startswith("//*") or ("//" in head and _JCL.search(head)):
        return Content.JCL
    code = clean(head[: HEAD // 4]).text  # enough for most files
    if len(text) > HEAD // 4 and not _PROGRAM_ID.search(code):
        if _MENTIONS_ID.search(text.upper()):
            code = clean(text).text
        elif not _COPYBOOK_LINE.search(code):
            head = text[: 8 * HEAD].upper()
            code = clean(head).text
    if "-ID" in code and _PROGRAM_ID.search(code):
        may_follow_text = has_cobol_suffix(name) or not suffix(name)
        return Content.PROGRAM if may_follow_text or _PROGRAM_START.match(code) else Content.OTHER
    if "DFHM" in head and _BMS.search(head):
        return Content.BMS
    if "DEF" in head and _CSD.search(head):
        return Content.CSD
    is_copybook = suffix(name) in COPYBOOK_SUFFIXES or _COPYBOOK_LINE.search(code)
    return Content.COPYBOOK if is_copybook else Content.OTHER


def has_procedure(text: str) -> bool:
    return bool(_PROCEDURE.search(text))
