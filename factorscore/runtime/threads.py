"""Running on Dask's threaded scheduler, which opens no socket."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import dask.threaded
from dask.system import CPU_COUNT
from dask.task_spec import DataNode

from factorscore.runtime.base import Runtime
from factorscore.runtime.graph import Node, ancestry, collection_tasks
from factorscore.runtime.memory import Trimmer, memory_limit
from factorscore.runtime.progress import Progress


class _Pool(ThreadPoolExecutor):
    """Each thread's heap would keep all that it once held: a quarter more at the peak."""

    def __init__(self, threads: int) -> None:
        super().__init__(threads, "factorscore")
        self._trimmer = Trimmer()

    def submit(self, task: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future:
        def run() -> Any:
            self._trimmer.trim_if_high()
            return task(*args, **kwargs)

        return super().submit(run)


class Threads(Runtime):
    steps_per_trip = 2

    def __init__(
        self,
        progress: Progress | None = None,
        threads: int | None = None,
        memory: int | None = None,
    ) -> None:
        super().__init__(progress)
        self._threads = threads or dask.config.get("num_workers", None) or CPU_COUNT
        self._memory = memory or memory_limit()
        self._pool = _Pool(self._threads)

    def slots(self) -> int:
        return self._threads

    def memory_for_each(self, tasks: int) -> float:
        return self._memory / min(tasks, self._threads)

    def close(self) -> None:
        super().close()
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _start(self, nodes: Sequence[Node]) -> list[Any]:
        needed = ancestry(nodes)
        graph = {node.key: node.task or DataNode(node.key, node.held) for node in needed}
        graph |= collection_tasks(needed)
        keys = [node.key for node in nodes]
        # Other graphs run beside this one, and Dask's global callbacks are not thread-safe.
        return list(dask.threaded.get(graph, keys, pool=self._pool, callbacks=()))

    def _values(self, held: list[Any]) -> list[Any]:
        return held
