"""Packing tasks so that they are unpickled only while they run.

Dask unpickles a task on the scheduler and as it reaches a worker. If a package is missing there,
the worker exits and logs the whole pickle, credentials included. A sealed task holds only the
standard library's functions and bytes, so it fails like any other, with an ImportError.
"""

import io
import operator
import pickle
import sys
from collections.abc import Mapping
from functools import partial
from types import BuiltinFunctionType, FunctionType
from typing import Any

import cloudpickle
import dask.core
from dask.task_spec import DataNode, GraphNode, List, Task, TaskRef
from dask.typing import Key
from distributed import futures_of


class Sealer:
    """Seals the tasks of one graph. `packages` are those that a worker needs to open them."""

    def __init__(self) -> None:
        self.packages: set[str] = set()
        # An object that many tasks share is sent once. Holding it keeps its id from being reused.
        self._sealed: dict[int, tuple[object, Task]] = {}

    def task(self, task: Task) -> Task:
        """One of our own tasks, whose arguments are plain values or references."""
        args = [self._argument(value) for value in task.args]
        kwargs = {name: self._argument(value) for name, value in task.kwargs.items()}
        return Task(task.key, operator.call, self._argument(task.func), *args, **kwargs)

    def collection(self, graph: Mapping) -> dict:
        """The graph of a Dask collection, whose tasks may take any form."""
        sealed = {}
        for key, task in graph.items():
            if isinstance(task, GraphNode | TaskRef) and type(task) not in (Task, DataNode):
                sealed[key] = task  # the scheduler must read a future, or a shuffle's barrier
                continue
            needs = _dependencies(graph, key)
            run = self._argument(partial(_run_foreign, key, task, needs))
            sealed[key] = Task(key, operator.call, run, List(*map(TaskRef, needs)))
        return sealed

    def dumps(self, value: object) -> bytes:
        stream = io.BytesIO()
        _NotingPickler(stream, self.packages).dump(value)
        return stream.getvalue()

    def _argument(self, value: object) -> Any:
        if isinstance(value, List):
            return List(*map(self._argument, value.args))
        if isinstance(value, Task):  # an inline call
            return self.task(value)
        if isinstance(value, GraphNode | TaskRef) or type(value) in (int, float, bool, type(None)):
            return value
        if id(value) not in self._sealed:
            # Logs show a task's arguments, but not those of a partial.
            opener = Task(None, partial(pickle.loads, self.dumps(value)))
            self._sealed[id(value)] = (value, opener)
        return self._sealed[id(value)][1]


def _dependencies(graph: Mapping, key: Key) -> list[Key]:
    task = graph[key]
    if isinstance(task, GraphNode):
        return list(task.dependencies)
    futures = {future.key for future in futures_of(task)}
    return list(dask.core.get_dependencies(graph, key) | futures)


def _run_foreign(key: Key, task: object, needs: list[Key], values: list) -> object:
    known = dict(zip(needs, values, strict=True))
    (result,) = dask.core.get({key: task}, [key], cache=known)
    return result


class _NotingPickler(cloudpickle.Pickler):
    """Notes the package of each class and function that it pickles by name."""

    def __init__(self, stream: io.BytesIO, packages: set[str]) -> None:
        super().__init__(stream)
        self._packages = packages

    def reducer_override(self, value: object) -> object:
        reduced = super().reducer_override(value)
        is_code = isinstance(value, type | FunctionType | BuiltinFunctionType)
        if is_code and reduced is NotImplemented:
            self._note(value)
            if isinstance(value, type) and value.__module__.startswith("factorscore."):
                for base in value.__bases__:  # ours may extend a class of an optional package
                    self._note(base)
        return reduced

    def _note(self, code: object) -> None:
        package = (code.__module__ or "builtins").partition(".")[0]
        if package not in sys.stdlib_module_names:
            self._packages.add(package)
