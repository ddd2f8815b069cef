"""What the merge knows of a growing fit, and how each part of it descends.

A fit is some waves, a polish and a softening. Each is a short run of the usual NMF iteration.
"""

from dataclasses import dataclass, replace
from enum import Enum, auto

from factorscore.models.nmf.schedule import Schedule, gains_little
from factorscore.models.nmf.sweeps import SparseSweeps

MOST_WAVES = 5
LEAST_WAVE_GAIN = 0.005  # of the explained sum of squares
WAVE_ITERATIONS, POLISH_ITERATIONS, SOFT_ITERATIONS = 3, 2, 1
# Growth keeps only large loadings, and few of them, which is fast and keeps factors apart.
FLOOR, MOST_LOADINGS = 0.05, 8
# The softening lets a paragraph resemble many factors a little, which ranks unseen uses better.
SOFT_FLOOR, SOFT_MOST_LOADINGS = 5e-3, 128
SOFTNESS = 1.0  # times the unexplained share: an exact fit stays exact


class Part(Enum):
    WAVE = auto()
    POLISH = auto()
    SOFTENING = auto()


@dataclass(frozen=True)
class Plan:
    max_iter: int
    ranks_cells: bool  # so its small loadings matter
    squares: float  # of the weighted matrix
    part: Part = Part.WAVE
    iterations: int = 0  # of the parts before this one
    explained: tuple[float, ...] = ()  # after each of those

    def after(self, schedule: Schedule) -> "Plan":
        """The plan for the part that follows this one, which ran so."""
        explained = (*self.explained, schedule.explained[-1])
        plan = replace(self, iterations=self.iterations + schedule.iterations, explained=explained)
        if self.part != Part.WAVE:
            return replace(plan, part=Part.SOFTENING)
        if len(explained) >= MOST_WAVES or gains_little(explained, LEAST_WAVE_GAIN, window=1):
            return replace(plan, part=Part.POLISH)
        return plan

    def schedule(self) -> Schedule:
        iterations = {
            Part.WAVE: WAVE_ITERATIONS,
            Part.POLISH: POLISH_ITERATIONS,
            Part.SOFTENING: SOFT_ITERATIONS,
        }[self.part]
        floor = SOFT_FLOOR if self.part == Part.SOFTENING and self.ranks_cells else FLOOR
        return Schedule(min(iterations, self.max_iter - self.iterations), floor, fine_from=0)

    def sweeps(self) -> SparseSweeps:
        if self.part != Part.SOFTENING:
            return SparseSweeps(MOST_LOADINGS)
        unexplained = max(1 - self.explained[-1] / self.squares, 0)
        return SparseSweeps(SOFT_MOST_LOADINGS, overlap=1 / (1 + SOFTNESS * unexplained))

    def status(self) -> str:
        return f"wave {len(self.explained) + 1}" if self.part == Part.WAVE else "polishing"
