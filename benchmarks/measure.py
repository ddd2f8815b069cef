"""Timing whole processes, and starting clusters on loopback, for the benchmarks."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

FACTORSCORE = [sys.executable, "-m", "factorscore"]
PRODUCTION = ["--min-occurrences", "10", "5", "2", "--k", "64", "96", "128"]
CLUSTER_SCRIPT = Path(__file__).parents[1] / "cluster/start.sh"

# They force slow BLAS kernels on some machines, which would handicap the baseline.
ENVIRONMENT = {
    key: value
    for key, value in os.environ.items()
    if key not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
}


class Run(NamedTuple):
    seconds: float
    peak_mb: float
    output: Any  # what it printed, if that is JSON
    cpu_seconds: float = 0


def measure(command: Sequence[Any], repeats: int = 1, folder: Path | None = None) -> Run:
    return median([_once(command, folder) for _ in range(repeats)])


def median(runs: Sequence[Run]) -> Run:
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


def _once(command: Sequence[Any], folder: Path | None) -> Run:
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        started = time.perf_counter()
        words = [str(word) for word in command]
        process = subprocess.Popen(words, stdout=out, stderr=err, env=ENVIRONMENT, cwd=folder)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        out.seek(0)
        err.seek(0)
        if status:
            sys.exit(f"{command} failed:\n{err.read()}")
        text = out.read()
    output = json.loads(text) if text.startswith("{") else None
    return Run(seconds, usage.ru_maxrss / 1024, output, usage.ru_utime + usage.ru_stime)


@contextmanager
def cluster(workers: int, memory: str = "8GB", *, warm: bool = True) -> Iterator[Any]:
    """A client of real scheduler and one-thread worker processes, warm if they have run before."""
    from distributed import Client

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "scheduler.json")
        with Path(folder, "log").open("w") as log:
            script = subprocess.Popen(
                [CLUSTER_SCRIPT, file, str(workers), memory],
                stdout=log,
                stderr=log,
                env=ENVIRONMENT,
            )
        try:
            with Client(scheduler_file=str(file), set_as_default=False) as client:
                client.wait_for_workers(workers, timeout=60 + 20 * workers)
                if warm:
                    _warm_up(client.scheduler.address, Path(folder, "bank"))
                yield client
        finally:
            script.terminate()
            script.wait()


def _warm_up(address: str, bank: Path) -> None:
    measure([*FACTORSCORE, "generate", "bank", bank])
    for rounds in ([], ["--k", 2]):
        where = ["--block-entries", 1200, "--scheduler", address]
        measure([*FACTORSCORE, "score", bank, *where, *rounds])


def run_study(description: str | None, *studies: Callable[[Path], None]) -> None:
    """Run the study that the command line names, on the path that it gives."""
    by_name = {study.__name__: study for study in studies}
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("study", choices=by_name)
    parser.add_argument("path", type=Path)
    args = parser.parse_args()
    by_name[args.study](args.path)


def generated(folder: Path, kind: str, programs: int) -> Path:
    """A generated corpus under this folder, made on first use."""
    if not (path := folder / f"{kind}-{programs}").exists():
        measure([*FACTORSCORE, "generate", kind, path, "--programs", programs])
    return path
