"""How much memory this process may use, and giving back what it has freed."""

import ctypes
import platform
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath
from typing import TypeVar

import psutil
import pyarrow as pa

T = TypeVar("T")

SLACK, LEAST_SLACK = 0.1, 16 << 20  # freed memory that may stay, as a share and in bytes
WORKER_SLACK = 0.04  # the same, as a share of a worker's limit


def give_back_freed_memory() -> None:
    """Call it on the thread that freed the memory, since Arrow keeps some for each."""
    pa.default_memory_pool().release_unused()
    if libc := _glibc():
        libc.malloc_trim(0)


@cache
def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


class Trimmer:
    """Memory that is given back is slow to get again, so this waits until near the highest use."""

    def __init__(self) -> None:
        self._process = psutil.Process()
        self._ceiling = self._with_slack()

    def trim_if_high(self) -> None:
        if self._process.memory_info().rss > self._ceiling:
            give_back_freed_memory()
            self._ceiling = max(self._ceiling, self._with_slack())

    def _with_slack(self) -> float:
        used = self._process.memory_info().rss
        return used + max(SLACK * used, LEAST_SLACK)


class _WorkerTrimmer:
    """Dask takes freed memory for memory in use, and spills results, or pauses, because of it."""

    def __init__(self) -> None:
        self._process = psutil.Process()
        self._least = 0  # in use since the last trim

    def trim_if_near(self, limit: float) -> None:
        used = self._process.memory_info().rss
        if used > limit / 2 and used > self._least + WORKER_SLACK * limit:
            give_back_freed_memory()
            self._least = self._process.memory_info().rss
        self._least = min(self._least, used)


_worker_trimmer = cache(_WorkerTrimmer)


def trimming(limit: float, function: Callable[..., T], *args: object) -> T:
    """Make a call on a worker that has so much memory, and then give back what it has freed."""
    result = function(*args)
    _worker_trimmer().trim_if_near(limit)
    return result


def memory_limit(root: Path = Path("/")) -> int:
    """The least of the machine's memory and the limits of this process's container or job.

    distributed has such a function, but it is slow to import, and misses the nested control groups
    that SLURM and systemd make.
    """
    limits = [psutil.virtual_memory().total]
    for file in _limit_files(root):
        with suppress(OSError, ValueError):  # absent, or "max"
            limits.append(int(file.read_text()))
    if sys.platform == "linux":
        limits.append(psutil.Process().rlimit(psutil.RLIMIT_RSS)[1])
    return min(limit for limit in limits if limit > 0)


def _limit_files(root: Path) -> Iterator[Path]:
    """Those of this process's control group and of each above it, in versions 1 and 2."""
    try:
        lines = (root / "proc/self/cgroup").read_text().splitlines()
    except OSError:
        return
    mount = root / "sys/fs/cgroup"
    for line in lines:
        _, controllers, path = line.split(":", 2)
        own = PurePosixPath(path.lstrip("/"))
        for group in (own, *own.parents):
            if not controllers:
                yield mount / group / "memory.max"
                yield mount / group / "memory.high"
            elif "memory" in controllers.split(","):
                yield mount / "memory" / group / "memory.limit_in_bytes"
