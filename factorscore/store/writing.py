"""Storing a result, all or nothing."""

import platform
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from importlib import metadata
from itertools import chain
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import tomli_w

from factorscore.display.report.page import render_report
from factorscore.errors import InputError, RunError
from factorscore.insight.suggestions import clone_classes, hub_patterns
from factorscore.io.locations import reporting
from factorscore.io.names import TEXT
from factorscore.results.result import Result
from factorscore.store.folder import (
    REPORT,
    SCORECARD,
    SWEEP,
    TABLES,
    Folder,
    is_abandoned,
    new_run_name,
    to_json,
)
from factorscore.version import VERSION

_PACKAGES = ("dask", "distributed", "numba", "numpy", "pandas", "pyarrow", "scipy", "sparse")


@contextmanager
def storing(folder: Folder) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = error.strerror or type(error).__name__
        raise RunError(
            f"Cannot write to {folder.name}: {cause}. Its earlier result is intact; mend that and rerun."
        ) from None


class RunFolder:
    """A run's own part of a results folder. Entering it refuses a folder that is not ours, or cannot be written."""

    def __init__(self, folder: Folder) -> None:
        self.folder, self.run = folder, new_run_name()
        self._written: list[str] = []
        self._published = False

    def __enter__(self) -> Self:
        self.folder.check_ours()
        with reporting(
            f"Cannot write to {self.folder.name}", "Check the path and your access to it."
        ):
            self.folder.make_folder(self.run)
            self._write("started", b"")
        return self

    def __exit__(self, *_: object) -> None:
        """A run that did not end keeps its finished fits for the next, and nothing else."""
        if not self._published:
            with suppress(OSError, InputError):
                if not any(name.startswith(f"{self.run}/fits/") for name in self.folder.files()):
                    self.folder.remove_run(self.run)
                for name in self._written:
                    self.folder.remove(name)

    def publish(
        self,
        result: Result,
        is_reference: bool,
        classes: Iterable[pa.Table],
        extras: dict[str, Any],
    ) -> dict[str, Any]:
        """Write the result, then point the folder at it. `classes` is the table that the run was given."""
        folder = self.folder
        with storing(folder):
            for name in TABLES:
                self._write_table(name, _parts(result, name))
            card = (
                result.to_dict()
                | _provenance(result)
                | extras
                | {"suggestions": self._suggest(result, classes)}
            )
            card |= {
                "run": self.run,
                "tables": [list(result.tables), *(list(round_.tables) for round_ in result.rounds)],
            }
            report = render_report(result, card, folder.document(SWEEP)).encode()
            self._write(REPORT, report)
            before, reference = folder.scorecard(), folder.last_passed()
            card["last_passed"] = self.run if is_reference else reference and reference["run"]
            self._write(SCORECARD, content := to_json(card).encode())
            if not set(folder.files()).issuperset(self._written):
                raise RunError(
                    f"Files of this run were deleted from {folder.name} while it ran. Rerun."
                )
            folder.remove(REPORT)  # better none for a moment than the old one beside the new scores
            self._published = True  # from here on its files may be in use
            folder.replace(SCORECARD, content, through=self.run)
        with suppress(OSError):  # the result is stored, and the next run tidies up too
            if (folder.scorecard() or {}).get("run") == self.run:
                folder.replace(REPORT, report, through=self.run)
            self._tidy(before)
        return card

    def _tidy(self, before: dict[str, Any] | None) -> None:
        """A run that another process may still be writing, or be about to publish, stays."""
        self.folder.remove(f"{self.run}/fits")
        superseded = (before["run"], before["last_passed"]) if before else ()
        over = [run for run in self.folder.runs() if run in superseded or is_abandoned(run)]
        now, reference = self.folder.scorecard() or {}, self.folder.last_passed() or {}
        for run in set(over) - {self.run, now.get("run"), reference.get("run")}:
            self.folder.remove_run(run)

    def _write(self, name: str, content: bytes) -> None:
        self._written.append(f"{self.run}/{name}")
        with self.folder.create(self._written[-1]) as stream:
            stream.write(content)

    def _write_table(self, name: str, parts: Iterable[pa.Table]) -> None:
        if (first := next(parts := iter(parts), None)) is None:
            return
        self._written.append(f"{self.run}/{name}.parquet")
        # Without Arrow's own schema, coded names read back as plain text.
        options = {"compression": "zstd", "store_schema": False, "write_page_checksum": True}
        repeating = [field.name for field in first.schema if not pa.types.is_floating(field.type)]
        with (
            self.folder.create(self._written[-1]) as stream,
            pq.ParquetWriter(stream, first.schema, use_dictionary=repeating, **options) as writer,
        ):
            for part in chain([first], parts):
                writer.write_table(part)

    def _suggest(self, result: Result, classes: Iterable[pa.Table]) -> dict[str, Any]:
        """Each file holds what the run was given as well, so that the next run takes it in place of that."""
        patterns, joins = hub_patterns(result), clone_classes(result)
        if patterns:
            self._write(
                "suggested.toml",
                tomli_w.dumps({"exclude": [*result.settings["exclude"], *patterns]}).encode(),
            )
        if len(joins):
            schema = pa.schema(dict.fromkeys(("field", "class", "program"), TEXT))
            new = joins.append_column("program", pa.nulls(len(joins), TEXT))
            self._write_table(
                "suggested_classes", (part.cast(schema) for part in chain(classes, [new]))
            )
        return {"exclude": patterns, "clone_fields": len(joins)}


def _parts(result: Result, name: str) -> Iterator[pa.Table]:
    if name in result.tables:
        yield from result.tables[name]()
    for number, round_ in enumerate(result.rounds, 1):
        for part in round_.tables[name]() if name in round_.tables else ():
            yield part.add_column(0, "round", pa.array(np.full(len(part), number, np.int32)))


def _provenance(result: Result) -> dict[str, Any]:
    versions = {"factorscore": VERSION, "python": platform.python_version()}
    return {
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": versions | {name: metadata.version(name) for name in _PACKAGES},
        "timings": {name: round(seconds, 3) for name, seconds in result.timings.items()},
    }
