"""Bounded caches, which let a process read each copybook once, and are emptied after a run."""

from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar, cast

Function = TypeVar("Function", bound=Callable)

_clearers: list[Callable[[], None]] = []


def remembered(most: int) -> Callable[[Function], Function]:
    """Keep a function's latest results."""

    def decorate(function: Function) -> Function:
        cached = lru_cache(maxsize=most)(function)
        _clearers.append(cached.cache_clear)
        return cast(Function, cached)

    return decorate


def forget_all() -> None:
    for clear in _clearers:
        clear()
