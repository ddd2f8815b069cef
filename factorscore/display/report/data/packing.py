"""The tables as text that is safe in a page. scripts/tables.js unpacks it."""

import base64
import json
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from factorscore.display.report.data.columns import STRINGS_AT_ONCE, Table, Tables
from factorscore.display.text import printable

EFFORT = 4  # of zlib's 9: more takes twice the time, for a tenth off the size


class Packed(NamedTuple):
    schema: dict[str, Any]
    blobs: dict[str, str]  # by table


def pack(tables: Tables) -> Packed:
    """Each table is compressed apart, so that the page unpacks only those that a view needs."""
    schema, blobs = {}, {}
    for name, table in tables.items():
        schema[name], content = _table(table)
        blobs[name] = base64.b64encode(content).decode()
    return Packed(schema, blobs)


def _table(table: Table) -> tuple[dict[str, Any], bytes]:
    """The columns' bytes end to end, then all their words as JSON, compressed."""
    columns, pieces, rows, compressor = [], [], 0, zlib.compressobj(EFFORT)
    for name, column in table.items():
        planes = _byte_planes(column.values)
        columns.append({"name": name, "bytes": len(planes), "table": column.table})
        pieces.append(compressor.compress(planes.tobytes()))
        rows = len(column.values)
    pieces += (compressor.compress(text.encode()) for text in _words_as_json(table))
    return {"rows": rows, "columns": columns}, b"".join([*pieces, compressor.flush()])


def _words_as_json(table: Table) -> Iterator[str]:
    worded = [(name, column.words) for name, column in table.items() if column.words is not None]
    yield "{"
    for place, (name, words) in enumerate(worded):
        yield f'{"," if place else ""}"{name}":['
        for first in range(0, len(words), STRINGS_AT_ONCE):
            yield ("," if first else "") + _items(words[first : first + STRINGS_AT_ONCE])
        yield "]"
    yield "}"


def _items(words: list[str] | pa.Array) -> str:
    texts = words if isinstance(words, list) else words.to_numpy(zero_copy_only=False).tolist()
    if not all(map(str.isprintable, texts)):
        texts = [printable(text) for text in texts]
    return json.dumps(texts, ensure_ascii=False, separators=(",", ":"))[1:-1]


def _byte_planes(values: np.ndarray) -> np.ndarray:
    """The steps from each value to the next: all their low bytes, then the next bytes, and so on.

    Most steps are small, so this compresses to a few bits a row. The sign is the lowest bit.
    """
    steps = values.astype("<i4")
    np.subtract(values[1:], values[:-1], out=steps[1:], dtype=np.int32, casting="unsafe")
    is_negative = steps < 0
    steps <<= 1
    unsigned = np.invert(steps, out=steps, where=is_negative).view("<u4")
    width = (int(unsigned.max(initial=0)).bit_length() + 7) // 8
    return unsigned.view(np.uint8).reshape(-1, 4).T[:width]
