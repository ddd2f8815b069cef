"""Storing a result, all or nothing."""

import platform
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from importlib import metadata
from itertools import chain
from typing import Any, Self

from factorscore.display.report.page import render_report
from factorscore.errors import InputError, RunError, without_secrets
from factorscore.io.faults import passing_cause, short_cause
from factorscore.io.locations import reporting
from factorscore.monitoring.judgement import Judgement
from factorscore.monitoring.watch import Card, remembered
from factorscore.results.result import Result
from factorscore.results.tables import TableParts
from factorscore.runtime.memory import give_back_freed_memory
from factorscore.store.directory import CHECK_ACCESS
from factorscore.store.folder import REPORT, SCORECARD, STARTED, SWEEP, Folder, to_json
from factorscore.store.runs import is_abandoned, new_run_name
from factorscore.store.tables import write_table
from factorscore.version import VERSION

_PACKAGES = ("dask", "distributed", "numba", "numpy", "pandas", "pyarrow", "scipy", "sparse")


@contextmanager
def storing(folder: Folder, state: str = "Its earlier result is intact") -> Iterator[None]:
    """The folder could be written when the run began, so no fault now is the arguments'."""
    try:
        yield
    except Exception as error:
        cause = passing_cause(error)
        if not cause and not isinstance(error, OSError):
            raise
        message = f"Cannot write to {folder.name}: {cause or short_cause(error)}. {state}"
        raise RunError(without_secrets(f"{message}; fix that and run again.")) from None


@contextmanager
def _tidying(folder: Folder) -> Iterator[None]:
    """What cannot be removed now, the next run removes."""
    with suppress(InputError, RunError), storing(folder):
        yield


class RunFolder:
    """A run's own part of a results folder.

    Entering it refuses a folder that is not ours, or cannot be written.
    """

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.run = new_run_name()
        self._written: list[str] = []
        self._published = False

    def __enter__(self) -> Self:
        self.folder.check_ours()
        with reporting(f"Cannot write to {self.folder.name}", CHECK_ACCESS):
            self.folder.make_folder(self.run)
            self._write(STARTED, b"")
        return self

    def __exit__(self, *_: object) -> None:
        """A run that did not end keeps its finished fits for the next, and nothing else."""
        if self._published:
            return
        with _tidying(self.folder):
            for name in reversed(self._written):
                self.folder.remove(name)
            self.folder.remove_if_empty(f"{self.run}/fits")
            self.folder.remove_if_empty(self.run)

    def publish(self, result: Result, judgement: Judgement, command: str | None) -> Card:
        """Write the result, then point the folder at it."""
        folder = self.folder
        tables = [list(result.tables), *(list(round_.tables) for round_ in result.rounds)]
        with storing(folder):
            self._write_tables(result, list(dict.fromkeys(chain.from_iterable(tables))))
            give_back_freed_memory()  # before the report takes its own
            card = result.to_dict() | _provenance(result) | judgement.to_dict()
            card |= {"command": command, "run": self.run, "tables": tables}
            while True:
                superseded = folder.scorecard()
                memory = remembered(superseded or folder.latest(), card, result, judgement)
                report, content = self._write_scorecard(result, card | memory)
                if folder.scorecard() == superseded:  # or another run has ended meanwhile
                    break
            folder.remove(REPORT)  # better none for a moment than the old one beside new scores
            self._published = True  # from here on its files may be in use
            folder.replace(SCORECARD, content, through=self.run)
        with storing(folder, "The result is stored, but not its report"):
            if (folder.scorecard() or {}).get("run") == self.run:
                folder.replace(REPORT, report, through=self.run)
        with _tidying(folder):
            self._tidy(superseded)
        return card | memory

    def _write_scorecard(self, result: Result, card: Card) -> tuple[bytes, bytes]:
        """Write the run's own report and scorecard, and give both."""
        report = render_report(result, card, self.folder.document(SWEEP)).encode()
        self._write(REPORT, report)
        content = to_json(card).encode()
        self._written.append(f"{self.run}/{SCORECARD}")
        self.folder.replace(self._written[-1], content)
        if not set(self.folder.files()).issuperset(self._written):
            raise RunError(f"Files of this run were deleted from {self.folder.name}. Rerun.")
        return report, content

    def _tidy(self, superseded: Card | None) -> None:
        """A run that another process may still be writing, or be about to publish, stays."""
        folder = self.folder
        folder.remove_run(self.run, "fits/")
        replaced = (superseded["run"], superseded["last_passed"]) if superseded else ()
        over = {run for run in folder.runs() if run in replaced or is_abandoned(run)}
        now = folder.scorecard()
        if not now:
            return
        reference = folder.reference(now) or {}
        for run in over - {self.run, now["run"], now["last_passed"], reference.get("run")}:
            folder.remove_run(run)

    def _write_tables(self, result: Result, names: list[str]) -> None:
        """Two at a time, so that one is encoded while the other's next part is made and sent."""
        stop = threading.Event()

        def write(name: str) -> None:
            file = f"{self.run}/{name}.parquet"
            self._written.append(file)
            with self.folder.create(file) as stream:
                write_table(stream, _shares(result, name), stop)

        self.folder.replace(f"{self.run}/{STARTED}", "\n".join(names).encode())
        with ThreadPoolExecutor(2, "factorscore-store") as threads:
            try:
                list(threads.map(write, names))  # a failure cancels those that have not begun
            finally:
                stop.set()

    def _write(self, name: str, content: bytes) -> None:
        self._written.append(f"{self.run}/{name}")
        with self.folder.create(self._written[-1]) as stream:
            stream.write(content)


def _shares(result: Result, name: str) -> dict[int | None, TableParts]:
    if name in result.tables:
        return {None: result.tables[name]}
    rounds = enumerate(result.rounds, 1)
    return {number: round_.tables[name] for number, round_ in rounds if name in round_.tables}


def _provenance(result: Result) -> dict[str, Any]:
    versions = {"factorscore": VERSION, "python": platform.python_version()}
    return {
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": versions | {name: metadata.version(name) for name in _PACKAGES},
        "timings": {name: round(seconds, 3) for name, seconds in result.timings.items()},
    }
