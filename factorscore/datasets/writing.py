"""Writing a made-up corpus, a part to a task."""

from typing import TYPE_CHECKING, Any

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq

from factorscore.datasets import bank, synthetic
from factorscore.errors import InputError
from factorscore.io.files import File
from factorscore.io.locations import Location, open_location, reporting
from factorscore.io.names import TEXT
from factorscore.runtime.base import Runtime
from factorscore.runtime.choice import runtime_for
from factorscore.runtime.graph import call

if TYPE_CHECKING:
    from distributed import Client

# Each kind's maker, its usual number of programs, and the programs in a part of about a million rows.
KINDS = {
    "planted": (synthetic.planted, 1, None),
    "bank": (bank.bank, 1, None),
    "random": (synthetic.random, 3000, 750),
    "estate": (synthetic.estate, 3800, 3800),
}


def generate(
    kind: str,
    out: Location,
    programs: int | None = None,
    seed: int = 0,
    *,
    storage_options: dict[str, Any] | None = None,
    client: "Client | None" = None,
) -> None:
    """Write a corpus folder of kind "planted", "bank", "random" or "estate". `programs` scales the last two."""
    with runtime_for(client) as runtime:
        write_corpus(runtime, kind, out, programs, seed, storage_options)


def write_corpus(
    runtime: Runtime,
    kind: str,
    out: Location,
    programs: int | None,
    seed: int,
    options: dict[str, Any] | None = None,
) -> None:
    if kind not in KINDS:
        raise InputError(f"Cannot generate {kind!r}. The kinds are {', '.join(KINDS)}.")
    _, usual, per_part = KINDS[kind]
    if (programs is not None and (per_part is None or programs < 1)) or seed < 0:
        raise InputError(
            "--programs is 1 or more, and scales only random and estate; --seed is 0 or more."
        )
    fs, folder = open_location(out, options)
    with reporting(f"Cannot write to {out}", "Check the path and your access to it."):
        if fs.exists(folder) and fs.find(folder):
            raise InputError(f"{folder} is not empty. Name a new folder.")
        for table in ("usage", "classes"):
            fs.makedirs(f"{folder}/{table}.parquet", exist_ok=True)
        fs.pipe_file(marker := f"{folder}/_kind", kind.encode())
    runtime.check_visible([File(fs, marker, len(kind))])
    everything, size = range(programs or usual), per_part or 1
    parts = [everything[first : first + size] for first in range(0, len(everything), size)]
    runtime.fetch_all([call(_generate_part, kind, part, seed, fs, folder) for part in parts])


def _generate_part(
    kind: str, programs: range, seed: int, fs: fsspec.AbstractFileSystem, folder: str
) -> None:
    for name, table in zip(("usage", "classes"), KINDS[kind][0](programs, seed), strict=True):
        with fs.open(f"{folder}/{name}.parquet/part-{programs.start:09d}.parquet", "wb") as stream:
            plain = pa.table({column: table[column].cast(TEXT) for column in table.column_names})
            pq.write_table(plain, stream, compression="zstd")
