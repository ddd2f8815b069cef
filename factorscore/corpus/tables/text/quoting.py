"""Where rows end, and whether their quotes can be trusted.

Arrow's parser takes any quote at its word, so a stray one would swallow rows in silence.
"""

import re
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from factorscore.corpus.tables.schema import USAGE
from factorscore.corpus.tables.text.header import Header

_REST_OF_CELL = r'(?:[^"]++|"")*+"'
QUOTE_MEND = (
    'Remove the stray quote, or put the whole cell in quotes and double those in it ("a ""b""").'
)


class RowError(Exception):
    """A fault in a line of some text, with the lines counted from 0."""

    def __init__(self, line: int, fault: str) -> None:
        super().__init__(line, fault)
        self.line = line
        self.fault = fault


class WholeRows(NamedTuple):
    text: str  # with no blanks before an opening quote, which Arrow would not see behind them
    length: int  # of the original


class Quoting:
    def __init__(self, header: Header) -> None:
        self._header = header
        border = re.escape(header.separator) + r"\r\n"
        cell_end = rf"[{header.blanks}]*+(?:[{border}]|\Z)"
        plain_cell = rf'(?<![^{border}])"[^"\n]*+(?:""[^"\n]*+)*+"(?={cell_end})'
        inch_mark = rf'(?<=[^{border}{header.blanks}])"'
        self._harmless = re.compile(rf'[^"]*+(?:(?:{plain_cell}|{inch_mark})[^"]*+)*+')
        self._rest_of_cell = re.compile(rf"{_REST_OF_CELL}(?P<ends>(?={cell_end}))?")

    def whole_rows(self, text: str) -> WholeRows:
        """The rows that end in a text which starts with a row."""
        end = text.rfind("\n") + 1
        if '"' not in text or self._is_plain(text[:end]):
            return WholeRows(text[:end], end)
        paddings = []
        position = row_start = 0
        while True:
            previous = position
            position = self._skip_harmless(text, position, end)
            if position == end:
                break
            row_start = max(row_start, text.rfind("\n", previous, position) + 1)
            cell_start = previous + len(text[previous:position].rstrip(self._header.blanks))
            if cell_start and text[cell_start - 1] not in (self._header.separator, "\n"):
                position += 1  # a quote in the middle of a cell is only text
                continue
            cell = self._rest_of_cell.match(text, position + 1, end)
            if cell is None:
                end = row_start
                break
            self._check_cell(text, position, cell)
            paddings.append(range(cell_start, position))
            position = cell.end()
        return WholeRows(_without(text[:end], paddings), end)

    def find_row_start(self, window: str, within: int) -> int | None:
        """Among the first characters of any window on the file, a place where a row surely starts.

        A line starts a row unless it continues a quoted cell, and then the next lone quote would
        end a cell. The window must reach a longest row past `within`, or the file's end.
        """
        start = window.find("\n") + 1
        while 0 < start < within:
            cell = self._rest_of_cell.match(window, start)
            if cell is None or cell["ends"] is None:
                return start
            start = window.find("\n", cell.end()) + 1
        return None

    def _is_plain(self, lines: str) -> bool:
        """Whether quotes only enclose whole cells of one line, as in most files.

        Arrow's regular expressions tell this faster than Python's, and let other threads run.
        """
        border = f"{self._header.separator}\n"
        pattern = rf'\A(?:(?:"(?:[^"\n]|"")*"|[^"{border}]*)[{border}])*\z'
        return pc.match_substring_regex(pa.scalar(lines.encode()), pattern).as_py()

    def _skip_harmless(self, text: str, start: int, end: int) -> int:
        """Pass all quotes but those that may follow blanks, span lines or be wrong."""
        harmless = self._harmless.match(text, start, end)
        return harmless.end() if harmless else start

    def _check_cell(self, text: str, opening: int, cell: re.Match[str]) -> None:
        if cell["ends"] is None:
            fault = "a quote opens a cell, and the next quote does not end it"
        elif "\n" in cell[0] and self._holds_rows(text, opening, cell.end()):
            further_lines = cell[0].count("\n")
            fault = (
                f"a quote opens a cell that takes in {further_lines:,} more "
                f"{'line' if further_lines == 1 else 'lines'}, which may be rows of their own"
            )
        else:
            return
        raise RowError(text.count("\n", 0, opening), f"{fault}. {QUOTE_MEND}")

    def _holds_rows(self, text: str, start: int, stop: int) -> bool:
        """Whether a quoted cell of several lines could as well be rows with two stray quotes."""
        header = self._header
        separator = header.separator
        # Ditto marks: each of the two quotes has a cell to itself.
        content = text[start + 1 : stop - 1].strip(header.blanks)
        if content[0] + content[-1] in (separator * 2, separator + "\n", "\n" + separator):
            return True
        whole_lines = text[text.rfind("\n", 0, start) + 1 : text.index("\n", stop)]
        lines = [line for line in whole_lines.split("\n") if line.strip()]
        full_rows = sum(self._is_full_row(line) for line in lines[1:])
        if full_rows > len(lines) / 2:
            return True  # even if a page number, say, lies among them
        # A row may leave out trailing cells, but none that we need.
        needed = [places[0] for name, places in header.found.items() if name not in USAGE.details]
        fewest_separators = min(line.count(separator) for line in lines)
        return full_rows > 0 and fewest_separators >= max(needed, default=0)

    def _is_full_row(self, line: str) -> bool:
        header = self._header
        cells = line.count(header.separator) + 1
        filled_cells = line.rstrip(header.separator + header.blanks).count(header.separator) + 1
        return filled_cells <= header.named_width <= cells


def _without(text: str, spans: list[range]) -> str:
    pieces = []
    start = 0
    for span in spans:
        pieces.append(text[start : span.start])
        start = span.stop
    pieces.append(text[start:])
    return "".join(pieces)
