"""Corpora whose blocks share many columns, on one worker and on two.

    python benchmarks/shared_columns.py FOLDER [CORPUS ...] [--k K]

FOLDER keeps a generated table in which every column is shared. Each CORPUS, such as all of Linux,
is measured after it. A run has the default settings, or one round at k, with `--out` and in two
blocks. A worker's state is the most that Dask counts it to hold at any time.
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow.dataset as ds
from distributed import WorkerPlugin
from measure import FACTORSCORE, Run, cluster, generated, measure

PROGRAMS = 11_400  # three times `estate`


class StateMeter(WorkerPlugin):
    name = "state-meter"

    def setup(self, worker: Any) -> None:
        import time

        self.worker, self.peak, self.first_cpu = worker, 0, time.process_time()

    def transition(self, *_: Any, **__: Any) -> None:
        self.peak = max(self.peak, self.worker.state.nbytes)


class Use(NamedTuple):
    """Of one worker."""

    state: int
    cpu_seconds: float


def _read_meter(dask_worker: Any) -> tuple[int, float]:
    import time

    meter = dask_worker.plugins["state-meter"]
    return meter.peak, time.process_time() - meter.first_cpu


def all_shared(folder: Path) -> Path:
    """An estate with each program's paragraphs dealt to two halves, on the fields that both use."""
    path = folder / "all-shared"
    if not path.exists():
        usage = pd.read_parquet(generated(folder, "estate", PROGRAMS) / "usage.parquet")
        usage = usage[["program", "paragraph", "field"]].astype(str)
        half = usage.groupby(["program", "paragraph"]).ngroup() % 2
        usage["program"] = half.astype(str) + "-" + usage["program"]
        path.mkdir()
        is_in_both = half.groupby(usage["field"]).transform("nunique") == 2
        usage[is_in_both].to_parquet(path / "usage.parquet", index=False)
    return path


def score(corpus: Path, workers: int, flags: list[Any]) -> tuple[Run, list[Use]]:
    uses = ds.dataset(corpus / "usage.parquet").count_rows()
    with cluster(workers, f"{16 // workers}GB") as client, tempfile.TemporaryDirectory() as out:
        client.register_plugin(StateMeter())
        where = ["--scheduler", client.scheduler.address, "--block-entries", int(0.6 * uses)]
        run = measure([*FACTORSCORE, "score", corpus, "--json", "--out", out, *where, *flags])
        return run, [Use(*reading) for reading in client.run(_read_meter).values()]


def compare(corpus: Path, flags: list[Any]) -> None:
    one, (alone,) = score(corpus, 1, flags)
    two, pair = score(corpus, 2, flags)
    counts = one.output["corpus"]
    print(f"{corpus.name}: {counts['paragraphs']:,} × {counts['columns']:,}")
    for run, workers in ((one, [alone]), (two, pair)):
        used = [f"{use.state / 1e6:,.0f} MB and {use.cpu_seconds:.0f} CPU-s" for use in workers]
        print(f"  {run.seconds:.1f} s; client {run.cpu_seconds:.0f} CPU-s; {'; '.join(used)}")
    assert one.output["rounds"] == two.output["rounds"]
    largest = max(use.state for use in pair)
    print(f"  {one.seconds / two.seconds:.2f} times as fast on two. The goal is 1.6 at least.")
    print(
        f"  The larger holds {largest / sum(use.state for use in pair):.0%} of the two's state, "
        f"and {largest / alone.state:.0%} of the lone worker's. The goal is 60% at most.",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("corpora", type=Path, nargs="*")
    parser.add_argument("--k", type=int)
    args = parser.parse_args()
    flags = ["--min-occurrences", 2, "--k", args.k] if args.k else []
    for corpus in (all_shared(args.folder), *args.corpora):
        compare(corpus, flags)


if __name__ == "__main__":
    main()
