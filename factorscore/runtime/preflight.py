"""Checks on a cluster before it gets any task of ours: one from a package that it lacks can shut its workers down."""

import tempfile
import time
import uuid
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from distributed import Client

from factorscore.errors import RunError
from factorscore.runtime.progress import Progress

MUST_MATCH = ("dask", "distributed", "numba", "numpy", "pandas", "pyarrow", "scipy", "sparse")
MUST_EXIST = ("fsspec", "threadpoolctl")


def await_workers(client: Client, seconds: float, progress: Progress) -> dict[str, int]:
    """Gives each worker's number of threads."""
    progress.say(f"Waiting up to {seconds:g} s for a worker")
    deadline = time.monotonic() + seconds
    # An adaptive cluster starts a worker only once there is a task.
    bait = client.submit(time.sleep, 0, key=f"await-workers-{uuid.uuid4().hex}")
    try:
        while not (workers := client.nthreads()):
            if time.monotonic() > deadline:
                raise RunError(
                    f"The cluster has had no workers for {seconds:g} s. Start some, or raise --wait."
                )
            time.sleep(0.1)
        return workers
    finally:
        bait.release()


def check_software(client: Client, progress: Progress) -> None:
    """Refuse a cluster whose libraries differ from ours. Ship factorscore itself if that is all it lacks."""
    survey, packages = _surveyor(), MUST_MATCH + MUST_EXIST
    ours = survey(packages)
    places = {"The scheduler": client.run_on_scheduler(survey, packages)}
    places |= {
        f"Worker {at}": found
        for at, found in client.run(survey, packages, on_error="ignore").items()
    }
    for place, theirs in places.items():
        _compare(place, ours, theirs)
    if any(theirs["factorscore"] is None for theirs in places.values()):
        progress.say("Sending factorscore to the cluster, which lacks it")
        _ship(client)


def _compare(place: str, ours: dict[str, Any], theirs: dict[str, Any]) -> None:
    def release(version: str) -> list[str]:
        return version.split(".")[:2]

    missing = [name for name in MUST_MATCH + MUST_EXIST if theirs[name] is None]
    other = [
        name
        for name in ("python", *MUST_MATCH)
        if theirs[name] and release(theirs[name]) != release(ours[name])
    ]
    if missing or other:
        faults = [f"lacks {name}" for name in missing] + [
            f"has {name} {theirs[name]}" for name in other
        ]
        wanted = " ".join(f"{name}=={ours[name]}" for name in missing + other)
        raise RunError(
            f"{place} {' and '.join(faults)}. Install this client's versions there: {wanted}"
        )
    if theirs["factorscore"] not in (None, ours["factorscore"]):
        raise RunError(
            f"{place} has another version of factorscore than this client. Install the same one there, "
            "or, if an earlier run sent it, restart the scheduler and workers."
        )


def _surveyor() -> Callable[[Sequence[str]], dict[str, Any]]:
    def survey(packages: Sequence[str]) -> dict[str, Any]:
        """Nested, and using no global name, so that it is sent whole and runs where factorscore is absent."""
        import hashlib
        import platform
        from importlib import metadata, resources, util

        def digest(folder: Any) -> str:
            items = sorted(folder.iterdir(), key=lambda item: item.name)
            code = [item.read_text("utf-8") for item in items if item.name.endswith(".py")]
            below = [
                digest(item)
                for item in items
                if item.is_dir() and item.joinpath("__init__.py").is_file()
            ]
            return hashlib.sha256("".join(code + below).encode()).hexdigest()

        found: dict[str, Any] = {
            name: metadata.version(name) if util.find_spec(name) else None for name in packages
        }
        ours = util.find_spec("factorscore")
        code = digest(resources.files("factorscore")) if ours and ours.origin else None
        return found | {"python": platform.python_version(), "factorscore": code}

    return survey


def _ship(client: Client) -> None:
    package = Path(__file__).parents[1]
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, f"factorscore-{uuid.uuid4().hex[:8]}.zip")
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as target:
            for source in package.rglob("*.py"):
                target.write(source, source.relative_to(package.parent))
        client.upload_file(
            str(archive)
        )  # reaches the scheduler, the workers, and those that join later


def unreadable(files: Sequence[Any]) -> str | None:
    """On a worker: the first of these files that it does not see as the client does, and why."""
    for file in files:
        try:
            file.check_visible()
        except Exception as error:  # each file system has its own; its text may hold credentials
            return f"{file} ({error if isinstance(error, ImportError) else type(error).__name__})"
    return None
