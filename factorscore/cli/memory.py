"""Allocator settings for a command that steers a cluster, and for the workers that it starts.

A run on threads does without them, since they slow it by a fifth: see `runtime.memory.Trimmer`.
"""

import ctypes
import os
import platform

import pyarrow as pa

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def return_freed_memory() -> None:
    """Otherwise Arrow and each thread's heap keep what they once held: a third more at the peak."""
    if os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system") == "system":
        pa.set_memory_pool(pa.system_memory_pool())
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 4 << 20)
        mallopt(_M_TRIM_THRESHOLD, 16 << 20)
