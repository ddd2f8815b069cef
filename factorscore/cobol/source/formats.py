"""Reference formats: from a file's lines to cleaned text."""

import re
from enum import StrEnum
from typing import NamedTuple
from unicodedata import east_asian_width

from factorscore.cobol.source.comments import without_comments
from factorscore.cobol.source.text import QUOTES, open_quote

RIGHT_MARGIN = 72
CARD_WIDTH = 80
LONGEST_LINE = 10_000
LINES_SAMPLED = 400
_BLANK = " " * 7
_COMMENT = "      *"


class Format(StrEnum):
    FIXED = "FIXED"
    VARIABLE = "VARIABLE"  # fixed, with no right margin
    FREE = "FREE"


class Cleaned(NamedTuple):
    text: str
    formats: tuple[tuple[int, Format], ...]  # each with the line at which it starts
    long_lines: tuple[int, ...]  # left out

    def format_at(self, line: int) -> Format:
        return [form for start, form in self.formats if start <= line][-1]


_FORMAT_DIRECTIVE = re.compile(
    r"(?:[^*\"']{6})?\s*+(?:>>\s*SOURCE(?:\s+FORMAT)?(?:\s+IS)?|(?:\$|>>\s*)SET\s.*SOURCE-?FORMAT)"
    r"[\s\"'(]*(FIXED|FREE|VARIABLE)"
)
_LEVEL_IN_SEQUENCE_AREA = re.compile(r" {0,4}\d\d +[A-Z]")
_DEBUGGING_MODE = re.compile(r"DEBUGGING\s+MODE")


def clean(source: str, inherited: Format | None = None) -> Cleaned:
    """Clean a file. A copybook whose own lines show no format has that of its COPY statement."""
    lines = source.split("\n")
    long_lines = []
    if max(map(len, lines)) > LONGEST_LINE:
        for index, line in enumerate(lines):
            if len(line) > LONGEST_LINE:
                long_lines.append(index + 1)
                lines[index] = ""

    formats = []
    if ">>" in source or "$" in source:
        formats = _take_format_directives(lines)
    first_switch = formats[0][0] if formats else len(lines)
    formats.insert(0, (1, detect(lines[:first_switch], inherited)))

    text = _clean_regions(lines, formats, debugging=False)
    if "DEBUGGING" in text and _DEBUGGING_MODE.search(text):
        text = _clean_regions(lines, formats, debugging=True)
    return Cleaned(text, tuple(formats), tuple(long_lines))


def detect(lines: list[str], inherited: Format | None) -> Format:
    """The format that most of the telling lines are in."""
    fixed = free = overrunning = tagged = 0
    for raw in lines[:LINES_SAMPLED]:
        if raw[:7] == _COMMENT and raw[7:8] != ">":
            fixed += 1
            continue
        if raw[:7] == _BLANK and len(raw) <= RIGHT_MARGIN:
            continue
        line = raw.upper().expandtabs().rstrip()
        sequence, indicator = line[:6], line[6:7]
        if sequence.isdigit() and len(sequence) == 6:
            fixed += 1
        elif line.lstrip().startswith("*>"):
            free += "*" in sequence
            continue
        elif indicator in ("*", "/"):
            fixed += 1
            continue
        elif indicator not in ("", " ", "-", "D", "$") or _LEVEL_IN_SEQUENCE_AREA.match(line):
            free += 1
        if len(line) > RIGHT_MARGIN and "\t" not in raw and "*>" not in line:
            splits_a_word = " " not in line[RIGHT_MARGIN - 1 : RIGHT_MARGIN + 1]
            if splits_a_word and len(line) != CARD_WIDTH:
                overrunning += 1
            elif len(line) <= CARD_WIDTH:
                tagged += 1
    if free > fixed:
        return Format.FREE
    if inherited in (Format.FREE, Format.VARIABLE) and not tagged:
        return Format.VARIABLE if fixed else inherited
    return Format.VARIABLE if overrunning > tagged + 1 else Format.FIXED


