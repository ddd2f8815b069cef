"""The figures that must not fall: programs, entries, and each round's AUC."""

import math
from dataclasses import dataclass

from factorscore.errors import InputError
from factorscore.results.result import Result
from factorscore.results.round import defined

COUNT_DROP = 0.05
AUC_DROP = 0.02
STANDARD_ERRORS = 3
COUNTS = ("programs", "entries")


@dataclass(frozen=True)
class Limits:
    count_drop: float = COUNT_DROP
    auc_drop: float = AUC_DROP

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not isinstance(value, int | float) or not 0 <= value <= 1:
                raise InputError(f"`{name}` is a share from 0 to 1, such as 0.05, not {value!r}.")


@dataclass(frozen=True)
class Level:
    value: float
    error: float = 0.0  # the standard error, of an AUC
    created: str | None = None  # when its run was made, if that was not the reference


Levels = dict[str, Level]  # by their names in a requirement: "entries", "2:auc"


def levels_of(result: Result, created: str | None = None) -> Levels:
    """An undefined AUC has no level."""
    levels = {name: Level(getattr(result.corpus, name), created=created) for name in COUNTS}
    for number, round_ in enumerate(result.rounds, 1):
        if defined(round_.auc) is not None:
            levels[f"{number}:auc"] = Level(round_.auc, defined(round_.auc_error) or 0.0, created)
    return levels


def highest(earlier: Levels, later: Levels) -> Levels:
    best = dict(earlier)
    for name, level in later.items():
        if name not in best or level.value >= best[name].value:
            best[name] = level
    return best


def falls(old: Levels, new: Levels, rounds: int, limits: Limits) -> dict[str, str]:
    """An alarm for each count that fell too far, and for each such AUC of the first `rounds`."""
    alarms = {}
    for name in COUNTS:
        if name in old:
            alarms[name] = _count_alarm(name, old[name], new[name], limits.count_drop)
    for number in range(1, rounds + 1):
        name = f"{number}:auc"
        if name in old:
            alarms[name] = _auc_alarm(number, old[name], new.get(name), limits.auc_drop)
    return {name: alarm for name, alarm in alarms.items() if alarm}


def _count_alarm(name: str, old: Level, new: Level, allowed: float) -> str | None:
    fall = old.value - new.value
    if fall <= 0 or fall < allowed * old.value - 1e-9:
        return None
    return (
        f"{name.capitalize()} fell by {fall / old.value:.1%}, "
        f"from {old.value:,}{_when(old)} to {new.value:,}."
    )


def _auc_alarm(number: int, old: Level, new: Level | None, allowed: float) -> str | None:
    if new is None:
        return f"Round {number}'s AUC was {old.value:.3f}{_when(old)}, and is now undefined."
    if old.value - new.value <= max(allowed, STANDARD_ERRORS * math.hypot(old.error, new.error)):
        return None
    return (
        f"Round {number}'s AUC fell from {old.value:.3f}{_when(old)} to {new.value:.3f}, "
        "more than sampling explains."
    )


def _when(level: Level) -> str:
    return f" (the best run, on {level.created[:10]})" if level.created else ""
