"""The tables as text that is safe in a page. scripts/tables.js unpacks it."""

import base64
import json
import zlib
from typing import Any, NamedTuple

import numpy as np

from factorscore.display.report.data.columns import Table, Tables

EFFORT = 4  # of zlib's 9: more takes twice the time, for a tenth off the size


class Packed(NamedTuple):
    schema: dict[str, Any]
    blobs: dict[str, str]  # by table


def pack(tables: Tables) -> Packed:
    """Each table is compressed apart, so that the page unpacks only those that a view needs."""
    schema, blobs = {}, {}
    for name, table in tables.items():
        schema[name], content = _table(table)
        blobs[name] = base64.b64encode(zlib.compress(content, EFFORT)).decode()
    return Packed(schema, blobs)


def _table(table: Table) -> tuple[dict[str, Any], bytes]:
    """The columns' bytes end to end, then all their words as JSON."""
    columns, pieces, rows = [], [], 0
    for name, column in table.items():
        planes = _byte_planes(column.values)
        columns.append({"name": name, "bytes": len(planes), "table": column.table})
        pieces.append(planes.tobytes())
        rows = len(column.values)
    words = {name: column.words for name, column in table.items() if column.words is not None}
    pieces.append(json.dumps(words, ensure_ascii=False, separators=(",", ":")).encode())
    return {"rows": rows, "columns": columns}, b"".join(pieces)


def _byte_planes(values: np.ndarray) -> np.ndarray:
    """The steps from each value to the next: all their low bytes, then the next bytes, and so on.

    Most steps are small, so this compresses to a few bits a row. The sign is the lowest bit.
    """
    steps: np.ndarray = np.diff(values.astype(np.int32), prepend=np.int32(0))
    unsigned = ((steps << 1) ^ (steps >> 31)).astype("<u4")
    width = (int(unsigned.max(initial=0)).bit_length() + 7) // 8
    return unsigned.view(np.uint8).reshape(-1, 4).T[:width]
