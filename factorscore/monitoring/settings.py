"""How the settings of two results differ, and which of their rounds can still be compared."""

from collections.abc import Mapping
from typing import Any

from factorscore.results.result import Result

# Where the input lies and how it is written may change from night to night.
_IGNORED = {"corpus", "classes", "columns", "encoding"}
# These move scores by no more than sampling does, or add a score without changing the others.
HARMLESS = {"seed", "block_entries", "overall"}
# These change the matrix, so what they leave out really is gone.
_OF_MATRIX = {"exclude", "field_scope"}
_OF_ONE_ROUND = {"min_occurrences", "k", "model", "solver"}

Differences = dict[str, list[Any]]  # by setting: its old value and its new one


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> Differences:
    """A setting that only one side has came or went with a release, and nobody changed it."""
    found = {}
    for name, before in old.items():
        if name in _IGNORED or name not in new:
            continue
        after = new[name]
        same = set(before) == set(after) if name == "exclude" else before == after
        if not same:
            found[name] = [before, after]
    return found


def comparable_rounds(old: Result, new: Result) -> int:
    """How many rounds, from the first, were fitted alike. A round fits what earlier ones leave."""
    changed = differences(old.settings, new.settings).keys()
    if changed - HARMLESS - _OF_MATRIX - _OF_ONE_ROUND:
        return 0
    shared = min(len(old.rounds), len(new.rounds))
    for index in range(shared):
        if _recipe(old, index) != _recipe(new, index):
            return index
    return shared


def _recipe(result: Result, index: int) -> tuple[object, ...]:
    """What was asked of a round. Its own `k` will not do: "auto" has become a number there."""
    round_ = result.rounds[index]
    ks = result.settings.get("k")
    solver = result.settings.get("solver") if round_.model == "pca" else None
    return round_.min_occurrences, ks[index] if ks else round_.k, round_.model, solver


def describe(changed: Differences) -> str:
    """Such as "k was 30 10, and is now 30"."""
    return "; ".join(
        f"{name} was {_shown(before)}, and is now {_shown(after)}"
        for name, (before, after) in changed.items()
    )


def _shown(value: object) -> str:
    if isinstance(value, list):
        return " ".join(str(item) for item in value) or "none"
    return str(value)
