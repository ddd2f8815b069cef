"""Cutting expanded text into programs, and each into its declarations and its procedure."""

import re
from dataclasses import dataclass, field

from factorscore.cobol.caches import remembered
from factorscore.cobol.source.text import LITERAL, WORD, Piece, find_words, unquoted

_HEADER = re.compile(
    rf"PROGRAM-ID(?![\w-])|FUNCTION-ID(?![\w-])|PROCEDURE[\s,;]+DIVISION\b"
    rf"|END\s+(?:PROGRAM|FUNCTION)\s+(?:{LITERAL}|{WORD})"
)
_NAME = re.compile(rf"[\s.]*({LITERAL}|{WORD})(?:\s+AS\s+({LITERAL}))?")


@dataclass(eq=False)
class ProgramText:
    name: str
    alias: str | None  # the name after AS
    file: str
    line: int
    parent: "ProgramText | None"
    declarations: list[Piece] = field(default_factory=list)
    procedure: list[Piece] = field(default_factory=list)


def split_programs(pieces: list[Piece], fallback: str) -> list[ProgramText]:
    """The programs in order. One that starts before another has ended is nested in it."""
    programs: list[ProgramText] = []
    current: ProgramText | None = None
    division: list[Piece] = []
    for whole in pieces:
        for header, piece in _split_copybook(whole) if whole.book else _split(whole):
            if header.endswith("-ID"):
                current = _start(piece, current, fallback)
                programs.append(current)
                division = current.declarations
            elif header.startswith("END"):
                current = current.parent if current else None
                division = []
            elif header and current:
                division = current.procedure
            division.append(piece)
    return programs


def _start(piece: Piece, parent: ProgramText | None, fallback: str) -> ProgramText:
    match = _NAME.match(piece.text)
    name = unquoted(match[1]) if match else ""
    if name in ("", "DATA", "ENVIRONMENT"):
        name = fallback
    alias = unquoted(match[2]) if match and match[2] else None
    return ProgramText(name, alias, piece.file, piece.line, parent)


def _split(piece: Piece) -> list[tuple[str, Piece]]:
    """Each header with the text that follows it. The first header is empty."""
    parts = []
    header = ""
    start = 0
    line = piece.line
    for match in find_words(_HEADER, piece.text):
        parts.append((header, piece._replace(line=line, text=piece.text[start : match.start()])))
        line += piece.text.count("\n", start, match.end())
        header, start = match[0].split()[0], match.end()
    parts.append((header, piece._replace(line=line, text=piece.text[start:]) if start else piece))
    return parts


_split_copybook = remembered(2048)(_split)
