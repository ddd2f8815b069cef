"""How kernels are compiled, cached and called."""

from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numba
import numpy as np

P = ParamSpec("P")
R = TypeVar("R")

# Sums may be reordered to vectorise them; infinities must keep their meaning.
_FAST = {"reassoc", "contract", "nsz", "arcp"}
_compiler: Any = partial(numba.njit, nogil=True, error_model="numpy", fastmath=_FAST)
_cache_folders: set[str] = set()


def helper(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function that only kernels call."""
    return _compiler(no_cpython_wrapper=True, no_cfunc_wrapper=True)(function)


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function that Python calls. It sees its arrays read-only.

    So it cannot spoil a task's input, and arrays that crossed the network need no second compilation.
    """
    try:
        compiled = _compiler(cache=True, no_cfunc_wrapper=True)(function)
        _cache_folders.add(compiled.stats.cache_path)
    except RuntimeError:  # nowhere to write a cache, as in many containers
        compiled = _compiler(no_cfunc_wrapper=True)(function)

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        return compiled(*map(_read_only, args), **kwargs)

    call.compiled = compiled  # type: ignore[attr-defined]
    return call


def inside(function: Callable[P, R]) -> Callable[P, R]:
    """A kernel in the form that another kernel can call."""
    return function.compiled  # type: ignore[attr-defined]


def nothing_is_cached() -> bool:
    """Whether this installation has yet to compile its kernels."""
    return not any(next(Path(folder).glob("nmf.*.nbi"), None) for folder in _cache_folders)


def _read_only(argument: Any) -> Any:
    if isinstance(argument, np.ndarray):
        view = (
            argument.view()
            if argument.flags.c_contiguous and argument.flags.aligned
            else argument.copy()
        )
        view.flags.writeable = False
        return view
    if isinstance(argument, tuple):
        return argument._make(map(_read_only, argument))  # type: ignore[attr-defined]
    return argument
