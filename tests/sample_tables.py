"""Small tables that the tests of each reader share."""

from pathlib import Path

import pyarrow as pa
from support import cells, usage_of

import factorscore as fs

CASES = Path(__file__).parent / "data" / "tables"
USES = [("10", "1"), ("10", "2"), ("10", "3"), ("20", "1"), ("20", "2")]
ROWS = [(program, *use) for program in ("007", "7") for use in USES]
TABLE = pa.Table.from_pandas(usage_of(ROWS))


def read(*tables, **options):
    return cells(fs.read_corpus(*tables, **options))
