"""What a run is asked to do, checked before it starts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from numbers import Integral
from typing import Any, NamedTuple

from factorscore.errors import InputError
from factorscore.models.base import DEFAULT_SOLVER
from factorscore.models.nmf.growth.model import ALL
from factorscore.models.registry import DEFAULT_MODEL, MODELS, find_model, k_rules, model_names

AUTO = "auto"
MOST_FACTORS = 2048
MOST_ROUNDS = 16

K = int | str  # a number, "auto", or a rule by which a model finds its own
DEFAULT_ROUND = (2, ALL)
SIZED_ROUNDS = ((4, 30), (2, 10))  # the defaults when only a part of the recipe is given


class RoundSpec(NamedTuple):
    min_occurrences: int
    k: K


@dataclass(frozen=True)
class Settings:
    rounds: tuple[RoundSpec, ...]
    model: object = DEFAULT_MODEL  # of the last round: a name, a Model, or a user's estimator
    seed: int = 42
    max_iter: int = 500
    solver: str = DEFAULT_SOLVER
    overall: bool = False

    @classmethod
    def checked(cls, rounds: Sequence[tuple[int, K]], **options: Any) -> "Settings":
        settings = cls(_checked_rounds(rounds), **options)
        _check_model(settings.model, settings.rounds[-1].k)
        _check_solver(settings.model, settings.solver)
        return replace(
            settings,
            seed=whole_number(settings.seed, "`seed`", least=0),
            max_iter=whole_number(settings.max_iter, "`max_iter`", least=1),
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "min_occurrences": [spec.min_occurrences for spec in self.rounds],
            "k": [spec.k for spec in self.rounds],
            "model": self.model if isinstance(self.model, str) else type(self.model).__name__,
            "solver": self.solver,
            "seed": self.seed,
            "max_iter": self.max_iter,
            "overall": self.overall,
        }


def default_rounds(
    model: object, thresholds: Sequence[int] | None = None, ks: Sequence[K] | None = None
) -> list[tuple[int, K]]:
    """The rounds of a run that leaves out its thresholds, its values of k, or both."""
    if not thresholds and not ks and model == DEFAULT_MODEL:
        return [DEFAULT_ROUND]
    usual = SIZED_ROUNDS[: len(thresholds or ks or SIZED_ROUNDS)]
    ks = ks or [k for _, k in usual]
    if not thresholds:
        thresholds = [threshold for threshold, _ in usual]
        if ks[0] == ALL:
            thresholds[0] = DEFAULT_ROUND[0]
    if len(thresholds) != len(ks):
        raise InputError(
            f"`min_occurrences` has {len(thresholds)} values and `k` has {len(ks)}. "
            "Give one of each for every round."
        )
    return list(zip(thresholds, ks, strict=True))


def whole_number(value: object, name: str, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} takes a whole number of {least} or more, not {value!r}.")
    return int(value)


def checked_k(k: object) -> K:
    if isinstance(k, str):
        words = [AUTO, *k_rules()]
        if k not in words:
            raise InputError(f"`k` takes a number, {_one_of(words)}, not {k!r}.")
        return k
    number = whole_number(k, "`k`", least=1)
    if number > MOST_FACTORS:
        raise InputError(
            f"`k` is at most {MOST_FACTORS:,}, not {number:,}. "
            f"For many small factors, make it {_one_of(k_rules())}."
        )
    return number


def _checked_rounds(rounds: Sequence[tuple[int, K]]) -> tuple[RoundSpec, ...]:
    try:
        pairs = [(threshold, k) for threshold, k in rounds]
    except (TypeError, ValueError):
        raise InputError(
            "`rounds` takes (min_occurrences, k) pairs, as in [(4, 30), (2, 10)]."
        ) from None
    if not 1 <= len(pairs) <= MOST_ROUNDS:
        raise InputError(f"A run has 1 to {MOST_ROUNDS} rounds, not {len(pairs)}.")
    thresholds = [whole_number(threshold, "`min_occurrences`", least=1) for threshold, _ in pairs]
    for earlier, later in pairwise(thresholds):
        if later > earlier:
            raise InputError(
                f"`min_occurrences` rises from {earlier} to {later} between rounds. "
                "Put the highest first."
            )
    return tuple(map(RoundSpec, thresholds, [checked_k(k) for _, k in pairs]))


def _check_model(model: object, k: K) -> None:
    is_named = isinstance(model, str) and model in model_names()
    is_estimator = hasattr(model, "fit_transform") and not isinstance(model, type)
    if not is_named and not is_estimator:
        raise InputError(
            f"`model` is {_one_of(model_names())}, or in Python an estimator with "
            f"fit_transform and components_; not {model!r}."
        )
    if k in k_rules() and not (isinstance(model, str) and find_model(model, k)):
        able = [candidate.name for candidate in MODELS if candidate.k_rule == k]
        raise InputError(
            f"`k={k!r}` is a round of {_one_of(able)}, and `model` applies to the last round. "
            "Give that round a number."
        )


def _check_solver(model: object, solver: str) -> None:
    able = [candidate.name for candidate in MODELS if solver in candidate.solvers]
    if not able:
        solvers = dict.fromkeys(name for candidate in MODELS for name in candidate.solvers)
        raise InputError(f"`solver` is {_one_of(list(solvers))}, not {solver!r}.")
    if solver != DEFAULT_SOLVER and model not in able:
        raise InputError(f"`solver={solver!r}` applies only to `model={able[0]!r}`.")


def _one_of(words: Sequence[str]) -> str:
    *others, last = map(repr, words)
    return f"{', '.join(others)} or {last}" if others else last
