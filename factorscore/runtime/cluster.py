"""Running on a Dask cluster as its guest: nothing of it is changed, and no key of ours outlives the run."""

import math
import threading
import time
import weakref
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from dask.highlevelgraph import HighLevelGraph, MaterializedLayer
from dask.utils import key_split
from distributed import Client, Future, KilledWorker

from factorscore.errors import InputError, RunError
from factorscore.kernels.jit import needs_compiling
from factorscore.runtime import preflight
from factorscore.runtime.base import Runtime
from factorscore.runtime.graph import Node, ancestry, collection_tasks
from factorscore.runtime.progress import Progress

FILES_CHECKED = 8


class Cluster(Runtime):
    steps_per_trip = 12

    def __init__(self, client: Client, progress: Progress | None, wait: float) -> None:
        super().__init__(progress)
        self.client, self._wait = client, wait
        self._futures: weakref.WeakSet[Future] = weakref.WeakSet()
        self._lock = threading.RLock()
        self._checked: set[str] = set()
        self._threads()

    def slots(self) -> int:
        return len(self._threads())

    def memory_for_each(self, tasks: int) -> float:
        with self._connection():
            workers = self.client.scheduler_info(n_workers=-1)["workers"].values()
        busy = min(1, tasks / max(sum(worker["nthreads"] for worker in workers), 1))
        shares = (
            (worker["memory_limit"] or math.inf) / math.ceil(worker["nthreads"] * busy)
            for worker in workers
        )
        return min(shares, default=math.inf)

    def will_compile(self) -> bool:
        with self._connection():
            return any(self.client.run(needs_compiling, on_error="ignore").values())

    def check_visible(self, files: Sequence[Any]) -> None:
        sample = list(files[:: max(1, len(files) // FILES_CHECKED)])
        with self._connection():
            faults = (
                self.client.run(preflight.unreadable, sample, on_error="ignore") if sample else {}
            )
        for worker, fault in faults.items():
            if fault:
                raise InputError(
                    f"Worker {worker} cannot read {fault}. Put the input where every worker sees it: "
                    "on a shared disk under the same path, or in an object store."
                )

    def spare(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            self._futures.discard(node.held)

    def _threads(self) -> list[str]:
        """A worker's address for each of its threads. Workers are checked when first seen."""
        with self._lock, self._connection():
            workers = self.client.nthreads() or preflight.await_workers(
                self.client, self._wait, self.progress
            )
            if not self._checked.issuperset(workers):
                preflight.check_software(self.client, self.progress)
                self._checked.update(workers)
        return [address for address, threads in sorted(workers.items()) for _ in range(threads)]

    def _start(self, nodes: Sequence[Node]) -> list[Any]:
        threads, needed = self._threads(), ancestry(nodes)
        homes: dict[str | None, dict] = defaultdict(dict, {None: collection_tasks(needed)})
        for node in needed:
            if node.task is not None:
                homes[
                    None
                    if node.placement is None
                    else threads[int(node.placement * len(threads) + 1e-9)]
                ][node.key] = node.task
        # A home is a preference: a task bound to a worker would wait for ever once that worker is gone.
        layers = {
            f"factorscore-{placement}": MaterializedLayer(
                tasks, {"workers": [placement], "allow_other_workers": True} if placement else None
            )
            for placement, tasks in homes.items()
        }
        graph = HighLevelGraph(layers, {name: set() for name in layers})
        with self._lock, self._connection():
            if self._closed.is_set():
                raise CancelledError
            futures = self.client.get(graph, [node.key for node in nodes], sync=False)
            self._futures.update(futures)
        return futures

    def _values(self, held: list[Any]) -> list[Any]:
        with self._connection():
            for future in held:
                while not self._is_done(future):
                    self._threads()  # so that a cluster left with no workers ends the run
            return self.client.gather(held)

    def _is_done(self, future: Future) -> bool:
        if self._closed.is_set():
            raise CancelledError
        try:
            future.exception(timeout=1)
        except TimeoutError:
            return False
        return True

    @contextmanager
    def _connection(self) -> Iterator[None]:
        lost = RunError(
            "The connection to the scheduler was lost. Start it again, and rerun; --out resumes a run."
        )
        if self.client.status != "running":
            raise lost
        try:
            yield
        except KilledWorker as error:
            raise RunError(
                f"Workers kept dying on the task {key_split(error.task)}, most likely for lack of memory. "
                "Give them more, or lower --block-entries."
            ) from None
        except (InputError, RunError):
            raise
        except Exception:
            time.sleep(
                0 if self._closed.is_set() else 0.2
            )  # the client notices a closed connection a moment later
            if self.client.status != "running":
                raise lost from None
            raise

    def close(self) -> None:
        super().close()
        with self._lock:
            for future in list(self._futures):  # a traceback may keep them alive for long
                future.release()
