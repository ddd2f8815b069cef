"""The workers of a cluster, which come and go."""

import math
import threading
import time
import uuid
from collections.abc import Callable, Collection
from concurrent.futures import CancelledError
from typing import NamedTuple

import dask
from dask.utils import parse_timedelta
from distributed import Client, Future

from factorscore.errors import RunError
from factorscore.runtime import preflight
from factorscore.runtime.progress import Progress

REFRESH_SECONDS = 1.0  # asking before each graph would cost a round trip
FIXED_SIZE = "factorscore-fixed-size"  # metadata on a scheduler of our own, which never grows


class Worker(NamedTuple):
    address: str
    threads: int
    memory: float


class Workers:
    """Knows who is there, checks each one when it is first seen, and waits for more."""

    def __init__(
        self, client: Client, progress: Progress, wait: float, closed: threading.Event
    ) -> None:
        self._client = client
        self._progress = progress
        self._wait = wait
        self._closed = closed
        self._lock = threading.RLock()
        self._workers: list[Worker] = []
        self._refreshed = -math.inf
        self._packages: set[str] = set()  # others that tasks have needed, and all workers have
        self._demand: list[Future] = []

    def current(self) -> list[Worker]:
        """One worker or more, in the order of their addresses."""
        with self._lock:
            if time.monotonic() - self._refreshed > REFRESH_SECONDS:
                self._refresh()
            if not self._workers and not self.grow(1, lambda: bool(self._workers)):
                raise RunError(
                    f"The cluster has had no workers for {self._wait:g} s. Start some, or wait "
                    "longer: --wait on the command line, client.wait_for_workers(1) in Python."
                )
            return self._workers

    def require(self, packages: Collection[str]) -> None:
        """Raise unless every worker can import these."""
        with self._lock:
            new = set(packages) - {"factorscore", *preflight.MUST_MATCH, *self._packages}
            if new:
                addresses = [worker.address for worker in self.current()]
                preflight.check_packages(self._client, addresses, new)
                self._packages |= new

    def grow(self, threads: int, is_enough: Callable[[], bool]) -> bool:
        """Ask for so many threads in all, and wait for as long as workers keep coming."""
        with self._lock:
            if self._workers and self._client.get_metadata(FIXED_SIZE, False):
                return False
            wanted = "a worker" if threads == 1 else f"workers with {threads} threads in all"
            self._progress.say(f"Waiting up to {self._wait:g} s for {wanted}")
            self._signal_demand(threads)
            most_seen = len(self._workers)
            deadline = time.monotonic() + self._wait
            while time.monotonic() < deadline:
                if self._closed.wait(0.1):
                    raise CancelledError
                self._refresh()
                if is_enough():
                    return True
                if len(self._workers) > most_seen:
                    most_seen = len(self._workers)
                    deadline = time.monotonic() + self._wait
            return False

    def release(self) -> None:
        for future in self._demand:
            future.release()

    def _refresh(self) -> None:
        known = {worker.address for worker in self._workers}
        if not known or self._client.nthreads().keys() != known:
            found = self._client.scheduler_info(n_workers=-1)["workers"]
            if joined := found.keys() - known:
                preflight.check_software(self._client, joined, self._progress)
                if self._packages:
                    preflight.check_packages(self._client, joined, self._packages)
            self._workers = [
                Worker(address, facts["nthreads"], facts["memory_limit"] or math.inf)
                for address, facts in sorted(found.items())
            ]
        self._refreshed = time.monotonic()

    def _signal_demand(self, threads: int) -> None:
        """An adaptive cluster sizes itself by the work that waits.

        So we queue tasks that no worker can run. They take no thread, and keep the cluster from
        shrinking until the run ends.
        """
        for_each_thread = parse_timedelta(dask.config.get("distributed.adaptive.target-duration"))
        of_a_task = parse_timedelta(dask.config.get("distributed.scheduler.unknown-task-duration"))
        tasks = 1 if threads == 1 else math.ceil(threads * for_each_thread / of_a_task)
        missing = range(len(self._demand), tasks)
        keys = [("await-workers", uuid.uuid4().hex) for _ in missing]
        if keys:
            self._demand += self._client.map(abs, missing, key=keys, resources={"never": 1})
