"""Cutting declarations into runs of entries, so that a copybook is parsed and laid out once."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import Struct

from factorscore.cobol.caches import remembered
from factorscore.cobol.data.entries import Declaration, Entry, parse_sentence
from factorscore.cobol.digests import digest
from factorscore.cobol.source.text import LITERAL, UNDECODED, Piece, is_number

_SENTENCE = re.compile(rf"(\s*+)((?:[^.\"']++|{LITERAL}|\.(?=[^\s.]))*+)(\.+|\Z)")
_NEW_ENTRY = re.compile(r"\s*(?:\d\d?|FD|SD)\s+[^\s.]")
_SYMBOLIC_COUNT = re.compile(r"\(([^()]*[A-Z][^()]*)\)")
_ENTRIES_A_LINE = 4096


class Placed(Struct, frozen=True, gc=False):
    """An entry and where it is written. `origin` is the same for each copy of a copybook entry."""

    entry: Entry
    file: str
    line: int
    origin: int  # 0 outside copybooks


@dataclass(eq=False)
class Run:
    """Entries from one piece of text, of which only the first may start a record.

    Two runs are equal when they would lay out the same.
    """

    entries: list[Placed] = field(default_factory=list)
    key: int = 0
    symbols: set[str] = field(default_factory=set)  # the constants and types that it needs
    specials: list[Placed] = field(default_factory=list)  # constants, and names that did not decode

    def __hash__(self) -> int:
        return self.key

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Run) and self.key == other.key

    def add(self, placed: Placed) -> None:
        entry = placed.entry
        if is_constant(entry) or UNDECODED in entry.name:
            self.specials.append(placed)
        if is_constant(entry):
            return
        self.entries.append(placed)
        if entry.occurs and not is_number(entry.occurs):
            self.symbols.add(entry.occurs)
        if entry.picture:
            self.symbols.update(_SYMBOLIC_COUNT.findall(entry.picture))
        if entry.like:
            self.symbols.add(entry.like)

    @property
    def starts_record(self) -> bool:
        return bool(self.entries) and self.entries[0].entry.level in (1, 77)


class Parsed(NamedTuple):
    parts: list[Run | Declaration]
    unfinished: Piece | None  # the text after the last period


def is_constant(entry: Entry) -> bool:
    return entry.level == 78 or "CONSTANT" in entry.flags


def read_runs(pieces: list[Piece]) -> Iterator[Run | Declaration]:
    """Runs of entries, and the other declarations. A sentence may go on in the next piece."""
    unfinished = None
    for piece in pieces:
        if unfinished and _NEW_ENTRY.match(piece.text):
            yield from _finish(unfinished)
        elif unfinished:
            piece = piece._replace(text=unfinished.text.replace("\n", " ") + " " + piece.text)
        parts, unfinished = _parse_copybook(piece) if piece.book else _parse(piece)
        yield from parts
    if unfinished:
        yield from _finish(unfinished)


def _finish(piece: Piece) -> list[Run | Declaration]:
    return _parse(piece._replace(text=piece.text + " .")).parts


def _parse(piece: Piece) -> Parsed:
    parts: list[Run | Declaration] = []
    texts: dict[int, list[str]] = {}  # of each run, by its place in `parts`
    unfinished = None
    line = piece.line
    position = 0  # counts the entries of a copybook, by line so that REPLACING cannot shift it
    for gap, sentence, period in _SENTENCE.findall(piece.text):
        line += gap.count("\n")
        if sentence and not period:
            unfinished = piece._replace(line=line, text=sentence)
            break
        for declaration in parse_sentence(sentence):
            if not isinstance(declaration, Entry):
                parts.append(declaration)
                continue
            run = parts[-1] if parts else None
            if not isinstance(run, Run) or declaration.level in (1, 77):
                run = Run()
                texts[len(parts)] = [f"{piece.file}:{line}:{piece.book}" if piece.book else ""]
                parts.append(run)
            position = max(position + 1, line * _ENTRIES_A_LINE)
            origin = piece.book + position if piece.book else 0
            run.add(Placed(declaration, piece.file, line, origin))
            texts[len(parts) - 1] += (declaration.name, sentence)
        line += sentence.count("\n")
    for index, part in enumerate(parts):
        if isinstance(part, Run):
            part.key = digest(*texts[index])
    return Parsed(parts, unfinished)


_parse_copybook = remembered(2048)(_parse)
