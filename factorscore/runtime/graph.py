"""Describing work: calls on other calls' results, most often one for each block."""

import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import getitem
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import dask
from dask.task_spec import List, Task, TaskRef
from dask.utils import get_default_shuffle_method

if TYPE_CHECKING:
    import dask.array as da
    import dask.dataframe as dd

T = TypeVar("T")

FAN_IN = 8


@dataclass(eq=False)
class Node(Generic[T]):
    """A call yet to be made or, once a runtime keeps it, its result.

    `placement` says which worker it prefers, from 0 for the first towards 1 for the last. Work on
    one block always has the same placement, so blocks stay put.
    """

    key: tuple[str, str]
    task: Task | None = None
    needs: Sequence["Node"] = ()
    placement: float | None = None
    held: Any = field(default=None, repr=False)  # the value on threads, a Future on a cluster
    graph: Mapping | None = field(default=None, repr=False)  # if it is part of a Dask collection
    is_inline: bool = False

    def part(self, index: int) -> "Node":
        """One item of the result, under its own key so that the rest need not travel with it."""
        return call(getitem, self, index, name=f"{self.key[0]}-part", placement=self.placement)


class PerBlock(list[Node[T]]):
    """One node for each block."""

    def part(self, index: int) -> "PerBlock":
        return PerBlock(node.part(index) for node in self)

    def inline(self) -> "PerBlock[T]":
        """The same calls, made anew inside each task that takes their results.

        It suits results that are large, and quick to make or taken only once. As tasks of their
        own, a worker would make them all before the first is taken, and spill them.
        """
        return PerBlock(replace(node, is_inline=True) for node in self)


def call(
    function: Callable[..., T],
    *args: object,
    name: str | None = None,
    placement: float | None = None,
) -> Node[T]:
    """A call in which nodes, and lists of nodes, stand for their results.

    The name, by default the function's, shows on the dashboard.
    """
    needs: list[Node] = []
    arguments = [_refer(argument, needs) for argument in args]
    # A key is never reused, so runs cannot share, or release, each other's results.
    key = (name or function.__name__.strip("_").replace("_", "-"), uuid.uuid4().hex)
    return Node(key, Task(key, function, *arguments), needs, placement)


def _refer(argument: object, needs: list[Node]) -> object:
    """Not a closure: one that calls itself is a cycle, which keeps results until a collection."""
    if isinstance(argument, Node) and argument.is_inline:
        needs.extend(argument.needs)
        return argument.task
    if isinstance(argument, Node):
        needs.append(argument)
        return TaskRef(argument.key)
    if isinstance(argument, list) and argument and isinstance(argument[0], Node | list):
        return List(*(_refer(item, needs) for item in argument))
    return argument


def each(function: Callable[..., T], *args: object) -> PerBlock[T]:
    """One call for each block. A PerBlock gives each its own item; other arguments go to all."""
    blocks = next(len(argument) for argument in args if isinstance(argument, PerBlock))
    calls = PerBlock[T]()
    for block in range(blocks):
        own = [arg[block] if isinstance(arg, PerBlock) else arg for arg in args]
        calls.append(call(function, *own, placement=block / blocks))
    return calls


def by_block(arguments: Iterable[Any]) -> PerBlock:
    """Any argument that differs from block to block, such as a number or a list of nodes."""
    return PerBlock(arguments)


def partitions(frame: "dd.DataFrame") -> PerBlock:
    """The partitions of a Dask DataFrame, as inputs to calls."""
    method = get_default_shuffle_method()
    if method == "disk":  # Dask's choice without a default client, which loses rows across hosts
        method = "tasks"
    with dask.config.set({"dataframe.shuffle.method": method}):
        frame = frame.optimize()
        graph = frame.__dask_graph__()
    return PerBlock(Node(key, graph=graph) for key in frame.__dask_keys__())


def row_chunks(array: "da.Array") -> PerBlock:
    """For each run of rows of a Dask matrix, the list of its chunks, as inputs to calls."""
    (optimised,) = dask.optimize(array)
    graph = dict(optimised.__dask_graph__())
    return by_block([Node(key, graph=graph) for key in row] for row in optimised.__dask_keys__())


def exchange(parcels: Sequence[Node], destinations: int) -> PerBlock:
    """Each sender has a parcel for each destination. Gives each destination's list of parcels."""
    return by_block([sender.part(i) for sender in parcels] for i in range(destinations))


def tree(merge: Callable[[list[T]], T], nodes: Sequence[Node[T]], name: str) -> Node[T]:
    """Merge neighbours, a few at a time, until one node is left."""
    while len(nodes) > 1:
        groups = [list(nodes[i : i + FAN_IN]) for i in range(0, len(nodes), FAN_IN)]
        nodes = [call(merge, group, name=name, placement=group[0].placement) for group in groups]
    return nodes[0]


def ancestry(nodes: Iterable[Node]) -> list[Node]:
    """These nodes, and all that they need as far back as results already kept."""
    found: dict[tuple[str, str], Node] = {}
    waiting = list(nodes)
    while waiting:
        node = waiting.pop()
        if node.key not in found:
            found[node.key] = node
            waiting.extend(node.needs)
    return list(found.values())


def collection_tasks(nodes: Iterable[Node]) -> dict:
    """The tasks behind those nodes that are parts of Dask collections."""
    graphs = {id(node.graph): node.graph for node in nodes if node.graph is not None}
    return {key: task for graph in graphs.values() for key, task in graph.items()}
