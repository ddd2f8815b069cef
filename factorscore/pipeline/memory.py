"""How much memory a run takes. Its own checks and the dry run both go by these rules.

The figures are fitted to the peaks that `benchmarks/scaling.py memory` measures.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from factorscore.corpus.census import Census
from factorscore.corpus.uses import BYTES_PER_ROW
from factorscore.models.base import Model, Shape

# Dask spills at 60% of a worker's memory and pauses at 80%, and the corpus wants some too.
USABLE_MEMORY = 0.5
PAUSED_AT = 0.8

IDLE = 430e6  # a process with its libraries and kernels, and what any small run takes
WORKER = 180e6  # and for a worker, Dask's own part and the freed memory that it keeps
CORPUS_PER_USE, CORPUS_PER_FIELD = 20, 60
WORK_PER_USE = 40  # of the block that a thread is working on


class Room(Protocol):
    """What the rules need to know of a runtime."""

    def slots(self) -> int: ...

    def memory_for_each(self, tasks: int) -> float: ...


@dataclass(frozen=True)
class Machines:
    """Equal processes, which need not exist."""

    workers: int
    threads: int  # of each
    memory: float  # of each

    def slots(self) -> int:
        return self.workers * self.threads

    def memory_for_each(self, tasks: int) -> float:
        return self.memory / min(self.threads, math.ceil(tasks / self.workers))


class FitNeed(NamedTuple):
    """What each of a round's fits needs."""

    size: float  # in bytes, over all blocks
    most_tasks: int  # among which it can be split

    @classmethod
    def of(cls, model: Model, k: int, shape: Shape, blocks: int) -> "FitNeed":
        size = model.bytes_per_fit(shape.rank_limit(k), shape)
        return cls(size, blocks if model.is_distributed else 1)

    @property
    def allowance(self) -> float:
        return self.size / USABLE_MEMORY

    def tasks(self, room: Room) -> int:
        return min(self.most_tasks, room.slots())

    def at_once(self, room: Room, most: int) -> int:
        """Fits of many blocks share each task's memory. Those of one block have a task each."""
        tasks = self.tasks(room)
        for fits in range(most, 0, -1):
            if self.most_tasks > 1:
                memory = room.memory_for_each(tasks) / fits
            else:
                memory = room.memory_for_each(fits)
            if self.allowance / tasks <= memory:
                return fits
        return 0


def reading_allowance(census: Census) -> float:
    """For each thread that builds a block."""
    return BYTES_PER_ROW * census.rows / census.plan.blocks


def corpus_bytes(census: Census) -> float:
    return CORPUS_PER_USE * census.rows + CORPUS_PER_FIELD * census.fields.count


def peak_bytes(census: Census, need: FitNeed, fits: int, machines: Machines) -> float:
    """Of the fullest process, if it spilled nothing. It runs so many fits at once."""
    blocks = census.plan.blocks
    share = math.ceil(blocks / machines.workers) / blocks
    if need.most_tasks > 1:
        fitting, busy = fits * need.size * share, min(machines.threads, share * blocks)
    else:
        busy = min(machines.threads, fits)
        fitting = busy * need.size
    work = busy * WORK_PER_USE * census.rows / blocks
    return IDLE + corpus_bytes(census) * share + fitting + work
