"""Reading CSV and TSV files. DuckDB works out the dialect; we only look for the row that names our columns."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factorscore.corpus import names
from factorscore.corpus.tables.cleaning import Raw
from factorscore.corpus.tables.files import File, reporting
from factorscore.corpus.tables.schema import Kind, Reading
from factorscore.errors import InputError

HEADER_WITHIN = 50  # rows

_READ = """
    FROM read_csv(?, header = false, skip = 0, all_varchar = true, null_padding = true, quote = '"', escape = '"',
                  comment = '', hive_partitioning = false, parallel = false)
"""


@dataclass(frozen=True)
class TextFile:
    file: File

    def read(self, kind: Kind, reading: Reading) -> Raw:
        table = self._cells(reading.encoding)
        top = [list(row.values()) for row in table.slice(0, HEADER_WITHIN).to_pylist()] or [[]]
        at = max(range(len(top)), key=lambda row: (len(kind.match(top[row], reading)), any(top[row])))
        headers, body = top[at], table.slice(at + 1)
        self._refuse_cells_past_headers(headers, body)
        from_folders = {} if "program" in kind.match(headers, reading) else self.file.partition_values()
        places = kind.locate([*(header or "" for header in headers), *from_folders], reading, str(self.file))
        body = _without_repeated_headers(body, {i: headers[i] for i in places.values() if i < len(headers)})
        constants = [names.coded(np.zeros(len(body)), names.texts([value])) for value in from_folders.values()]
        return Raw({name: [*body.columns, *constants][i] for name, i in places.items()}, str(self.file))

    def _cells(self, encoding: str) -> pa.Table:
        """Every cell as text. DuckDB reads a plain UTF-8 copy, since other encodings would have it download code."""
        import duckdb

        mend = "Check that it is whole, and that its separators and quotes are consistent."
        with tempfile.TemporaryDirectory() as folder, reporting(f"Cannot read {self.file} as a text table", mend):
            copy = Path(folder, "table.csv")
            try:
                with self.file.fs.open(self.file.path, "rt", compression="infer", encoding=encoding) as source:
                    with copy.open("w", encoding="utf-8") as target:
                        shutil.copyfileobj(source, target, 1 << 20)
            except UnicodeError:
                raise InputError(
                    f"{self.file} is not {encoding} text. Give its encoding, as in --encoding cp1252 "
                    "(or utf-16, shift_jis, cp037)."
                ) from None
            with duckdb.connect(config={"threads": 1}) as database:
                batches = database.execute(_READ, [str(copy)]).to_arrow_reader(1 << 20)
                coded = [pa.record_batch(list(map(pc.dictionary_encode, b.columns)), b.schema.names) for b in batches]
                return pa.Table.from_batches(coded) if coded else pa.table({})

    def _refuse_cells_past_headers(self, headers: list[str | None], body: pa.Table) -> None:
        named = max((i + 1 for i, header in enumerate(headers) if header and header.strip()), default=len(headers))
        for column in body.columns[named:]:
            if len(stray := [cell for cell in column.drop_null().unique().to_pylist() if cell.strip()]):
                raise InputError(
                    f"{self.file} has a row with more cells than its header, ending in {stray[0][:80]!r}. "
                    "Put names that hold the separator in double quotes."
                )


def _without_repeated_headers(body: pa.Table, headers: dict[int, str]) -> pa.Table:
    """Files joined end to end, and paged reports, repeat their header."""
    same = [pc.is_in(body.column(i), pa.array([header, "\ufeff" + header])) for i, header in headers.items()]
    repeated = np.logical_and.reduce([column.to_numpy() for column in same])
    return body.filter(~repeated) if repeated.any() else body
