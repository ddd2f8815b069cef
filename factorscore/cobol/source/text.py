"""Cleaned program text, and how to find words in it.

Cleaned text is upper case, has no comments, and has a line for each line of its file. Runs of
blanks are one blank. A line starts with a blank unless it starts in Area A.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

UNDECODED = "\ufffd"
LETTERS = r"\w#@$\x80-\U0010ffff"
WORD_CHARACTER = rf"[{LETTERS}-]"
WORD = rf"{WORD_CHARACTER}++"
WORD_START = rf"(?<!{WORD_CHARACTER})"
WORD_END = rf"(?!{WORD_CHARACTER})"
# Atomic, or a pattern that fails would try each literal with and without its closing quote.
LITERAL = r"""(?>"[^"\n]*+(?:""[^"\n]*+)*+"?|'[^'\n]*+(?:''[^'\n]*+)*+'?)"""
QUOTES = ('"', "'")

_CLOSED_LITERALS = re.compile(r""""[^"]*"|'[^']*'|(["'])""")
_WORD_CHARACTER = re.compile(WORD_CHARACTER)


class Piece(NamedTuple):
    """Cleaned text from one file. `book` is a digest of the copybook, or 0 in a program's file."""

    file: str
    line: int
    text: str
    book: int = 0


def open_quote(line: str) -> str:
    """The quote of the literal that is still open at the end of a line, if any."""
    for match in _CLOSED_LITERALS.finditer(line):
        if match[1]:
            return match[1]
    return ""


def find_words(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """The matches that start a word, outside literals.

    Checking after the search is far quicker than a pattern that steps over every literal.
    """
    for match in pattern.finditer(text):
        start = match.start()
        if start and _WORD_CHARACTER.match(text, start - 1):
            continue
        if not open_quote(text[text.rfind("\n", 0, start) + 1 : start]):
            yield match


def unquoted(token: str) -> str:
    return token.strip("\"'").strip()


def is_number(token: str) -> bool:
    """Whether this is a whole number of a size that a program could mean."""
    return token.isascii() and token.isdigit() and len(token) <= 18
