"""What every runtime offers."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, Self, TypeVar

from factorscore.io.files import File
from factorscore.kernels.jit import needs_compiling
from factorscore.runtime.graph import Node, PerBlock, tree
from factorscore.runtime.progress import Progress
from factorscore.runtime.sums import add_all

if TYPE_CHECKING:
    from distributed import Client

T = TypeVar("T")

FEWEST_JOBS, MOST_JOBS = 2, 16  # client threads that steer graphs at once


class Runtime(ABC):
    """Runs the graphs of one run. Several client threads may call it at once."""

    steps_per_trip: int  # merges in each graph of an iterative fit
    trips_at_once = 1  # such graphs that are under way
    client: "Client | None" = None

    def __init__(self, progress: Progress | None) -> None:
        self.progress = progress or Progress()
        self._closed = threading.Event()
        self._jobs: ThreadPoolExecutor | None = None
        self._waits = ThreadPoolExecutor(1, "factorscore-wait")

    @abstractmethod
    def slots(self) -> int:
        """How many tasks can run at once."""

    @abstractmethod
    def memory_for_each(self, tasks: int) -> float:
        """The bytes that each of so many tasks may use, when as many as can run at once."""

    @abstractmethod
    def _start(self, nodes: Sequence[Node]) -> list[Any]:
        """Run a graph, and give what `Node.held` holds."""

    @abstractmethod
    def _values(self, held: list[Any]) -> list[Any]:
        """Wait for results, and bring them here."""

    def check_visible(self, files: Sequence[File]) -> None:  # noqa: B027
        """Raise unless these files can be seen wherever tasks run."""

    def make_room(self, size: float, most_tasks: int) -> None:  # noqa: B027
        """Grow, if possible and needed, to hold so many bytes split among at most so many tasks."""

    def will_compile(self) -> bool:
        """Whether the kernels have yet to be compiled wherever tasks run."""
        return needs_compiling()

    def spare(self, nodes: Sequence[Node]) -> None:  # noqa: B027
        """Let these kept results outlive the runtime."""

    def keep_all(self, *groups: Sequence[Node]) -> list[PerBlock]:
        """Compute nodes as one graph. The results stay where they are while the new nodes live."""
        if self._closed.is_set():
            raise CancelledError
        waiting = [node for group in groups for node in group if node.task is not None]
        results = self._start(waiting) if waiting else []
        kept: dict[Node, Node] = {}
        for node, held in zip(waiting, results, strict=True):
            kept[node] = Node(node.key, placement=node.placement, held=held)
        return [PerBlock(kept.get(node, node) for node in group) for group in groups]

    def keep(self, nodes: Sequence[Node[T]]) -> PerBlock[T]:
        return self.keep_all(nodes)[0]

    def fetch_all(self, nodes: Sequence[Node[T]]) -> list[T]:
        """Compute nodes, and bring their results to the client."""
        return self._values([node.held for node in self.keep(nodes)])

    def fetch(self, node: Node[T]) -> T:
        return self.fetch_all([node])[0]

    def stream(self, nodes: Sequence[Node[T]]) -> Iterator[T]:
        """Bring results to the client one at a time, for when it could not hold them all."""
        return map(self.fetch, nodes)

    def total(self, parts: Sequence[Node[T]]) -> T:
        """Add up partial results on the workers, and bring the sum to the client."""
        return self.fetch(tree(add_all, parts, f"{parts[0].key[0]}-sum"))

    def in_background(self, job: Callable[..., T], *args: object) -> Future[T]:
        """Steer a chain of graphs from another client thread, so that it overlaps with others."""
        if self._jobs is None:
            threads = min(max(self.slots(), FEWEST_JOBS), MOST_JOBS)
            self._jobs = ThreadPoolExecutor(threads, "factorscore-job")
        return self._jobs.submit(job, *args)

    def awaiting(self, job: Callable[..., T], *args: object) -> Future[T]:
        """As `in_background`, for a job that mostly waits for others, and must not hold them up."""
        return self._waits.submit(job, *args)

    def close(self) -> None:
        """Stop submitting. Tasks that are running end by themselves within about a second."""
        self._closed.set()
        for threads in filter(None, (self._jobs, self._waits)):
            threads.shutdown(wait=False, cancel_futures=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
