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


def measure(command: Sequence[Any], repeats: int = 1) -> Run:
    """The run of median time."""
    return sorted((_once(command) for _ in range(repeats)), key=lambda run: run.seconds)[
        repeats // 2
    ]


def _once(command: Sequence[Any]) -> Run:
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=out, stderr=err, env=ENVIRONMENT)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        out.seek(0)
        err.seek(0)
        if status:
            sys.exit(f"{command} failed:\n{err.read()}")
        text = out.read()
    return Run(seconds, usage.ru_maxrss / 1024, json.loads(text) if text.startswith("{") else None)


@contextmanager
def cluster(workers: int, memory: str = "8GB") -> Iterator[Any]:
    """A client of real scheduler and one-thread worker processes, which have done their imports."""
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
                client.wait_for_workers(workers, timeout=60)
                measure([*FACTORSCORE, "generate", "bank", bank := Path(folder, "bank")])
                measure(
                    [
                        *FACTORSCORE,
                        "score",
                        bank,
                        "--block-entries",
                        "1200",
                        "--k",
                        "2",
                        "--scheduler",
                        client.scheduler.address,
                    ]
                )
                yield client
        finally:
            script.terminate()
            script.wait()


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
