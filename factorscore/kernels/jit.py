"""How kernels are compiled and called."""

import inspect
from collections.abc import Callable
from functools import cache, partial, wraps
from typing import Any, ParamSpec, TypeVar

import numba
import numpy as np

from factorscore.kernels.cache import QuickCache, is_empty, our_locator

P = ParamSpec("P")
R = TypeVar("R")

# Sums may be reordered to vectorise them; infinities must keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}
_compiler: Callable[..., Any] = partial(
    numba.njit, nogil=True, error_model="numpy", fastmath=_FAST_MATH, no_cfunc_wrapper=True
)
_dispatchers: list[numba.core.dispatcher.Dispatcher] = []


def helper(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function that only kernels call."""
    return _compiler(no_cpython_wrapper=True)(function)


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """A helper for inner loops. It counts no references, so it cannot make or return an array."""
    return _compiler(no_cpython_wrapper=True, forceinline=True, _nrt=False)(function)


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function that Python calls. Arrays are read-only, unless passed by keyword.

    So it cannot spoil a task's input, and arrays that crossed the network need no second
    compilation.
    """
    return _callable(function, _compiler)


def loop(function: Callable[P, R]) -> Callable[P, R]:
    """A kernel that makes and returns no array, and so compiles in half the time."""
    return _callable(function, partial(_compiler, _nrt=False))


def _callable(function: Callable[P, R], compiler: Callable[..., Any]) -> Callable[P, R]:
    try:
        with our_locator():
            compiled = compiler(cache=True)(function)
            compiled._cache = QuickCache(function)  # should numba rename it, its own cache stays
    except RuntimeError:  # nowhere to keep a cache, as in many containers
        compiled = compiler()(function)
    _dispatchers.append(compiled)

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        arguments = [_read_only(argument) for argument in args]
        try:
            return compiled(*arguments, **kwargs)
        except OSError:  # the cache is full or read-only, but numba has the code in memory now
            return compiled(*arguments, **kwargs)

    return call


def inside(function: Callable[P, R]) -> Callable[P, R]:
    """A kernel in the form that another kernel can call."""
    return _shared_helper(inspect.unwrap(function))


_shared_helper = cache(helper)


def needs_compiling() -> bool:
    """Whether this process has no kernel yet, in memory or in the cache."""
    return is_empty() and not any(dispatcher.signatures for dispatcher in _dispatchers)


def _read_only(argument: Any) -> Any:
    if isinstance(argument, np.ndarray):
        is_plain = argument.flags.c_contiguous and argument.flags.aligned
        view = argument.view() if is_plain else argument.copy()
        view.flags.writeable = False
        return view
    if isinstance(argument, tuple):  # a named tuple of arrays
        return type(argument)(*map(_read_only, argument))
    return argument
