"""Corpora, processes and clusters for the tests."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import pandas as pd
from distributed import Client

from factorscore.datasets import synthetic

COMMAND = [sys.executable, "-m", "factorscore"]
ROUNDS = [(4, 6), (2, 4)]


def usage_of(rows):
    return pd.DataFrame(rows, columns=["program", "paragraph", "field"])


def usage_of_matrix(X, programs=1):
    """Rows are dealt to the programs in runs. Fields are shared by name."""
    return usage_of(
        [
            (f"G{i * programs // len(X)}", f"P{i:04d}", f"F{j:04d}")
            for i, j in zip(*np.nonzero(X), strict=True)
        ]
    )


def small_estate(programs=24, seed=3):
    """Usage and classes. All programs use a class with an absent member; one name is shared."""
    usage, classes = (
        table.to_pandas().astype(str) for table in synthetic.estate(range(programs), seed)
    )
    first = usage.drop_duplicates("program")
    everywhere = first.assign(field=first["program"] + ":HUB.KEY")
    members = pd.DataFrame({"field": [*everywhere["field"], "ABSENT:HUB.KEY"], "class": "HUB.KEY"})
    by_name = usage.drop_duplicates(["program", "paragraph"]).iloc[::9].assign(field="GLOBAL-FLAG")
    return pd.concat([usage, everywhere, by_name], ignore_index=True), pd.concat(
        [classes, members], ignore_index=True
    )


def noisy_blocks(k, seed, noise=0.1):
    """Each paragraph uses one or two of k uneven records. Some ones then move to random cells."""
    rng = np.random.default_rng(seed)
    record = np.repeat(np.arange(k), rng.integers(6, 20, k))
    uses = np.zeros((16 * k, k), bool)
    uses[np.arange(len(uses)), np.arange(len(uses)) % k] = True
    uses[np.arange(len(uses)), rng.integers(0, k, len(uses))] |= rng.random(len(uses)) < 0.3
    X = uses[:, record]
    return (X & (rng.random(X.shape) > noise)) | (rng.random(X.shape) < noise * X.mean())


def write_corpus(folder, usage, classes=None):
    folder.mkdir(exist_ok=True)
    usage.to_parquet(folder / "usage.parquet")
    if classes is not None:
        classes.to_parquet(folder / "classes.parquet")
    return folder


def scores(result):
    """All that must be identical between two runs, whatever the input's path."""
    return {key: value for key, value in result.to_dict().items() if key != "settings"}


def cells(corpus):
    """The ones of a corpus, by name."""
    rows, columns, (row, column) = (
        corpus.paragraphs(),
        corpus.columns(),
        corpus.matrix.compute().coords,
    )
    return set(
        zip(rows["program"][row], rows["paragraph"][row], columns["field"][column], strict=True)
    )


def run_command(*arguments, **options):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, check=False, **options
    )


def start_command(*arguments, **options):
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return result


class TestCluster:
    """Real `dask scheduler` and `dask worker` processes on loopback."""

    __test__ = False

    def __init__(self, folder, workers, *, security=None, flags=(), **software):
        """`software` may have the `python` command, and variables to add to its `environment`."""
        self.folder = folder
        self.file = folder / "scheduler.json"
        self.workers = []
        self._flags = flags
        self._software = software
        self.scheduler = self._start("scheduler", ["--port", "0"], **software)
        for _ in range(workers):
            self.add_worker()
        wait_until(lambda: self.file.exists() and self.file.read_text().endswith("}"))
        self.address = json.loads(self.file.read_text())["address"]
        self.client = Client(self.address, set_as_default=False, security=security)
        wait_until(lambda: len(self.client.nthreads()) == workers)

    def _start(self, role, flags, python=(sys.executable,), environment=None):
        loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [*python, "-m", "dask", role, "--scheduler-file", self.file, *loopback]
        with (self.folder / f"{role}.log").open("a") as log:
            return subprocess.Popen(
                [*command, *self._flags, *flags],
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env=os.environ | (environment or {}),
            )

    def add_worker(self, *flags, **software):
        name = f"w{len(self.workers)}"
        usual = ["--no-nanny", "--nthreads=1", f"--name={name}", "--local-directory=."]
        self.workers.append(self._start("worker", [*usual, *flags], **self._software | software))

    def tasks(self):
        return self.client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.tasks))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(TimeoutError):  # it may have lost its scheduler
            self.client.close(timeout=2)
        for process in (*self.workers, self.scheduler):
            process.kill()
            process.wait()
