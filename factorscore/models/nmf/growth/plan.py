"""What the merge knows of a growing fit, and how each part of it descends.

Each part is a short run of the usual NMF iteration.
"""

from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from factorscore.models.nmf.schedule import Schedule, gains_little

MOST_WAVES = 5
LEAST_WAVE_GAIN = 0.02  # of the explained sum of squares, in two waves
ITERATIONS = 3  # of a wave, and of the polish. Each begins with H, since W is as pruning left it.
# Growth keeps only large loadings, and few of them, which is fast and keeps factors apart.
FLOOR, MOST_LOADINGS = 0.15, 5
# The softening lets a paragraph resemble many factors a little, which ranks unseen uses better.
SOFT_FLOOR, SOFT_ROW_LOADINGS, SOFT_COLUMN_LOADINGS = 0.01, 16, 128
SAMPLE_FLOOR = 0.05  # of a refit whose cells are not ranked: smaller loadings hardly move a cosine
# Its ridge is the unexplained share of the matrix, so that an exact fit stays exact, times this
# multiple of this power of a row's or column's uses. A short paragraph says least about itself.
ROW_RIDGE, ROW_RIDGE_POWER = 50.0, -1.5
COLUMN_RIDGE, COLUMN_RIDGE_POWER = 0.25, 0.4


class Part(Enum):
    WAVE = auto()  # new factors are seeded, all are fitted, and some are pruned
    POLISH = auto()  # the same with no seeds, to prune those that only looked useful at first
    MENDING = auto()  # the remaining factors take over the fields of the pruned
    SOFTENING = auto()
    END = auto()  # W once more, so that paragraphs get the factors whose fields have just spread


class Limits(NamedTuple):
    """As in `SparseStep`."""

    most: int
    overlap: np.ndarray


@dataclass(frozen=True)
class Plan:
    max_iter: int
    ranks_cells: bool  # so its small loadings matter
    squares: float  # of the weighted matrix
    shared_columns: int
    part: Part = Part.WAVE
    factors: int = 0  # that the last pruning left
    iterations: int = 0  # of the parts before this one
    explained: tuple[float, ...] = ()  # after each part, up to the softening

    def after(self, schedule: Schedule) -> "Plan":
        """The plan for the part that follows this one, which ran so."""
        plan = replace(self, iterations=self.iterations + schedule.iterations)
        if self.part == Part.SOFTENING:
            return replace(plan, part=Part.END)
        explained = (*self.explained, schedule.explained[-1])
        plan = replace(plan, explained=explained)
        if self.part == Part.POLISH:
            return replace(plan, part=Part.MENDING)
        if self.part == Part.MENDING:
            return replace(plan, part=Part.SOFTENING)
        if len(explained) >= MOST_WAVES or gains_little(explained, LEAST_WAVE_GAIN, window=2):
            return replace(plan, part=Part.POLISH)
        return plan

    def schedule(self) -> Schedule:
        iterations = ITERATIONS if self.part in (Part.WAVE, Part.POLISH) else 1
        floor = FLOOR
        if self.part == Part.SOFTENING:
            floor = SOFT_FLOOR if self.ranks_cells else SAMPLE_FLOOR
        return Schedule(min(iterations, self.max_iter - self.iterations), floor, fine_from=0)

    def row_limits(self, uses: np.ndarray) -> Limits:
        if self.part != Part.END:
            most = SOFT_ROW_LOADINGS if self.part == Part.SOFTENING else MOST_LOADINGS
            return Limits(most, np.ones(len(uses), np.float32))
        return self._shrunk(SOFT_ROW_LOADINGS, ROW_RIDGE * uses.clip(1) ** ROW_RIDGE_POWER)

    def column_limits(self, uses: np.ndarray) -> Limits:
        if self.part != Part.SOFTENING:
            return Limits(MOST_LOADINGS, np.ones(len(uses), np.float32))
        return self._shrunk(SOFT_COLUMN_LOADINGS, COLUMN_RIDGE * uses**COLUMN_RIDGE_POWER)

    def _shrunk(self, most: int, ridge: np.ndarray) -> Limits:
        unexplained = max(1 - self.explained[-1] / self.squares, 0)
        return Limits(most, (1 / (1 + unexplained * ridge)).astype(np.float32))

    def status(self) -> str:
        doing = f"wave {len(self.explained) + 1}" if self.part == Part.WAVE else "polishing"
        return f"{doing}, {self.factors:,} factors" if self.factors else doing
