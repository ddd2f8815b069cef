"""The names of runs, which say when and where each began."""

import hashlib
import os
import re
import socket
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil

ABANDONED_AFTER = timedelta(days=3)
RUN = r"runs/(\d{8}T\d{6}Z)-([0-9a-f]{8})-(\d+)-[0-9a-f]{4}"  # time, machine, process

_STAMP = "%Y%m%dT%H%M%SZ"


def new_run_name() -> str:
    return f"runs/{datetime.now(UTC):{_STAMP}}-{_machine()}-{os.getpid()}-{uuid.uuid4().hex[:4]}"


def is_abandoned(run: str) -> bool:
    """Its process is known to have ended, or it began days ago."""
    stamp, machine, pid = re.findall(RUN, run)[0]
    if machine == _machine() and not psutil.pid_exists(int(pid)):
        return True
    started = datetime.strptime(stamp, _STAMP).replace(tzinfo=UTC)
    return datetime.now(UTC) - started > ABANDONED_AFTER


def _machine() -> str:
    """Equal for processes that see each other's numbers, which containers of one host do not."""
    namespace = Path("/proc/self/ns/pid")
    identity = f"{socket.gethostname()}/{namespace.stat().st_ino if namespace.exists() else ''}"
    return hashlib.sha256(identity.encode()).hexdigest()[:8]
