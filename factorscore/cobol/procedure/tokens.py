"""The tokens of a procedure division, and the way back from a token to its line."""

import re
from bisect import bisect_right
from itertools import accumulate, chain
from typing import NamedTuple

from factorscore.cobol.caches import remembered
from factorscore.cobol.source.text import LITERAL, WORD, Piece

# A period inside a token is a decimal point, or SQL's qualifier.
_TOKEN = re.compile(rf"[XNZGBH]{{0,2}}{LITERAL}|\.?{WORD}(?:\.{WORD})*+|\S")

# Most lines of an estate occur many times.
_line_tokens = remembered(65536)(_TOKEN.findall)


class Place(NamedTuple):
    file: str
    line: int


def tokenize(text: str) -> list[str]:
    return _TOKEN.findall(text)


class Code:
    """`tokens` ends with two periods, so that looking ahead needs no check."""

    def __init__(self, pieces: list[Piece]) -> None:
        self._pieces = pieces
        self._lines: list[str] = []
        self._first_lines = []  # of each piece
        for piece in pieces:
            self._first_lines.append(len(self._lines))
            self._lines += piece.text.split("\n")
        by_line = list(map(_line_tokens, self._lines))
        self._first_tokens = list(accumulate(map(len, by_line), initial=0))
        self.tokens: list[str] = [*chain.from_iterable(by_line), ".", "."]

    def _line_of(self, at: int) -> int:
        return min(bisect_right(self._first_tokens, at), len(self._lines)) - 1

    def place(self, at: int) -> Place:
        line = self._line_of(at)
        index = bisect_right(self._first_lines, line) - 1
        piece = self._pieces[index]
        return Place(piece.file, piece.line + line - self._first_lines[index])

    def is_in_area_a(self, at: int) -> bool:
        line = self._line_of(at)
        return self._first_tokens[line] == at and not self._lines[line].startswith(" ")
