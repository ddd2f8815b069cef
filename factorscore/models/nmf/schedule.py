"""How each iteration steps, and when a fit stops.

A fit has two phases. The coarse one overshoots each step and drops small loadings, which keeps the
factors very sparse and saves iterations. The fine one takes exact steps and keeps tiny loadings,
since the AUC ranks tiny scores too.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

from factorscore.models.views import Purpose

COARSE_FLOOR = 3e-3  # of a factor's largest loading
OVER_RELAXATION = 1.5
COARSE_GAIN = 1e-4  # of the explained sum of squares: less is not worth a new start for a factor
ROUNDING = 1e-6  # of the explained sum of squares, which float32 may lose
WAVES = (1, 4, 7, 10)  # after so many iterations, a fit that began with few factors seeds more
LEAST_WAVE = 0.02  # of the factors: a wave that seeds fewer is the last


class Patience(NamedTuple):
    """A phase ends when the explained sum of squares gains under a share in so many iterations."""

    gain: float
    window: int


class Effort(NamedTuple):
    coarse: Patience
    fine: Patience


THOROUGH = Effort(Patience(1e-4, 10), Patience(3e-4, 3))
EFFORTS = {
    Purpose.ESTIMATOR: THOROUGH,
    Purpose.ROUND: Effort(Patience(2e-4, 5), Patience(1e-3, 2)),
    # A refit gives only a score, which settles long before the loss does. Two fine iterations
    # spread the tiny loadings that the AUC needs, and one undoes the overshoot.
    Purpose.AUC: Effort(Patience(1e-3, 3), Patience(1.0, 1)),
    Purpose.STABILITY: Effort(Patience(1e-3, 3), Patience(1.0, 0)),
}


def gains_little(history: tuple[float, ...], gain: float, window: int) -> bool:
    """Whether the last `window` steps added at most this share of the explained sum of squares."""
    return len(history) > window and history[-1] - history[-1 - window] <= gain * history[-1]


@dataclass(frozen=True)
class Schedule:
    max_iter: int
    fine_floor: float
    effort: Effort = THOROUGH
    waves: tuple[int, ...] = ()
    explained: tuple[float, ...] = ()  # ‖X‖² − ‖X − W H‖², after each accepted iteration
    fine_from: int | None = None  # the iteration at which the fine phase began
    rejected: bool = False  # the blocks' last iteration raised the loss, and is to be undone
    reseeded_at: float = 0.0  # how much was explained when wasted factors were last started again

    @property
    def iterations(self) -> int:
        return len(self.explained)

    @property
    def is_coarse(self) -> bool:
        return self.fine_from is None

    @property
    def is_seeding(self) -> bool:
        """A wave replaces weak factors, so the loss may rise until the seeds have grown."""
        return self.iterations < self._seeded_at

    @property
    def _seeded_at(self) -> int:
        return self.waves[-1] + 2 if self.waves else 0

    @property
    def relaxation(self) -> float:
        """Each step over the exact one. Overshooting from a poor start can kill a factor."""
        if self.is_seeding or not self.is_coarse:
            return 1.0
        return min(OVER_RELAXATION, 1 + 0.2 * self.iterations)

    @property
    def floor(self) -> float:
        return COARSE_FLOOR if self.is_coarse else self.fine_floor

    def after(self, explained: float) -> "Schedule":
        """With one more iteration, unless that raised the loss."""
        is_worse = bool(self.explained) and explained < self.explained[-1] * (1 - ROUNDING)
        if is_worse and not self.is_seeding:
            return replace(self, rejected=True)
        return replace(self, explained=(*self.explained, explained), rejected=False)

    def has_settled(self) -> bool:
        """Whether this phase has no more to gain."""
        if self.rejected:
            return True
        gain, window = self.effort.coarse if self.is_coarse else self.effort.fine
        first = max(self.fine_from or 0, self._seeded_at)
        return gains_little(self.explained[first:], gain, window)

    def is_over(self) -> bool:
        return self.iterations >= self.max_iter or (not self.is_coarse and self.has_settled())

    def has_time_for_coarse_steps(self) -> bool:
        return self.iterations < self.max_iter - self.effort.fine.window - 1

    def may_reseed(self) -> bool:
        """At the end of the coarse phase, for as long as each attempt gains something."""
        if not (self.is_coarse and self.has_settled() and self.has_time_for_coarse_steps()):
            return False
        return self.explained[-1] - self.reseeded_at > COARSE_GAIN * self.explained[-1]

    def without_later_waves(self) -> "Schedule":
        return replace(self, waves=tuple(wave for wave in self.waves if wave <= self.iterations))

    def for_next_iteration(self) -> "Schedule":
        if self.is_coarse and (self.has_settled() or not self.has_time_for_coarse_steps()):
            return replace(self, fine_from=self.iterations)
        return self
