"""A run on threads gives freed memory back."""

import platform

import numpy as np
import psutil
import pytest

from factorscore.runtime.graph import call
from factorscore.runtime.threads import Threads

PIECE = 50_000  # bytes: too few for the allocator to map them apart


def leave_holes(size):
    """What is kept lies among what is freed, so the heap cannot simply shrink."""
    pieces = [np.ones(PIECE, np.uint8) for _ in range(size // PIECE)]
    return pieces[::-100]


def resident():
    return psutil.Process().memory_info().rss


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc keeps the holes")
def test_what_a_task_freed_is_gone_before_the_next():
    with Threads() as runtime:
        before = resident()
        kept = runtime.fetch(call(leave_holes, before // 2))
        assert runtime.fetch(call(resident)) < 1.2 * before
        assert all(piece.all() for piece in kept)
