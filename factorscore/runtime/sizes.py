"""Telling Dask how large our results are: it places and spills them by size."""

import sys

import numpy as np
import scipy.sparse as sp


class Sized:
    """Base of dataclasses that hold arrays."""

    def __sizeof__(self) -> int:
        return size_of(list(vars(self).values()))


def size_of(value: object) -> int:
    if isinstance(value, np.ndarray):
        return value.nbytes
    if isinstance(value, sp.csr_array):
        return size_of([value.data, value.indices, value.indptr])
    if isinstance(value, dict):
        return size_of(list(value.values()))
    if isinstance(value, list | tuple):
        return sum(map(size_of, value))
    return getattr(value, "nbytes", None) or sys.getsizeof(value)
