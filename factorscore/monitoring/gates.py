"""Requirements such as `auc>=0.85`. They are parsed, never evaluated."""

import difflib
import math
import operator
import re
from dataclasses import dataclass

from factorscore.errors import InputError
from factorscore.pipeline.settings import Settings
from factorscore.results.result import Result
from factorscore.scores.registry import SCORES

_TESTS = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
}
_FORM = re.compile(
    r"\s*(?:(?P<scope>\d{1,3}|run|corpus)\s*:)?\s*(?P<key>\w+)\s*(?P<test>[<>=!]=|[<>])"
    r"\s*(?P<number>-?(?:\d+\.?\d*|\.\d+)(?:e-?\d+)?)\s*(?P<percent>%?)\s*",
    re.ASCII | re.IGNORECASE,
)
_CORPUS = ("programs", "paragraphs", "columns", "entries", "joined_by_class", "joined_by_name")
_RUN = ("overall_auc", "uses_admitted", "uses_explained")
_ROUND_COUNTS = ("factors", "columns", "entries", "iterations", "converged")


@dataclass(frozen=True)
class Verdict:
    requirement: str
    passed: bool
    found: str


@dataclass(frozen=True)
class Gate:
    text: str
    scope: str  # "corpus", "run", or a round's number
    key: str
    test: str
    number: float

    @classmethod
    def parse(cls, text: str, settings: Settings) -> "Gate":
        match = _FORM.fullmatch(text) if isinstance(text, str) else None
        if not match:
            raise InputError(
                f"Cannot read the requirement {text!r}. "
                "Write it as 'auc>=0.85', or '2:auc>=0.6' for round 2."
            )
        key = match["key"].lower()
        scope = (match["scope"] or _usual_scope(key)).lower()
        if key not in _keys(scope):
            candidates = _keys(scope) if match["scope"] else (*_CORPUS, *_RUN, *_keys(scope))
            close = difflib.get_close_matches(key, candidates, 1)
            known = ", ".join(_keys(scope))
            mend = f"Did you mean {close[0]!r}?" if close else f"The keys are: {known}."
            raise InputError(f"The requirement {text!r} names no score or count. {mend}")
        if scope.isdigit() and not 1 <= int(scope) <= len(settings.rounds):
            raise InputError(
                f"The requirement {text!r} names round {scope}, "
                f"but the rounds are 1 to {len(settings.rounds)}."
            )
        if key == "overall_auc" and not settings.overall:
            raise InputError(f"The requirement {text!r} needs `overall=True`.")
        number = float(match["number"]) / (100 if match["percent"] else 1)
        return cls(text, scope, key, match["test"], number)

    def check(self, result: Result) -> Verdict:
        owner = self._owner(result)
        value = getattr(owner, self.key)
        if math.isnan(value):
            reason = getattr(owner, "undefined", {}).get(self.key)
            found = f"undefined: {reason}" if reason else "undefined"
            return Verdict(self.text, False, f"{self.key} is {found}")
        found = f"{value:,.4f}" if isinstance(value, float) else f"{value:,d}"
        passed = bool(_TESTS[self.test](value, self.number))
        return Verdict(self.text, passed, f"{self.key} is {found}")

    def _owner(self, result: Result) -> object:
        if self.scope.isdigit():
            return result.rounds[int(self.scope) - 1]
        return result.corpus if self.scope == "corpus" else result


def _usual_scope(key: str) -> str:
    if key in _CORPUS:
        return "corpus"
    return "run" if key == "overall_auc" else "1"


def _keys(scope: str) -> tuple[str, ...]:
    return {"corpus": _CORPUS, "run": _RUN}.get(scope, (*SCORES, *_ROUND_COUNTS))
