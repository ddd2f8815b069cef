"""From the text of whole rows to Arrow columns."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from factorscore.corpus.tables.text.header import Header
from factorscore.corpus.tables.text.quoting import RowError
from factorscore.corpus.tables.values import BLANKS
from factorscore.io.names import TEXT, codes_of, flags

BATCH_ROWS = 1 << 20  # are held as plain text before they are coded


def parse_rows(text: str, header: Header, places: list[int]) -> pa.Table:
    """The cells at some places of each row. A short row ends in empty cells."""
    unnamed = list(range(header.named_width, header.width))
    table = _parse(text, header, header.width, places + unnamed)
    for column in table.columns[len(places) :]:
        if any(cell.strip(BLANKS) for cell in column.unique().to_pylist()):
            return _parse(text, header, header.named_width, places)  # to name the line
    return table.select(range(len(places)))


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
    columns = [pc.dictionary_encode(column.combine_chunks()) for column in table.columns]
    is_header = np.ones(len(table), bool)
    for column, header in zip(columns, table.column_names, strict=True):
        if is_header.any():
            names = pc.utf8_trim(column.dictionary, BLANKS)
            is_header &= flags(pc.equal(names, header.strip(BLANKS)))[codes_of(column)]
    coded = pa.table(columns, names=table.column_names)
    return coded.filter(~is_header) if is_header.any() else coded


def _parse(text: str, header: Header, width: int, places: list[int]) -> pa.Table:
    uneven_rows = []

    def set_aside(row: csv.InvalidRow) -> str:
        uneven_rows.append(row)
        return "skip"

    def read(rows: str) -> pa.Table:
        content = pa.py_buffer(rows.encode() or b"\n")  # Arrow refuses an empty text
        return csv.read_csv(
            content,
            csv.ReadOptions(use_threads=False, block_size=content.size, column_names=names),
            csv.ParseOptions(
                delimiter=header.separator, newlines_in_values=True, invalid_row_handler=set_aside
            ),
            csv.ConvertOptions(check_utf8=False, column_types=types, include_columns=list(types)),
        )

    names = [str(place) for place in range(width)]
    types = {names[place]: TEXT for place in places}
    table = read(text)
    if not uneven_rows:
        return table
    evened = [_even_out(row, header, text) for row in uneven_rows]
    return pa.concat_tables([table, read("".join(evened))])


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
    return filled + separator * (row.expected_columns - cells) + "\n"
