"""Writing a made-up corpus, a part to a task."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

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


class _Kind(NamedTuple):
    make_tables: Callable[[range, int], synthetic.Tables]  # from programs and a seed
    usual_programs: int = 1
    programs_per_part: int | None = None  # about a million rows; None if it does not scale


KINDS = {
    "planted": _Kind(synthetic.planted),
    "bank": _Kind(bank.bank),
    "random": _Kind(synthetic.random, usual_programs=3000, programs_per_part=750),
    "estate": _Kind(synthetic.estate, usual_programs=3800, programs_per_part=3800),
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
    """Write a made-up corpus of known structure.

    Parameters
    ----------
    kind : {"planted", "bank", "random", "estate"}
        Three exact blocks; a small bank with readable names; no structure at all; or a large
        estate of master records, work areas and scratch fields.
    out : path or URL
        A new or empty folder. It gets `usage.parquet` and `classes.parquet`.
    programs : int, optional
        Scales "random" (3,000 by default) and "estate" (3,800).
    seed : int, default 0
        The same seed gives the same rows.
    storage_options : dict, optional
        For the fsspec file system of a URL.
    client : distributed.Client, optional
        By default the current Dask client or, without one, this machine's threads.

    Returns
    -------
    None

    Examples
    --------
    >>> import factorscore as fs
    >>> fs.generate("estate", "estate", programs=20)
    >>> fs.read_corpus("estate").counts.programs
    20
    """
    with runtime_for(client) as runtime:
        write_corpus(runtime, kind, out, programs, seed, storage_options)


def write_corpus(
    runtime: Runtime,
    kind: str,
    out: Location,
    programs: int | None,
    seed: int,
    storage_options: dict[str, Any] | None = None,
) -> None:
    if kind not in KINDS:
        raise InputError(f"Cannot generate {kind!r}. The kinds are {', '.join(KINDS)}.")
    per_part = KINDS[kind].programs_per_part
    if programs is not None and (per_part is None or programs < 1):
        raise InputError("`programs` is 1 or more, and scales only random and estate.")
    if seed < 0:
        raise InputError(f"`seed` is 0 or more, not {seed}.")
    fs, folder = open_location(out, storage_options)
    marker = f"{folder}/_kind"  # for the workers to show that they see this folder
    with reporting(f"Cannot write to {out}", "Check the path and your access to it."):
        if fs.exists(folder) and fs.find(folder):
            raise InputError(f"{folder} is not empty. Name a new folder.")
        for table in ("usage", "classes"):
            fs.makedirs(f"{folder}/{table}.parquet", exist_ok=True)
        fs.pipe_file(marker, kind.encode())
    runtime.check_visible([File(fs, marker, len(kind))])
    total = programs or KINDS[kind].usual_programs
    step = per_part or total
    parts = [range(first, min(first + step, total)) for first in range(0, total, step)]
    runtime.fetch_all([call(_generate_part, kind, part, seed, fs, folder) for part in parts])


def _generate_part(
    kind: str, programs: range, seed: int, fs: fsspec.AbstractFileSystem, folder: str
) -> None:
    tables = KINDS[kind].make_tables(programs, seed)
    for name, table in tables._asdict().items():
        path = f"{folder}/{name}.parquet/part-{programs.start:09d}.parquet"
        plain = pa.table({column: table[column].cast(TEXT) for column in table.column_names})
        with (
            reporting(f"Cannot write {path}", "Check your access to it, and the free space."),
            fs.open(path, "wb") as stream,
        ):
            pq.write_table(plain, stream, compression="zstd")
