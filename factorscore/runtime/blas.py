"""One BLAS thread inside our tasks: Dask owns the cores, and sums must not depend on their number.

Some libraries have a limit for each thread, and others one for the process. Tasks overlap and end
in any order, so threadpoolctl's own `with` block would leave the wrong limit behind.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module

from threadpoolctl import LibController, ThreadpoolController

Limits = dict[LibController, int]

_lock = threading.Lock()
_tasks_inside = 0
_users_limits: Limits = {}


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit BLAS to one thread. The last task to leave puts the user's limits back."""
    global _tasks_inside, _users_limits
    with _lock:
        before = {library: library.num_threads for library in _blas().lib_controllers}
        if _tasks_inside == 0:
            _users_limits = before
        _set_limits(dict.fromkeys(before, 1))
        _tasks_inside += 1
    try:
        yield
    finally:
        with _lock:
            _tasks_inside -= 1
            _set_limits(_of_this_thread(before) if _tasks_inside else _users_limits)


@cache
def _blas() -> ThreadpoolController:
    import_module("scipy.linalg")  # it brings a BLAS of its own, which numba calls
    return ThreadpoolController().select(user_api="blas")


def _of_this_thread(limits: Limits) -> Limits:
    own = {}
    for library, threads in limits.items():
        if library.internal_api == "mkl" or getattr(library, "threading_layer", "") == "openmp":
            own[library] = threads
    return own


def _set_limits(limits: Limits) -> None:
    changes = [library for library, threads in limits.items() if library.num_threads != threads]
    for library in changes:
        library.set_num_threads(limits[library])
    if changes:
        # threadpoolctl now ignores all other threads, until this one leaves a `with` block.
        with _blas().limit(limits=None):
            pass
