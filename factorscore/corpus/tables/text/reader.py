"""Reading a text file, or a range of a large one, as a stream."""

import math
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain

import pyarrow as pa

from factorscore.corpus.tables.cleaning import RawTable, read_with_folders
from factorscore.corpus.tables.schema import ReadOptions, Schema
from factorscore.corpus.tables.text.decoding import can_start_at_any_line, outline, read_text
from factorscore.corpus.tables.text.header import HEADER_WITHIN, Header, find_header
from factorscore.corpus.tables.text.parsing import code_rows, parse_rows
from factorscore.corpus.tables.text.quoting import QUOTE_MEND, Quoting, RowError
from factorscore.errors import InputError
from factorscore.io.files import File
from factorscore.io.locations import reporting

LONGEST_ROW = 2 << 20
RANGE_BYTES = 32 << 20
CUT_WITHIN = 64 << 10  # bytes past a range's offset, in which to look for the start of a row


@dataclass(frozen=True)
class TextRange:
    """The rows of a file from about `offset` to about `offset + length`. All, if that is None.

    Neighbours find the same start of a row near their border. If there is no sure one, the
    earlier range reads on. Each also checks that it ends outside quotes, so a cell is never cut.
    """

    file: File
    offset: int = 0
    length: int | None = None

    def read(self, schema: Schema, options: ReadOptions) -> RawTable:
        file = self.file
        with (
            reporting(f"Cannot read {file} as a text table", "If it is damaged, write it again."),
            closing(read_text(file, options.encoding)) as blocks,
        ):
            head = _read_head(blocks, file)
            header = find_header("".join(head).removeprefix("\ufeff"), schema, options)
            if not header.found and "\0" in "".join(header.cells):
                raise InputError(
                    f"{file} holds null bytes. Give its encoding, as in `encoding='utf-16-le'`."
                )

            def read_columns(places: list[int]) -> pa.Table:
                tables = self._parse(chain(head, blocks), header, places, options.encoding)
                return code_rows(tables, [header.cells[place] for place in places])

            columns = read_with_folders(file, header.cells, read_columns, schema, options)
        return RawTable(columns, str(file), partial=self.length is not None)

    def _parse(
        self, blocks: Iterator[str], header: Header, places: list[int], encoding: str
    ) -> Iterator[pa.Table]:
        """Parse this range. `blocks` is the whole file's text."""
        start = 0
        if self.length is not None:
            start, stop = self._find_borders(Quoting(header), encoding, self.length)
            blocks = read_text(self.file, encoding, start, stop)
        title_lines = header.lines_above if self.offset == 0 else 0
        try:
            yield from _parse_blocks(_skip_lines(blocks, title_lines), header, places)
        except RowError as error:
            earlier_blocks = read_text(self.file, encoding, 0, start)
            line = sum(text.count("\n") for text in earlier_blocks) + title_lines + error.line
            raise InputError(f"{self.file}, line {line + 1}: {error.fault}") from None

    def _find_borders(self, quoting: Quoting, encoding: str, length: int) -> tuple[int, int]:
        file = self.file
        within = min(CUT_WITHIN, length)

        def find_row_start(offset: int) -> int | None:
            window_end = min(offset + within + LONGEST_ROW, file.size)
            window = file.fs.cat_file(file.path, start=offset, end=window_end)
            place = quoting.find_row_start(outline(window, encoding), within)
            return None if place is None else offset + place

        start = find_row_start(self.offset) if self.offset else 0
        if start is None:
            return 0, 0
        for offset in range(self.offset + length, file.size, length):
            stop = find_row_start(offset)
            if stop is not None:
                return start, stop
        return start, file.size


def split_text(file: File, encoding: str) -> list[TextRange]:
    """Ranges of equal length, if the file is large and can be read from the middle."""
    if file.size <= RANGE_BYTES or not (file.can_seek and can_start_at_any_line(encoding)):
        return [TextRange(file)]
    length = math.ceil(file.size / math.ceil(file.size / RANGE_BYTES))
    return [TextRange(file, offset, length) for offset in range(0, file.size, length)]


def _read_head(blocks: Iterator[str], file: File) -> list[str]:
    """Enough blocks to find the header in."""
    head = []
    for block in blocks:
        head.append(block)
        text = "".join(head)
        lines = text.split("\n", 2 * HEADER_WITHIN)
        if len(lines) > 2 * HEADER_WITHIN:
            break
        if len(lines[-1]) > LONGEST_ROW:
            raise InputError(f"{file}, line {len(lines)}: {_too_long(lines[-1])}")
    return head


def _skip_lines(blocks: Iterable[str], count: int) -> Iterator[str]:
    for block in blocks:
        lines = block.split("\n", count)
        count -= len(lines) - 1
        if not count:
            yield lines[-1]


def _parse_blocks(blocks: Iterable[str], header: Header, places: list[int]) -> Iterator[pa.Table]:
    quoting = Quoting(header)
    unfinished = ""  # the start of a row
    lines_before = 0
    try:
        for block in chain(blocks, ["\n"]):  # the last line may have no end
            text = _without_byte_order_marks(unfinished + block)
            if text.find("\n") > LONGEST_ROW:
                raise RowError(0, _too_long(text[:LONGEST_ROW]))
            rows = quoting.whole_rows(text)
            yield parse_rows(rows.text, header, places)
            lines_before += text.count("\n", 0, rows.length)
            unfinished = text[rows.length :]
            if len(unfinished) > LONGEST_ROW:
                raise RowError(0, _too_long(unfinished))
        if unfinished:
            raise RowError(0, f"a quote is never closed. {QUOTE_MEND}")
    except RowError as error:
        raise RowError(lines_before + error.line, error.fault) from None


def _without_byte_order_marks(text: str) -> str:
    """Files that were joined end to end have one before each header."""
    return text.removeprefix("\ufeff").replace("\n\ufeff", "\n")


def _too_long(row: str) -> str:
    limit = f"{LONGEST_ROW >> 20} MB"
    if "\n" in row:
        return f"a quote is not closed within {limit}, the limit for a row. {QUOTE_MEND}"
    return f"the line is over {limit} long, the limit for a row. End each row with a line break."
