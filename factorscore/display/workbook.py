"""A result as an Excel workbook. Text is written as text, so no name can become a formula."""

import io
import math
import tempfile
from collections.abc import Sequence

import numpy as np
import pandas as pd
import xlsxwriter
from xlsxwriter.worksheet import Worksheet

from factorscore.display.sheets import Sheet, facts_of, sheets_of
from factorscore.results.result import Result

MOST_ROWS = 1_048_576  # Excel's limits
LONGEST_TEXT = 32_767  # in UTF-16 units
WIDEST_COLUMN = 60
ROWS_MEASURED = 200


def workbook(result: Result) -> bytes:
    content = io.BytesIO()
    with tempfile.TemporaryDirectory() as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        with xlsxwriter.Workbook(content, options) as book:
            _Writer(book).write(result)
    return content.getvalue()


class _Writer:
    def __init__(self, book: xlsxwriter.Workbook) -> None:
        self._book = book
        self._bold = book.add_format({"bold": True})
        self._decimal = book.add_format({"num_format": "0.000"})
        self._text = book.add_format({"num_format": "@"})  # it stays text when edited, too

    def write(self, result: Result) -> None:
        about = self._book.add_worksheet("About")
        lines = [*facts_of(result), ("", "")]
        for sheet in sheets_of(result):
            lines.append((sheet.title, f"{sheet.about} {self._write_sheet(sheet)}"))
        about.set_column(0, 0, 20)
        about.set_column(1, 1, 120)
        for row, (label, text) in enumerate(lines):
            about.write_string(row, 0, label, self._bold)
            self._write_cell(about, row, 1, text)

    def _write_sheet(self, sheet: Sheet) -> str:
        """Gives a sentence on its rows. The last row is kept for saying that it was cut."""
        page = self._book.add_worksheet(sheet.title)
        room = MOST_ROWS - 2
        total = 0
        header: list[str] = []
        for part in sheet.parts():
            if not header:
                header = list(part.columns)
                self._write_header(page, part)
            fitting = part.head(max(room - total, 0))
            columns = (values.tolist() for _, values in fitting.items())
            for row, values in enumerate(zip(*columns, strict=True), total + 1):
                for column, value in enumerate(values):
                    self._write_cell(page, row, column, value)
            total += len(part)
        page.autofilter(0, 0, min(total, room), len(header) - 1)
        if total <= room:
            return f"Rows: {total:,}."
        cut = (
            f"CUT at Excel's limit: these are the first {room:,} of {total:,} rows. "
            f"The stored table {sheet.table} has them all."
        )
        page.write_string(room + 1, 0, cut, self._bold)
        return cut

    def _write_header(self, page: Worksheet, part: pd.DataFrame) -> None:
        page.freeze_panes(1, 1)
        for column, name in enumerate(part.columns):
            page.set_column(column, column, _width(name, part[name].head(ROWS_MEASURED).tolist()))
            page.write_string(0, column, name, self._bold)

    def _write_cell(self, page: Worksheet, row: int, column: int, value: object) -> None:
        if isinstance(value, str):
            page.write_string(row, column, _fitted(value), self._text)
        elif isinstance(value, bool):
            page.write_boolean(row, column, value)
        elif isinstance(value, int):
            page.write_number(row, column, value)
        elif isinstance(value, float) and math.isfinite(value):
            page.write_number(row, column, value, self._decimal)
        elif isinstance(value, np.generic):
            self._write_cell(page, row, column, value.item())
        elif isinstance(value, list | np.ndarray):
            self._write_cell(page, row, column, ", ".join(value))


def _fitted(text: str) -> str:
    if len(text) <= LONGEST_TEXT // 2:
        return text
    units = text.encode("utf-16-le")
    if len(units) <= 2 * LONGEST_TEXT:
        return text
    ending = f" … (cut from {len(text):,} characters)"
    return units[: 2 * (LONGEST_TEXT - len(ending))].decode("utf-16-le", "ignore") + ending


def _width(header: str, values: Sequence[object]) -> float:
    lengths = [len(str(value)) for value in values if not isinstance(value, float)]
    with_filter_button = len(header) + 2
    return min(1.2 * max([with_filter_button, *lengths]) + 1, WIDEST_COLUMN)
