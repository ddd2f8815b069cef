"""A results folder. Each run writes under `runs/`, and then replaces `scorecard.json`, which names it."""

import hashlib
import json
import os
import re
import socket
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import IO, Any

import psutil
from fsspec.asyn import AsyncFileSystem
from fsspec.implementations.local import LocalFileSystem

from factorscore.errors import InputError, without_secrets
from factorscore.io.locations import Location, open_location, reporting
from factorscore.results.result import FORMAT_VERSION

SCORECARD, REPORT, SWEEP = "scorecard.json", "report.html", "sweep.json"
TABLES = (
    "factors",
    "top_fields",
    "top_paragraphs",
    "programs",
    "large_fields",
    "fields",
    "paragraphs",
    "outliers",
)
ABANDONED_AFTER = timedelta(days=3)

_STAMP = "%Y%m%dT%H%M%SZ"
_RUN = r"runs/(\d{8}T\d{6}Z)-([0-9a-f]{8})-(\d+)-[0-9a-f]{4}"
_IN_RUN = rf"started|({'|'.join(TABLES)}|suggested_classes)\.parquet|suggested\.toml|fits/[0-9a-f]{{16}}-[\w-]+\.(npz|json)"
_OURS = re.compile(
    rf"(({_RUN}/)?({SCORECARD}|{REPORT})|sweep\.(json|png)|{_RUN}/({_IN_RUN}))(\.[0-9a-f]{{32}}\.tmp)?"
)
_HARMLESS = re.compile(
    r"(.*/)?(\.DS_Store|\.nfs\w+)|lost\+found/.*|(.*/)?"
)  # the system's own, and folder markers