def _take_format_directives(lines: list[str]) -> list[tuple[int, Format]]:
    formats = []
    for index, line in enumerate(lines):
        match = _FORMAT_DIRECTIVE.match(line.upper()) if ">>" in line or "$" in line else None
        if match:
            formats.append((index + 1, Format(match[1])))
            lines[index] = ""
    return formats


def _clean_regions(lines: list[str], formats: list[tuple[int, Format]], debugging: bool) -> str:
    stops = [start - 1 for start, _ in formats[1:]] + [len(lines)]
    code: list[str] = []
    for (start, form), stop in zip(formats, stops, strict=True):
        region = lines[start - 1 : stop]
        if form == Format.FREE:
            code += _free_lines(region, debugging)
        else:
            code += _fixed_lines(region, form == Format.FIXED, debugging)
    return without_comments("\n".join(code).upper())


def _free_lines(lines: list[str], debugging: bool) -> list[str]:
    code = []
    for line in lines:
        words = line.split()
        if words and words[0] in (">>D", ">>d"):
            words = words[1:] if debugging else []
        if not words or words[0].startswith("*>") or line.startswith("*"):
            code.append("")
        else:
            code.append(" " + " ".join(words))
    return code


def _fixed_lines(lines: list[str], has_margin: bool, debugging: bool) -> list[str]:
    margin = RIGHT_MARGIN if has_margin else None
    code: list[str] = []
    last = None  # the line that a continuation would add to
    for line in lines:
        # The first two cases are most lines of any program, and are worth a short cut.
        start = line[6:11]
        if start == "     " and line.isascii() and "\t" not in line and line[0] != "-":
            text = " " + " ".join(line[11:margin].split())
        elif start[:1] == "*" and "\t" not in line:
            text = ""
        else:
            indicator, text = _fixed_line(line, has_margin, debugging)
            if indicator == "-" and last is not None:
                code[last] = _continued(code[last], text.lstrip())
                text = ""
        if text and text != " ":
            last = len(code)
        code.append(text)
    return code


def _fixed_line(line: str, has_margin: bool, debugging: bool) -> tuple[str, str]:
    """A line's indicator and its code."""
    if "\t" in line:
        line = _expand_tabs(line, has_margin)
    elif has_margin:
        line = line[:RIGHT_MARGIN] if line.isascii() else _cut_wide(line)
    indicator, body = line[6:7], line[7:]
    if indicator in ("*", "/") or body[:1] == "*":  # a comment may start a column late
        return "*", ""
    if indicator != " " or line[0] == "-":
        if line.lstrip().upper().startswith(("++INCLUDE", "-INC ", ">>", "$")):
            indicator, body = " ", line
        elif indicator in ("D", "d"):
            body = body if debugging else ""
        elif indicator in ("$", ">") or (indicator != "-" and body[:1] != " "):
            body = line[6:]  # a directive, or code that starts a column early
    text = " ".join(body.split())
    return indicator, " " + text if text and body.startswith("    ") else text


def _expand_tabs(line: str, has_margin: bool) -> str:
    """Editors differ on a tab's width, so only what looks like an identification area is cut."""
    line = line.expandtabs().rstrip()
    tail = line[RIGHT_MARGIN:]
    if not has_margin or not tail:
        return line
    is_tag = line[RIGHT_MARGIN - 1] in " ." and len(line) <= CARD_WIDTH
    if is_tag and not tail.endswith(".") and " " not in tail:
        return line[:RIGHT_MARGIN]
    return line


def _cut_wide(line: str) -> str:
    """Cut at the margin, where a Japanese character takes two columns."""
    if len(line.encode("utf-8", "replace")) <= RIGHT_MARGIN:
        return line
    width = 0
    for index, character in enumerate(line):
        width += 2 if character > "\u10ff" and east_asian_width(character) in "WF" else 1
        if width > RIGHT_MARGIN:
            return line[:index]
    return line


def _continued(line: str, more: str) -> str:
    if len(line) > LONGEST_LINE:
        return line if more.startswith(QUOTES) else f"{line} {more}"
    if more.startswith(QUOTES) and (open_quote(line) or line.endswith(more[0])):
        return line + more[1:]
    return line + more
