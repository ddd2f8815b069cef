"""Telling Dask how large our results are: it places and spills them by size."""

import sys

import scipy.sparse as sp


class Sized:
    """Base of dataclasses that hold arrays."""

    def __sizeof__(self) -> int:
        return size_of(self)


def size_of(value: object) -> int:
    """What it holds twice counts once: a state shares its matrix with the one to go back to."""
    size, seen, waiting = 0, set(), [value]
    while waiting:
        item = waiting.pop()
        if id(item) in seen:
            continue
        seen.add(id(item))
        if isinstance(item, Sized):
            waiting += vars(item).values()
        elif isinstance(item, sp.csr_array):
            waiting += [item.data, item.indices, item.indptr]
        elif isinstance(item, dict):
            waiting += item.values()
        elif isinstance(item, list | tuple):
            waiting += item
        else:
            size += getattr(item, "nbytes", None) or sys.getsizeof(item)
    return size