class Folder:
    def __init__(self, location: Location, options: dict[str, Any] | None = None) -> None:
        self.fs, self.path = open_location(location, options)
        self.name = without_secrets(location)
        self._is_local = isinstance(self.fs, LocalFileSystem)

    def __truediv__(self, inner: str) -> str:
        return f"{self.path}/{inner}"

    def files(self) -> list[str]:
        self.fs.invalidate_cache()
        with reporting(f"Cannot list {self.name}", "Check the path and your access to it."):
            if self.fs.isfile(self.path):
                raise InputError(f"{self.name} is a file. Name a folder of results.")
            found = self.fs.find(self.path) if self.fs.exists(self.path) else []
        return [
            inner
            for name in found
            if not _HARMLESS.fullmatch(inner := name[len(self.path) :].lstrip("/"))
        ]

    def read(self, inner: str) -> bytes:
        with reporting(f"Cannot read {self.name}/{inner}", "Check your access to it."):
            with suppress(FileNotFoundError):
                return self.fs.cat_file(self / inner)
        raise FileNotFoundError(inner)

    def check_ours(self) -> None:
        files = self.files()
        foreign = [name for name in files if not _OURS.fullmatch(name)]
        if SCORECARD not in files:
            foreign += [
                name
                for name in files
                if name == REPORT or (name == "sweep.png" and SWEEP not in files)
            ]
        if foreign:
            raise InputError(
                f"{self.name} holds files that are not factorscore's, "
                f"such as {foreign[0]!r}. Name an empty or a new folder."
            )
        self.scorecard()
        self.document(SWEEP)

    def document(self, inner: str) -> dict[str, Any] | None:
        """One of our JSON files, if it is there."""
        self.fs.invalidate_cache()
        with reporting(
            f"Cannot read {self.name}/{inner}", "Name a folder that --out wrote, or a new one."
        ):
            try:
                document = json.loads(self.fs.cat_file(self / inner))
            except (FileNotFoundError, NotADirectoryError):
                return None
            if not isinstance(document, dict) or not isinstance(
                document.get("format_version"), int
            ):
                raise ValueError("it is not factorscore's")
        if document["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{self.name} has format version {document['format_version']}, and this factorscore reads up to "
                f"{FORMAT_VERSION}. Upgrade factorscore."
            )
        return document

    def scorecard(self, run: str | None = None) -> dict[str, Any] | None:
        card = self.document(f"{run}/{SCORECARD}" if run else SCORECARD)
        if card and not all(
            re.fullmatch(_RUN, str(name))
            for name in (card.get("run"), card.get("last_passed") or card.get("run"))
        ):
            raise InputError(
                f"{self.name}/{SCORECARD} names no stored run. Name a folder that --out wrote, or a new one."
            )
        return card

    def last_passed(self) -> dict[str, Any] | None:
        """The scorecard of the latest run that passed its gates."""
        if not (current := self.scorecard()) or not current["last_passed"]:
            return None
        if card := self.scorecard(current["last_passed"]):
            return card
        # Two runs ended at once, and the one that passed deleted the run that the other names.
        return next(
            (
                card
                for run in reversed(self.runs())
                if (card := self.scorecard(run)) and card["last_passed"] == run
            ),
            None,
        )

    def runs(self) -> list[str]:
        return sorted({match[0] for name in self.files() if (match := re.match(_RUN, name))})

    @contextmanager
    def create(self, inner: str, durable: bool = True) -> Iterator[IO[bytes]]:
        with self.fs.open(self / inner, "wb") as stream:
            yield stream
            if self._is_local and durable:
                stream.flush()
                os.fsync(stream.fileno())

    def make_folder(self, inner: str) -> None:
        if not isinstance(
            self.fs, AsyncFileSystem
        ):  # on an object store this would create the bucket
            self.fs.makedirs(self / inner, exist_ok=True)

    def replace(self, inner: str, content: bytes, through: str = "") -> None:
        """A reader sees the old file or the new one, whole. A temporary file goes in the folder `through`."""
        if isinstance(self.fs, AsyncFileSystem):  # an object appears whole or not at all
            self.fs.pipe_file(self / inner, content)
            return
        temporary = f"{through}/{inner}.{uuid.uuid4().hex}.tmp".lstrip("/")
        try:
            with self.create(temporary) as stream:
                stream.write(content)
            (os.replace if self._is_local else self.fs.mv)(self / temporary, self / inner)
        finally:
            self.remove(temporary)

    def remove(self, inner: str) -> None:
        self.fs.invalidate_cache()
        with suppress(FileNotFoundError):
            self.fs.rm(self / inner, recursive=True)

    def remove_run(self, run: str) -> None:
        """Its scorecard goes first, so that no part of a run passes for the whole. A file of the user's stays."""
        inside = [name for name in self.files() if name.startswith(f"{run}/")]
        ours = [name for name in inside if _OURS.fullmatch(name)]
        for name in [f"{run}/{SCORECARD}", *([run] if ours == inside else ours)]:
            with suppress(OSError):  # another run may be at it too, and the next will try again
                self.remove(name)


def new_run_name() -> str:
    return f"runs/{datetime.now(UTC):{_STAMP}}-{_machine()}-{os.getpid()}-{uuid.uuid4().hex[:4]}"


def is_abandoned(run: str) -> bool:
    """Its process is known to have ended, or it began days ago."""
    started, machine, pid = re.findall(_RUN, run)[0]
    if machine == _machine() and not psutil.pid_exists(int(pid)):
        return True
    return (
        datetime.now(UTC) - datetime.strptime(started, _STAMP).replace(tzinfo=UTC) > ABANDONED_AFTER
    )


def _machine() -> str:
    """Equal for processes that can see each other's numbers, which containers of one host cannot."""
    namespace = Path("/proc/self/ns/pid")
    identity = f"{socket.gethostname()}/{namespace.stat().st_ino if namespace.exists() else ''}"
    return hashlib.sha256(identity.encode()).hexdigest()[:8]


def to_json(document: dict[str, Any]) -> str:
    return json.dumps(document, indent=1, allow_nan=False)
