"""From the text of whole rows to Arrow columns."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from factorscore.corpus.tables.text.header import Header
from factorscore.corpus.tables.text.quoting import RowError
from factorscore.corpus.tables.values import BLANKS
from factorscore.io.names import TEXT, codes_of, encode, flags

BATCH_ROWS = 1 << 20  # are held as plain text before they are coded


def parse_rows(text: str, header: Header, places: list[int]) -> pa.Table:
    """The cells at some places of each row. A short row ends in empty cells."""
    width = _usual_width(text, header, places)
    unnamed = list(range(header.named_width, width))
    table, uneven_rows = _parse(text, header.separator, width, places + unnamed)
    for column in table.columns[len(places) :]:
        if any(cell.strip(BLANKS) for cell in column.unique().to_pylist()):
            # Parsed again, the row that runs past the header is uneven, and so gets named.
            table, uneven_rows = _parse(text, header.separator, header.named_width, places)
            break
    table = table.select(range(len(places)))
    if not uneven_rows:
        return table
    evened = "".join(_even_out(row, header, text) for row in uneven_rows)
    rest, _ = _parse(evened, header.separator, header.named_width, places)
    return pa.concat_tables([table, rest])


def code_rows(tables: Iterable[pa.Table], headers: list[str]) -> pa.Table:
    """Parsed rows in coded columns, less the header, which joined files and reports repeat."""
    empty = pa.table([pa.array([], TEXT) for _ in headers], names=headers)
    batches = []
    waiting = [empty]
    rows = 0
    for table in tables:
        waiting.append(table.rename_columns(headers))
        rows += len(table)
        if rows >= BATCH_ROWS:
            batches.append(_code_batch(pa.concat_tables(waiting)))
            waiting, rows = [empty], 0
    batches.append(_code_batch(pa.concat_tables(waiting)))
    return pa.concat_tables(batches)


def _code_batch(table: pa.Table) -> pa.Table:
    columns = [encode(column.combine_chunks()) for column in table.columns]
    is_header = np.ones(len(table), bool)
    for column, header in zip(columns, table.column_names, strict=True):
        if is_header.any():
            names = pc.utf8_trim(column.dictionary, BLANKS)
            is_header &= flags(pc.equal(names, header.strip(BLANKS)))[codes_of(column)]
    coded = pa.table(columns, names=table.column_names)
    return coded.filter(~is_header) if is_header.any() else coded


def _usual_width(text: str, header: Header, places: list[int]) -> int:
    """A guess at the cells in most rows, for speed alone: other rows pass through Python."""
    last_line = text[text.rfind("\n", 0, -1) + 1 :]
    width = last_line.count(header.separator) + 1
    if '"' in last_line or not max(places, default=0) < width <= 2 * header.width:
        return header.width
    return width


def _parse(
    text: str, separator: str, width: int, places: list[int]
) -> tuple[pa.Table, list[csv.InvalidRow]]:
    """The rows of so many cells, and the others."""
    uneven_rows = []

    def set_aside(row: csv.InvalidRow) -> str:
        uneven_rows.append(row)
        return "skip"

    content = pa.py_buffer(text.encode() or b"\n")  # Arrow refuses an empty text
    names = [str(place) for place in range(width)]
    types = {names[place]: TEXT for place in places}
    table = csv.read_csv(
        content,
        csv.ReadOptions(use_threads=False, block_size=content.size, column_names=names),
        csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, invalid_row_handler=set_aside
        ),
        csv.ConvertOptions(check_utf8=False, column_types=types, include_columns=list(types)),
    )
    return table, uneven_rows


def _even_out(row: csv.InvalidRow, header: Header, text: str) -> str:
    """Add empty cells to the end of a row, or take them off."""
    separator = header.separator
    filled = row.text.rstrip(separator + header.blanks)
    cells = row.actual_columns - row.text.count(separator, len(filled))
    if cells > header.named_width:
        start = ("\n" + text).find(f"\n{row.text}\n")
        raise RowError(
            text.count("\n", 0, start),
            f"a row runs past the header, to {filled.rpartition(separator)[2][:80]!r}. Give every "
            "row as many cells as the header, and put names that hold the separator in quotes.",
        )
    return filled + separator * (header.named_width - cells) + "\n"
