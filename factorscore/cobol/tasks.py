"""Running an extraction's tasks: on a cluster, in processes of this machine, or in this one."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, as_completed
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import loky

from factorscore.cobol.caches import forget_all
from factorscore.errors import RunError
from factorscore.runtime.base import Runtime
from factorscore.runtime.graph import call

T = TypeVar("T")

PROCESSES_FROM = 4 * 2**20  # bytes of source; less is read sooner than processes start


class Tasks:
    """Reading COBOL is pure Python, which threads cannot share out. So, with no cluster, each of
    Dask's threads hands its task to a process. Those of loky need no guard in a user's script.
    """

    def __init__(self, runtime: Runtime, pool: loky.ProcessPoolExecutor | None) -> None:
        self._runtime, self._pool = runtime, pool

    def run(
        self, label: str, function: Callable[..., T], arguments: Sequence[tuple]
    ) -> Iterator[tuple[int, T]]:
        """Each task's place and result, as they end."""
        runtime = self._runtime
        step = runtime.progress.start(label, len(arguments))
        name = function.__name__.replace("_", "-")
        task = partial(self._in_process, function) if self._pool else function
        nodes = [call(task, *each, name=name) for each in arguments]
        if runtime.client is not None:
            nodes = runtime.keep(nodes)
        waits = {runtime.in_background(runtime.fetch, node): at for at, node in enumerate(nodes)}
        for done, wait in enumerate(as_completed(waits), start=1):
            yield waits[wait], wait.result()
            step.advance()
            step.note(f"{done} of {len(nodes)} batches")
        step.finish()

    def _in_process(self, function: Callable[..., T], *arguments: Any) -> T:
        assert self._pool
        try:
            return self._pool.submit(function, *arguments).result()
        except BrokenExecutor:
            raise RunError(
                "A process that was reading the source died, most likely for lack of memory."
            ) from None


@contextmanager
def tasks_on(runtime: Runtime, size: int) -> Iterator[Tasks]:
    if runtime.client is not None or runtime.slots() == 1 or size < PROCESSES_FROM:
        try:
            yield Tasks(runtime, None)
        finally:
            forget_all()
        if runtime.client is not None:
            runtime.client.run(forget_all, on_error="ignore")
        return
    pool = loky.ProcessPoolExecutor(runtime.slots())
    try:
        yield Tasks(runtime, pool)
    finally:
        pool.shutdown(kill_workers=True)  # they would take a second to free their caches
