"""Checks on a cluster's software and files, before it gets any task of ours."""

import asyncio
import pickle
import sys
import tempfile
import uuid
import zipfile
from collections.abc import Callable, Collection, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from distributed import Client, Worker

from factorscore.errors import InputError, RunError
from factorscore.io.files import File
from factorscore.io.locations import reporting
from factorscore.runtime.progress import Progress

# What workers import, by the names that pip knows.
MUST_MATCH = ("dask", "distributed", "numba", "numpy", "pandas", "pyarrow", "scipy", "sparse")
MUST_EXIST = ("fsspec", "msgspec", "scikit-network", "threadpoolctl")


class Software(NamedTuple):
    versions: dict[str, str]  # of Python and of those packages above that it has
    source: str | None  # a digest of factorscore's code, if it has that


def check_software(client: Client, workers: Collection[str], progress: Progress) -> None:
    """Refuse a cluster whose libraries differ from ours. Send factorscore if it lacks only that."""
    survey = _surveyor()
    packages = MUST_MATCH + MUST_EXIST
    ours = Software(*survey(packages))
    places = {"The scheduler": Software(*client.run_on_scheduler(survey, packages))}
    answers = client.run(survey, packages, workers=list(workers), on_error="ignore")
    for address, answer in answers.items():
        places[f"Worker {address}"] = Software(*answer)
    for place, theirs in places.items():
        _compare(place, ours, theirs)
    if any(theirs.source is None for theirs in places.values()):
        progress.say("Sending factorscore to the cluster, which lacks it")
        _upload(client)


def check_packages(client: Client, workers: Collection[str], packages: Collection[str]) -> None:
    """Refuse workers that could not open a task, such as one that holds an S3 file system."""
    answers = client.run(_absent, sorted(packages), workers=list(workers), on_error="ignore")
    for address, absent in answers.items():
        if absent:
            raise RunError(
                f"Worker {address} lacks {' and '.join(absent)}, which this run needs. "
                "Install the same packages on every worker."
            )


def check_files(client: Client, workers: Collection[str], pickled_files: bytes) -> None:
    """Refuse files that a worker does not see as the client does."""
    errors = client.run(_try_files, pickled_files, workers=list(workers), on_error="ignore")
    for error in errors.values():
        if error:
            raise error


def _compare(place: str, ours: Software, theirs: Software) -> None:
    faults = []
    wanted = []
    for name, version in ours.versions.items():
        if name not in theirs.versions:
            faults.append(f"lacks {name}")
        elif name not in MUST_EXIST and _release(theirs.versions[name]) != _release(version):
            faults.append(f"has {name} {theirs.versions[name]}")
        else:
            continue
        wanted.append(f"{name}=={version}")
    if faults:
        raise RunError(
            f"{place} {' and '.join(faults)}. "
            f"Install this client's versions there: {' '.join(wanted)}"
        )
    if theirs.source not in (None, ours.source):
        raise RunError(
            f"{place} has another version of factorscore than this client. Install the same one "
            "there, or, if an earlier run sent it, restart the scheduler and workers."
        )


def _release(version: str) -> list[str]:
    return version.split(".")[:2]


def _surveyor() -> Callable[[Sequence[str]], tuple]:
    """A nested function that uses no global is sent whole, and runs without factorscore."""

    def survey(packages: Sequence[str]) -> tuple:
        import contextlib
        import hashlib
        import platform
        from importlib import metadata, resources, util
        from importlib.resources.abc import Traversable

        def digest(folder: Traversable) -> str:
            texts = []
            for item in sorted(folder.iterdir(), key=lambda item: item.name):
                if item.name.endswith(".py"):
                    texts.append(item.read_text("utf-8"))
                elif item.is_dir() and item.joinpath("__init__.py").is_file():
                    texts.append(digest(item))
            return hashlib.sha256("".join(texts).encode()).hexdigest()

        versions = {"python": platform.python_version()}
        for name in packages:
            with contextlib.suppress(metadata.PackageNotFoundError):
                versions[name] = metadata.version(name)
        found = util.find_spec("factorscore")
        if found is None or found.origin is None:
            return versions, None
        return versions, digest(resources.files("factorscore"))

    return survey


def _upload(client: Client) -> None:
    """It reaches the scheduler, the workers, and those that join later."""
    package = Path(__file__).parents[1]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"factorscore-{uuid.uuid4().hex[:8]}.zip")
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            for file in package.rglob("*"):
                name = file.relative_to(package.parent)
                if file.is_file() and "__pycache__" not in name.parts:
                    archive.write(file, name)
        client.upload_file(str(path))


def _absent(packages: Sequence[str]) -> list[str]:
    return [name for name in packages if name not in sys.modules and not find_spec(name)]


async def _try_files(pickled_files: bytes, dask_worker: Worker) -> Exception | None:
    """Gives the error and does not raise it, for Dask would then log the arguments."""
    try:
        # On a thread, since a slow store must not hold up the worker's heartbeat.
        await asyncio.to_thread(_open_files, pickled_files, dask_worker.address)
    except (InputError, RunError) as error:
        return type(error)(str(error))
    return None


def _open_files(pickled_files: bytes, address: str) -> None:
    with reporting(f"Worker {address} cannot open the files' store", "Install what it lacks."):
        files: list[File] = pickle.loads(pickled_files)
    mend = (
        "Put it where every worker sees it: on a shared disk under the same path, "
        "or in an object store that they have credentials for."
    )
    for file in files:
        with reporting(f"Worker {address} cannot read {file}", mend):
            file.check_visible()
