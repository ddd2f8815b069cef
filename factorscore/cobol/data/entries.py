"""Parsing one sentence of the environment or data division."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import Struct

from factorscore.cobol.caches import remembered
from factorscore.cobol.data.pictures import USAGES
from factorscore.cobol.reserved import BUILT_IN, RESERVED
from factorscore.cobol.source.text import LITERAL, QUOTES, WORD, is_number

Name = tuple[str, ...]  # a data name, then its qualifiers

_TOKEN = re.compile(
    rf"(?<=PIC\s)\s*+(?:IS\s+)?\S+|(?<=PICTURE\s)\s*+(?:IS\s+)?\S+|EXEC\s(?s:.*?)(?:END-EXEC|\Z)"
    rf"|[XNGZBH]{{0,2}}{LITERAL}|\+?{WORD}(?:[.,]\d+)?|[^\s,;]"
)
_WORD = re.compile(WORD)
_NOISE = {"IS", "ARE", "ON", "BY", "TO", "AS", "KEY", "ALL"}
_FLAGS = {"GLOBAL", "EXTERNAL", "SEPARATE", "SYNC", "SYNCHRONIZED", "TYPEDEF", "CONSTANT", "ANY"}
_CLAUSES = {"PIC", "PICTURE", "REDEFINES", "OCCURS", "VALUE", "VALUES", "USAGE", "FILLER"}
_SCREEN_CLAUSES = {"LINE", "COL", "COLUMN", "BLANK", "FROM", "USING", "TO", "ERASE", "TYPE"}
_NOT_NAMES = _CLAUSES | _SCREEN_CLAUSES | {"DISPLAY", "BINARY", "SIGN", "COMP", "COMP-3"}
_LEVELS = {*range(1, 50), 66, 77, 78, 88}
_STARTERS = {"FD", "SD", "RD", "CD", "SELECT"}


class Entry(Struct, gc=False):
    """A data description entry. Programs share these, so none is changed once parsed."""

    level: int
    name: str = "FILLER"
    picture: str | None = None
    usage: str | None = None
    occurs: str | None = None  # the most times: a number or a constant's name
    value: str | None = None  # the first token of the VALUE clause
    redefines: str | None = None
    renames: tuple[Name, ...] = ()
    like: str | None = None  # the item or type whose description it takes
    indexes: tuple[str, ...] = ()
    flags: frozenset[str] = frozenset()
    shows: tuple[Name, ...] = ()  # in a screen or report
    accepts: tuple[Name, ...] = ()


@dataclass
class Select:
    name: str
    assign: str = ""
    keys: list[Name] = field(default_factory=list)
    status: list[Name] = field(default_factory=list)


class FileHeader(NamedTuple):
    kind: str  # FD, SD, RD or CD
    name: str
    words: frozenset[str]


class Section(NamedTuple):
    name: str


class Embedded(NamedTuple):
    text: str


class Words(NamedTuple):
    """Any other sentence. SPECIAL-NAMES and REPOSITORY define names in these."""

    words: frozenset[str]


Declaration = Entry | Select | FileHeader | Section | Embedded | Words


def is_name(token: str) -> bool:
    return (
        token not in RESERVED and bool(_WORD.fullmatch(token)) and not token.lstrip("-").isdigit()
    )


@remembered(32768)
def parse_sentence(sentence: str) -> list[Declaration]:
    """Most often one declaration, but more where periods are missing."""
    reader = _Reader(_TOKEN.findall(sentence))
    declarations = []
    while reader.peek():
        declarations.append(reader.declaration())
    return declarations


class _Reader:
    def __init__(self, tokens: list[str]) -> None:
        self._tokens = tokens
        self._at = 0

    def peek(self, ahead: int = 0) -> str:
        try:
            return self._tokens[self._at + ahead]
        except IndexError:
            return ""

    def take(self) -> str:
        token = self.peek()
        self._at += 1
        return token

    def skip(self, words: set[str]) -> None:
        while self.peek() in words:
            self._at += 1

    def operand(self) -> str:
        self.skip(_NOISE)
        return self.take()

    def name(self) -> Name:
        name = [self.operand()]
        while self.peek() in ("OF", "IN"):
            self._at += 1
            name.append(self.take())
        return tuple(name)

    def at_end(self) -> bool:
        """Whether the sentence is over, or another starts with no period before it."""
        token = self.peek()
        if not token or token in _STARTERS or self.peek(1) == "SECTION":
            return True
        if len(token) <= 2 and is_number(token) and int(token) in _LEVELS:
            name = self.peek(1)
            if name in BUILT_IN:  # as in FOREGROUND-COLOR 2 HIGHLIGHT
                return self.peek(2) in ("PIC", "PICTURE")
            return name == "FILLER" or is_name(name)
        return token.endswith("END-EXEC")

    def rest(self) -> frozenset[str]:
        words = set()
        while not self.at_end():
            words.add(self.take())
        return frozenset(words)

    def declaration(self) -> Declaration:
        first = self.take()
        if is_number(first) and int(first) in _LEVELS:
            return self.entry(int(first))
        if first == "SELECT":
            return self.select()
        if first in _STARTERS:
            return FileHeader(first, self.take(), self.rest())
        if self.peek() == "SECTION":
            self.take()
            return Section(first)
        if first.endswith("END-EXEC"):
            return Embedded(first)
        return Words(self.rest() | {first})

    def select(self) -> Select:
        self.skip({"NOT", "OPTIONAL"})
        select = Select(self.take())
        while not self.at_end():
            word = self.take()
            if word == "ASSIGN":
                self.skip({"TO", "USING", "EXTERNAL", "DYNAMIC", "VARYING"})
                select.assign = self.take()
                device_is_first = select.assign in RESERVED
                if device_is_first and (is_name(self.peek()) or self.peek().startswith(QUOTES)):
                    select.assign = self.take()
            elif word == "STATUS":
                select.status.append(self.name())
            elif word == "KEY":
                select.keys.append(self.name())
        return select

    def entry(self, level: int) -> Entry:
        entry = Entry(level)
        if self.peek() not in _NOT_NAMES and _WORD.fullmatch(self.peek()):
            entry.name = self.take()
        while not self.at_end():
            self.clause(self.take(), entry)
        return entry

    def clause(self, word: str, entry: Entry) -> None:
        if word in ("PIC", "PICTURE"):
            entry.picture = "".join(self.take().split()[-1:]).rstrip(",;")
        elif word in ("VALUE", "VALUES"):
            entry.value = self.operand()
        elif word in USAGES:
            entry.usage = USAGES[word]
        elif word == "OCCURS":
            entry.occurs = self.take()
            if self.peek() == "TO":
                entry.occurs = self.operand()
        elif word == "REDEFINES":
            entry.redefines = self.take()
        elif word in _FLAGS:
            entry.flags |= {word}
            if word == "CONSTANT":
                self.skip({"IS", "GLOBAL"})
                entry.value = self.operand()
        elif word == "INDEXED":
            self.skip(_NOISE)
            while is_name(self.peek()) and not self.at_end():
                entry.indexes += (self.take(),)
        elif word == "RENAMES" or (word in ("THRU", "THROUGH") and entry.renames):
            entry.renames += (self.name(),)
        elif word in ("TYPE", "SAME", "LIKE", "USAGE"):
            self.skip(_NOISE)
            if is_name(self.peek()) and self.peek() not in USAGES:
                entry.like = self.take()
        elif word in ("FROM", "SOURCE", "SUM", "USING", "TO"):
            self.screen_operand(word, entry)
        elif word in ("LINE", "COL", "COLUMN", "THRU", "THROUGH") and is_number(self.peek()):
            self.take()

    def screen_operand(self, word: str, entry: Entry) -> None:
        name = self.name()
        if word != "TO":
            entry.shows += (name,)
        if word in ("USING", "TO"):
            entry.accepts += (name,)
