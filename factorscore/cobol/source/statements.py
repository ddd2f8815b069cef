"""Cutting cleaned text at the statements that direct the compiler."""

import re
from typing import NamedTuple

from factorscore.cobol.source.text import LITERAL, WORD_END, Piece, find_words, unquoted

_START = re.compile(r"COPY\s|REPLACE\s|EXEC\s+SQL\s+INCLUDE\s|\+\+INCLUDE |-INC |>>|\$[SIE]")
_NAME = rf"(?:{LITERAL}|(?:[^\s.,;]|\.(?=[^\s.]))++)"
_TO_PERIOD = rf"(?:==(?:{LITERAL}|[^\"'])*?==(?!=)|{LITERAL}|\.(?=[^\s.])|[^.\"'])*+"
_COPY = re.compile(
    rf"COPY\s+(?P<name>{_NAME})(?:\s+(?:OF|IN)\s+(?P<library>{_NAME}))?"
    rf"(?:\s+SUPPRESS(?:\s+PRINTING)?)?"
    rf"(?:[\s,;]+REPLACING{WORD_END}(?P<rules>{_TO_PERIOD}))?(?:\s*\.)?"
)
_INCLUDE = re.compile(rf"EXEC\s+SQL\s+INCLUDE\s+(?P<name>{_NAME})\s+END-EXEC(?:\s*\.)?")
_LIBRARIAN = re.compile(rf"(?:\+\+INCLUDE|-INC) (?P<name>{_NAME}).*")
_REPLACE = re.compile(
    r"REPLACE\s+(?:(?P<mode>ALSO|LAST\s+OFF|OFF)\b|(?===|LEADING\s|TRAILING\s))"
    rf"(?P<rules>{_TO_PERIOD})\.?"
)
_DIRECTIVE = re.compile(r"(?:>>|\$(?:SET|IF|ELSE|END)\b).*")
_EXEC = re.compile(r"EXEC\s+(?:CICS|DLI|SQL)\s")


class Copy(NamedTuple):
    line: int
    name: str
    library: str = ""
    rules: str = ""


class Replace(NamedTuple):
    line: int
    mode: str  # "", "ALSO", "OFF" or "LAST"
    rules: str


class Directive(NamedTuple):
    line: int
    text: str


Part = Piece | Copy | Replace | Directive


def split(file: str, text: str, book: int) -> list[Part]:
    """A file's text and its directing statements, in order."""
    parts: list[Part] = []
    done = 0
    line = 1
    for start in find_words(_START, text):
        position = start.start()
        match = _match(text, position) if position >= done else None
        if match is None:
            continue
        before = text[done:position]
        if before.strip():
            parts.append(Piece(file, line, before, book))
        line += before.count("\n")
        parts.append(_statement(match, line))
        line += match[0].count("\n")
        done = match.end()
    if text[done:].strip():
        parts.append(Piece(file, line, text[done:], book))
    return parts


def _match(text: str, position: int) -> re.Match[str] | None:
    starts_line = not text[max(position - 2, 0) : position].rpartition("\n")[2].strip()
    if starts_line:
        match = _DIRECTIVE.match(text, position) or _LIBRARIAN.match(text, position)
        if match:
            return match
    match = _COPY.match(text, position)
    if match:
        return None if _in_exec(text, position) else match
    return _INCLUDE.match(text, position) or _REPLACE.match(text, position)


def _in_exec(text: str, position: int) -> bool:
    """COPY is also an option of some CICS commands."""
    start = text.rfind("EXEC", max(position - 200, 0), position)
    return start >= 0 and text[start - 1] != "-" and bool(_EXEC.match(text, start))


def _statement(match: re.Match[str], line: int) -> Part:
    if match.re is _DIRECTIVE:
        return Directive(line, match[0])
    if match.re is _REPLACE:
        mode = (match["mode"] or "").split()
        return Replace(line, mode[0] if mode else "", match["rules"])
    if match.re is _COPY:
        library = unquoted(match["library"] or "")
        return Copy(line, unquoted(match["name"]), library, match["rules"] or "")
    return Copy(line, unquoted(match["name"]))
