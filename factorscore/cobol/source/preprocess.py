"""Expanding a program's file as a compiler's preprocessor does."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from factorscore.cobol.caches import remembered
from factorscore.cobol.digests import digest
from factorscore.cobol.problems import Kind, OverLimit, Problem
from factorscore.cobol.source import bms
from factorscore.cobol.source.directives import Conditions
from factorscore.cobol.source.files import Content, SourceFile
from factorscore.cobol.source.formats import LONGEST_LINE, Cleaned, Format, clean
from factorscore.cobol.source.library import Found, Library, member_key
from factorscore.cobol.source.replacing import MOST_TEXT, Rules, nested, parse_rules, replace
from factorscore.cobol.source.statements import Copy, Directive, Part, Replace, split
from factorscore.cobol.source.text import Piece

DEEPEST_COPY = 50
MOST_COPIES = 50_000
PRECOMPILER_MEMBERS = {"SQLCA", "SQLDA", "ORACA"}

_replace_in_copybook = remembered(2048)(replace)


class _Scanned(NamedTuple):
    name: str
    cleaned: Cleaned
    parts: list[Part]


@dataclass
class Expansion:
    pieces: list[Piece] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    members: set[str] = field(default_factory=set)  # every key that was looked up, found or not
    copied: set[str] = field(default_factory=set)
    constants: dict[str, str] = field(default_factory=dict)


def expand(name: str, text: str, library: Library, defined: Mapping[str, str]) -> Expansion:
    """The text of a file with its copybooks in place and its replacements made."""
    cleaned = clean(text)
    expander = _Expander(library, defined)
    expander.include(_Scanned(name, cleaned, split(name, cleaned.text, book=0)), replacing=())
    expander.result.constants = expander.conditions.values
    return expander.result


@remembered(2048)
def _scan_copybook(library: Library, file: SourceFile, is_map: bool, form: Format) -> _Scanned:
    text = library.text(file)
    cleaned = clean(bms.symbolic_map(text), Format.FREE) if is_map else clean(text, form)
    book = digest(member_key(file.name), cleaned.text)  # so that copies of a copybook are one
    return _Scanned(file.name, cleaned, split(file.name, cleaned.text, book))


class _Expander:
    def __init__(self, library: Library, defined: Mapping[str, str]) -> None:
        self.result = Expansion()
        self.conditions = Conditions(defined)
        self._library = library
        self._inside: list[str] = []
        self._replace: list[Rules] = []  # the REPLACE statements in force, oldest first
        self._copies = self._size = 0

    def include(self, file: _Scanned, replacing: Rules) -> None:
        self._inside.append(file.name)
        for line in file.cleaned.long_lines:
            message = f"The line is longer than {LONGEST_LINE:,} characters, and was left out."
            self._report(Kind.OVER_LIMIT, line, None, message)
        for part in file.parts:
            if isinstance(part, Directive):
                self._follow(part)
            elif not self.conditions.reading:
                continue
            elif isinstance(part, Piece):
                self._add(part, replacing)
            elif isinstance(part, Copy):
                self._copy(part, file.cleaned.format_at(part.line), replacing)
            else:
                self._set_replace(part)
        self._inside.pop()

    def _report(self, kind: Kind, line: int, subject: str | None, message: str) -> None:
        self.result.problems.append(Problem(kind, self._inside[-1], line, subject, message))

    def _follow(self, directive: Directive) -> None:
        if not self.conditions.follow(directive.text):
            message = "The condition has no known value, so every branch was read. See `define`."
            self._report(Kind.UNDECIDED_DIRECTIVE, directive.line, directive.text, message)

    def _add(self, piece: Piece, replacing: Rules) -> None:
        text = _replace_in_copybook(piece.text, replacing) if replacing else piece.text
        if self._replace:
            text = replace(text, sum(reversed(self._replace), ()))
        self._size += len(text)
        if self._size > MOST_TEXT:
            raise OverLimit(f"With its copybooks, the file is over {MOST_TEXT >> 20} MiB.")
        self.result.pieces.append(piece if text is piece.text else piece._replace(text=text))

    def _rules(self, statement: Copy | Replace) -> Rules:
        rules = parse_rules(statement.rules)
        if rules is None:
            message = "These replacements are not of the form A BY B, and were not made."
            self._report(Kind.SYNTAX, statement.line, None, message)
        return rules or ()

    def _set_replace(self, statement: Replace) -> None:
        if statement.mode == "LAST":
            del self._replace[-1:]
        elif statement.mode != "ALSO":
            self._replace.clear()
        if statement.mode in ("", "ALSO"):
            self._replace.append(self._rules(statement))

    def _copy(self, copy: Copy, form: Format, replacing: Rules) -> None:
        found = self._find(copy)
        if found is None:
            return
        self._copies += 1
        if self._copies > MOST_COPIES or len(self._inside) > DEEPEST_COPY:
            limits = f"{MOST_COPIES:,} copybooks, or nests them over {DEEPEST_COPY} deep"
            raise OverLimit(f"The file copies more than {limits}.")
        self.result.copied.add(found.file.name)
        book = _scan_copybook(self._library, found.file, found.content == Content.BMS, form)
        self.include(book, nested(self._rules(copy), replacing))

    def _find(self, copy: Copy) -> Found | None:
        self.result.members.add(member_key(copy.name))
        folder = self._inside[-1].rpartition("/")[0]
        found = self._library.find(copy.name, copy.library, folder)
        if found and found.content == Content.PROGRAM and found.file.name == self._inside[0]:
            found = None  # a program that shares its name with a copybook that is absent
        if found is None:
            if copy.name not in PRECOMPILER_MEMBERS:
                message = f"No file holds the copybook {copy.name}. Add its folder to `copybooks`."
                self._report(Kind.MISSING_COPYBOOK, copy.line, copy.name, message)
            return None
        if found.file.name in self._inside:
            chain = " > ".join([*self._inside, found.file.name])
            message = f"{copy.name} copies itself ({chain}), and was copied once."
            self._report(Kind.RECURSIVE_COPYBOOK, copy.line, copy.name, message)
            return None
        if found.rival:
            message = f"{found.file.name} was copied, but {found.rival} has that name too."
            self._report(Kind.AMBIGUOUS_COPYBOOK, copy.line, copy.name, message)
        return found
