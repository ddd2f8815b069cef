"""Reading CSV and TSV files. We look for the line that names our columns; DuckDB works out the dialect from there."""

import re
import shutil
import tempfile
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factorscore.corpus.tables.cleaning import RawTable, read_with_folders
from factorscore.corpus.tables.schema import ReadOptions, Schema
from factorscore.errors import InputError
from factorscore.io.files import File
from factorscore.io.locations import reporting

HEADER_WITHIN = 50  # lines
BATCH_ROWS = 1 << 20

_DIALECT = """header = false, skip = 0, all_varchar = true, null_padding = true, quote = '"', escape = '"', comment = ''"""
_EVEN_ROWS = "Give every row as many cells as the header, and put names that hold the separator in closed double quotes."


@dataclass(frozen=True)
class TextFile:
    file: File

    def read(self, kind: Schema, reading: ReadOptions) -> RawTable:
        with (
            tempfile.TemporaryDirectory() as folder,
            reporting(f"Cannot read {self.file} as a text table", _EVEN_ROWS),
        ):
            self._copy_from_header(copy := Path(folder, "table.csv"), kind, reading)
            table = _cells(copy)
        headers, body = [column[0].as_py() or "" for column in table.columns], table.slice(1)
        self._check_rows_are_even(headers, body)
        body = _without_repeated_headers(body, headers)
        return RawTable(
            read_with_folders(self.file, headers, body.select, kind, reading), str(self.file)
        )

    def _copy_from_header(self, copy: Path, kind: Schema, reading: ReadOptions) -> None:
        """As plain UTF-8, since other encodings would have DuckDB download code."""
        source = self.file.fs.open(
            self.file.path, "rt", compression="infer", encoding=reading.encoding
        )
        with source, copy.open("w", encoding="utf-8") as target:
            try:
                top = list(islice(source, HEADER_WITHIN))
                merits = [
                    (len(kind.match(_words(line), reading)), bool(line.strip())) for line in top
                ]
                target.writelines(top[merits.index(max(merits)) :] if top else [])
                shutil.copyfileobj(source, target, 1 << 20)
            except UnicodeError:
                raise InputError(
                    f"{self.file} is not {reading.encoding} text. Give its encoding, as in --encoding cp1252 "
                    "(or utf-16, shift_jis, cp037)."
                ) from None

    def _check_rows_are_even(self, headers: list[str], body: pa.Table) -> None:
        if any("\0" in header for header in headers):
            raise InputError(
                f"{self.file} holds null bytes. Give its encoding, as in --encoding utf-16-le."
            )
        if len(headers) == 1 and len(_words(headers[0])) > 1:
            raise InputError(
                f"The rows of {self.file} do not split evenly into columns. {_EVEN_ROWS}"
            )
        named = max(
            (i + 1 for i, header in enumerate(headers) if header.strip()), default=len(headers)
        )
        for column in body.columns[named:]:
            if stray := [
                cell for cell in column.drop_null().unique().to_pylist() if cell and cell.strip()
            ]:
                raise InputError(
                    f"{self.file} has a row that runs past its header, to {stray[0][:80]!r}. {_EVEN_ROWS}"
                )


def _words(line: str) -> list[str]:
    return re.split(r"[,;\t|]", line.replace('"', ""))


def _cells(path: Path) -> pa.Table:
    """Every cell as coded text, the header's too."""
    import duckdb

    with duckdb.connect(config={"threads": 1}) as database:
        quoted = str(path).replace("'", "''")
        batches = database.sql(
            f"FROM read_csv('{quoted}', {_DIALECT}, parallel = false, hive_partitioning = false)"
        )
        coded = [
            pa.record_batch(list(map(pc.dictionary_encode, b.columns)), b.schema.names)
            for b in batches.to_arrow_reader(BATCH_ROWS)
        ]
    return pa.Table.from_batches(coded) if coded else pa.table({})


def _without_repeated_headers(body: pa.Table, headers: list[str]) -> pa.Table:
    """Files joined end to end, and paged reports, repeat their header."""
    same = [
        pc.is_in(body.column(i), pa.array([header, "\ufeff" + header]))
        for i, header in enumerate(headers)
        if header
    ]
    repeated = np.logical_and.reduce([column.to_numpy() for column in same])
    return body.filter(~repeated) if same and repeated.any() else body
