"""How much memory this process may use.

distributed has such a function, but it is slow to import, and misses the nested control groups
that SLURM and systemd make.
"""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil


def memory_limit(root: Path = Path("/")) -> int:
    """The least of the machine's memory and the limits of this process's container or job."""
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
