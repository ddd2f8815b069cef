"""Clients of our own: to the user's scheduler, or to worker processes that we start."""

import json
import logging
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import dask
import psutil
from dask.system import CPU_COUNT
from dask.utils import parse_bytes
from distributed import Client, LocalCluster, Nanny

from factorscore.errors import InputError, RunError
from factorscore.runtime.workers import FIXED_SIZE

CONNECT_SECONDS = 5
LOOPBACK = "127.0.0.1"
# Under Dask's own setting, glibc asks the kernel anew for every array: a third of a fit's time.
ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": str(4 << 20), "MALLOC_TRIM_THRESHOLD_": str(128 << 20)}
# Dask watches itself for its dashboard, which these workers lack.
UNWATCHED = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "5s",
}


@contextmanager
def attached(address: str) -> Iterator[Client]:
    """A client of a scheduler that is not ours. TLS comes from Dask's own configuration."""
    shown = re.sub(r"[^/]*@", "", address)
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False, name="factorscore")
    except ValueError:
        raise InputError(
            f"{shown!r} is not a scheduler's address. Write it as tcp://HOST:8786."
        ) from None
    except (OSError, RuntimeError, TypeError) as error:
        raise RunError(
            f"No scheduler answers at {shown} ({type(error).__name__}). Check the address, that "
            "the scheduler is running, and Dask's TLS settings if it uses TLS."
        ) from None
    try:
        yield client
    finally:
        with suppress(TimeoutError):  # a client that lost its scheduler is busy reconnecting
            client.close(timeout=0.5)


def address_in_file(path: str, seconds: float) -> str:
    """Dask itself would wait for a missing file for ever."""
    deadline = time.monotonic() + seconds
    while True:
        with suppress(OSError, ValueError, KeyError, TypeError):
            return json.loads(Path(path).read_bytes())["address"]
        if time.monotonic() > deadline:
            raise RunError(
                f"No scheduler file appeared at {path} in {seconds:g} s. "
                "Start `dask scheduler --scheduler-file` with that path, or raise `wait`."
            )
        time.sleep(0.1)


@contextmanager
def local_workers(workers: int, memory_limit: str | None) -> Iterator[Client]:
    """Worker processes that share this machine's cores and spill to disk, all on loopback."""
    for name, value in ALLOCATOR.items():
        os.environ.setdefault(name, value)  # which workers inherit, and Dask leaves alone
    with dask.config.set(UNWATCHED):
        cluster = LocalCluster(
            n_workers=workers,
            threads_per_worker=max(1, CPU_COUNT // workers),
            memory_limit=_worker_memory(memory_limit) if memory_limit else "auto",
            host=LOOPBACK,
            dashboard_address=f"{LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        )
    try:
        with attached(cluster.scheduler_address) as client:
            client.set_metadata(FIXED_SIZE, True)
            yield client
    finally:
        for nanny in list(cluster.workers.values()):
            _kill_worker(nanny)
        with suppress(TimeoutError):
            cluster.close(timeout=1)


def _worker_memory(text: str) -> int:
    try:
        limit = parse_bytes(text)
    except ValueError:
        raise InputError(f"`memory_limit` takes a size such as 4GB, not {text!r}.") from None
    if limit < 500e6:
        raise InputError(
            f"A worker needs 500MB just to start, and `memory_limit` is {text}. Raise it."
        )
    return limit


def _kill_worker(nanny: Nanny) -> None:
    """Our workers hold nothing worth a graceful exit, which would wait for their running tasks."""
    nanny.close_gracefully()  # or it would start another worker
    if pid := nanny.pid:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(pid).kill()
