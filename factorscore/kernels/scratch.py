"""Dense matrices for the kernels to write. Fresh memory costs as much as a product with it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from factorscore.kernels.lanes import NARROW


class _Kept(threading.local):
    room: np.ndarray | None = None  # None outside `reusing_scratch`


_kept = _Kept()


def empty_dense(height: int, width: int) -> np.ndarray:
    """It starts a cache line. And NumPy, unlike numba, asks the system for large pages."""
    room = np.empty(height * width + NARROW, np.float32)
    first = -room.ctypes.data // room.itemsize % NARROW
    return room[first : first + height * width].reshape(height, width)


def scratch_dense(height: int, width: int) -> np.ndarray:
    """As `empty_dense`, but this thread's next call may overwrite it."""
    if _kept.room is None:
        return empty_dense(height, width)
    if len(_kept.room) < height * width:
        _kept.room = empty_dense(height, width).ravel()
    return _kept.room[: height * width].reshape(height, width)


@contextmanager
def reusing_scratch() -> Iterator[None]:
    """In here, this thread's scratch matrices share one piece of memory."""
    _kept.room = np.empty(0, np.float32)
    try:
        yield
    finally:
        _kept.room = None
