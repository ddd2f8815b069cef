"""Finding the line that names our columns, and with it the separator."""

import csv
from contextlib import suppress
from dataclasses import dataclass

from factorscore.corpus.tables.schema import ReadOptions, Schema

HEADER_WITHIN = 50  # lines
SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class Header:
    cells: list[str]
    separator: str
    lines_above: int  # a title, say
    found: dict[str, list[int]]  # see `Schema.match`

    @property
    def width(self) -> int:
        return len(self.cells)

    @property
    def named_width(self) -> int:
        """Without the unnamed columns that trailing separators make."""
        width = self.width
        while width and not self.cells[width - 1].strip():
            width -= 1
        return width

    @property
    def blanks(self) -> str:
        """What may pad a cell."""
        return " \t\0".replace(self.separator, "")


def find_header(head: str, schema: Schema, options: ReadOptions) -> Header:
    """The first of the top lines that names most of our columns."""
    # A header's own cells may run over several lines.
    lines = [line + "\n" for line in head.split("\n", 2 * HEADER_WITHIN)[: 2 * HEADER_WITHIN]]
    best = Header([], ",", 0, {})
    for number in range(min(len(lines), HEADER_WITHIN)):
        splits = []
        for separator in SEPARATORS:
            with suppress(csv.Error):  # a cell of over 128 KB is in no header
                cells = next(csv.reader(lines[number:], delimiter=separator, skipinitialspace=True))
                splits.append(Header(cells, separator, number, schema.match(cells, options)))
        header = max(splits, key=lambda split: (len(split.found), split.width), default=best)
        if len(header.found) > len(best.found) or not best.named_width:
            best = header
    return best
