"""Running on a Dask cluster as its guest: we change nothing, and no key outlives the run."""

import math
import threading
import time
import weakref
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from dask.highlevelgraph import HighLevelGraph, MaterializedLayer
from dask.task_spec import Task
from dask.utils import key_split
from distributed import Client, Future, KilledWorker, get_worker, rejoin, secede
from distributed.client import FutureCancelledError

from factorscore.errors import InputError, RunError
from factorscore.io.files import File
from factorscore.kernels.jit import needs_compiling
from factorscore.runtime import preflight
from factorscore.runtime.base import Runtime, T
from factorscore.runtime.graph import Node, ancestry, collection_tasks
from factorscore.runtime.memory import trimming
from factorscore.runtime.progress import Progress
from factorscore.runtime.sealing import Sealer
from factorscore.runtime.workers import Workers

FILES_CHECKED = 8
CONNECTION_LOST = (
    "The connection to the scheduler was lost. Check the network and the scheduler, and run "
    "again: `out` resumes a run."
)


class Cluster(Runtime):
    steps_per_trip = 6
    trips_at_once = 2  # so that workers do not wait while the client hears how the last one went
    client: Client

    def __init__(self, client: Client, progress: Progress | None, wait: float) -> None:
        super().__init__(progress)
        self.client = client
        self._workers = Workers(client, self.progress, wait, self._closed)
        self._futures: weakref.WeakSet[Future] = weakref.WeakSet()
        self._lock = threading.Lock()
        self._has_seceded = _free_this_thread()
        try:
            self._threads()
        except BaseException:
            self.close()
            raise

    def slots(self) -> int:
        return len(self._threads())

    def memory_for_each(self, tasks: int) -> float:
        with self._reporting():
            workers = self._workers.current()
        busy_share = min(1, tasks / sum(worker.threads for worker in workers))
        return min(worker.memory / math.ceil(worker.threads * busy_share) for worker in workers)

    def make_room(self, size: float, most_tasks: int) -> None:
        def has_room() -> bool:
            tasks = min(most_tasks, self.slots())
            return size / tasks <= self.memory_for_each(tasks)

        if has_room() or size / most_tasks > self.memory_for_each(1):
            return
        threads = math.ceil(size / self.memory_for_each(self.slots()))
        if self.slots() < threads <= most_tasks:
            with self._reporting():
                self._workers.grow(threads, has_room)

    def will_compile(self) -> bool:
        with self._reporting():
            return any(self.client.run(needs_compiling, on_error="ignore").values())

    def check_visible(self, files: Sequence[File]) -> None:
        if not files:
            return
        sealer = Sealer()
        sample = sealer.dumps(list(files[:: max(1, len(files) // FILES_CHECKED)]))
        with self._reporting():
            self._workers.require(sealer.packages)
            preflight.check_files(self.client, set(self._threads()), sample)

    def spare(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            self._futures.discard(node.held)

    def stream(self, nodes: Sequence[Node[T]]) -> Iterator[T]:
        """The workers make the next results while the client takes this one."""
        ahead = self.slots() + 1
        started = deque(self.keep(nodes[:ahead]))
        for node in nodes[ahead:]:
            yield self.fetch(started.popleft())
            started += self.keep([node])
        while started:
            yield self.fetch(started.popleft())

    def close(self) -> None:
        super().close()
        self._workers.release()
        with self._lock:
            for future in list(self._futures):  # a traceback may keep them alive for long
                future.release()
        if self._has_seceded:
            self._has_seceded = False
            rejoin()

    def _threads(self) -> list[str]:
        """A worker's address for each of its threads."""
        with self._reporting():
            workers = self._workers.current()
        return [worker.address for worker in workers for _ in range(worker.threads)]

    def _start(self, nodes: Sequence[Node]) -> list[Future]:
        sealer = Sealer()
        with self._reporting():
            memory = min(worker.memory for worker in self._workers.current())
        graph = _placed_graph(ancestry(nodes), self._threads(), memory, sealer)
        with self._reporting():
            self._workers.require(sealer.packages)
            with self._lock:
                if self._closed.is_set():
                    raise CancelledError
                futures = self.client.get(graph, [node.key for node in nodes], sync=False)
                self._futures.update(futures)
        return futures

    def _values(self, held: list[Future]) -> list[Any]:
        with self._reporting():
            for future in held:
                while not self._is_done(future):
                    self._workers.current()  # so that a cluster left with no workers ends the run
            return self.client.gather(held)

    def _is_done(self, future: Future) -> bool:
        """Waits a second at most."""
        if self._closed.is_set():
            raise CancelledError
        try:
            error = future.exception(timeout=1)
        except TimeoutError:
            return False
        if isinstance(error, ImportError):
            raise RunError(
                f"A worker lacks a package that this run needs ({error}). "
                "Install the same packages on every worker."
            )
        return True

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """Turn the ways in which a cluster fails into short errors."""
        if self.client.status != "running":
            raise RunError(CONNECTION_LOST)
        try:
            yield
        except (InputError, RunError):
            raise
        except KilledWorker as error:
            raise RunError(
                f"Workers kept dying on the task {key_split(error.task)}, most likely for lack of "
                "memory. Give them more, or lower `block_entries`."
            ) from None
        except Exception as error:
            if self._closed.is_set():
                raise
            time.sleep(0.2)  # the client notices a closed connection a moment later
            if self.client.status != "running" or isinstance(error, FutureCancelledError):
                raise RunError(CONNECTION_LOST) from None
            raise


def _placed_graph(
    nodes: Sequence[Node], threads: Sequence[str], memory: float, sealer: Sealer
) -> HighLevelGraph:
    """A layer for each worker, and one for the tasks that may run anywhere."""
    anywhere = sealer.collection(collection_tasks(nodes))
    by_worker: dict[str, dict] = defaultdict(dict)
    for node in nodes:
        if node.task is None:
            continue
        task = sealer.task(Task(node.key, trimming, memory, node.task.func, *node.task.args))
        if node.placement is None:
            anywhere[node.key] = task
        else:
            address = threads[int(node.placement * len(threads) + 1e-9)]
            by_worker[address][node.key] = task
    layers = {"factorscore": MaterializedLayer(anywhere)}
    for address, tasks in by_worker.items():
        # Only a preference: a task bound to a worker would wait for ever once that one is gone.
        preference = {"workers": [address], "allow_other_workers": True}
        layers[f"factorscore-{address}"] = MaterializedLayer(tasks, preference)
    return HighLevelGraph(layers, {name: set() for name in layers})


def _free_this_thread() -> bool:
    """A run inside a task gives up the task's slot, or its own tasks might never get one."""
    try:
        get_worker()
        secede()
    except (ValueError, KeyError):  # not in a task, or the task has done so already
        return False
    return True
