"""Conditional compilation: >>DEFINE, >>IF and >>EVALUATE, and their Micro Focus spellings."""

import operator
import re
from collections.abc import Mapping
from dataclasses import dataclass

from factorscore.cobol.source.text import LITERAL, QUOTES, is_number, unquoted

_TOKEN = re.compile(rf"{LITERAL}|[<>=]+|[^\s<>=()]+")
_NOISE = {"IS", "THAN", "TO", "AS", "CONSTANT", "OVERRIDE", "THEN"}
_RELATIONS = {
    "=": operator.eq,
    "EQUAL": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "LESS": operator.lt,
    ">": operator.gt,
    "GREATER": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}


@dataclass
class _Choice:
    subject: list[str]  # of an EVALUATE
    reading: bool = False
    settled: bool = False  # an earlier branch was certainly taken


class Conditions:
    """Says whether text is compiled. Where a value is unknown, every possible branch is read."""

    def __init__(self, defined: Mapping[str, str]) -> None:
        self.values = dict(defined)
        self._open: list[_Choice] = []

    @property
    def reading(self) -> bool:
        return all(choice.reading for choice in self._open)

    def follow(self, directive: str) -> bool:
        """Act on a directive. Gives False if its condition could not be decided."""
        verb, *rest = _TOKEN.findall(directive.lstrip(">$ ")) or [""]
        words = [word for word in rest if word not in _NOISE]
        if verb in ("IF", "EVALUATE"):
            self._open.append(_Choice(words if verb == "EVALUATE" else []))
        if verb == "DEFINE" or (verb == "SET" and rest[:1] == ["CONSTANT"]):
            self._define(words)
        elif not self._open:
            return True
        elif verb in ("END-IF", "END-EVALUATE", "END"):
            self._open.pop()
        elif verb == "ELSE" or (verb == "WHEN" and words == ["OTHER"]):
            self._open[-1].reading = not self._open[-1].settled
        elif verb in ("IF", "ELIF", "ELSE-IF", "WHEN"):
            return self._branch(words)
        return True

    def _define(self, words: list[str]) -> None:
        if len(words) < 2 or not self.reading or words[1] == "PARAMETER":
            return
        if words[1] == "OFF":
            self.values.pop(words[0], None)
        else:
            self.values[words[0]] = unquoted(words[1])

    def _branch(self, words: list[str]) -> bool:
        choice = self._open[-1]
        if choice.subject not in ([], ["TRUE"]):
            words = [*choice.subject, "=", *words]
        holds = False if choice.settled else self._test(words)
        choice.reading = holds is not False
        choice.settled = choice.settled or holds is True
        return holds is not None or not self.reading

    def _test(self, words: list[str]) -> bool | None:
        if "NOT" in words:
            holds = self._test([word for word in words if word != "NOT"])
            return None if holds is None else not holds
        if len(words) == 2 and words[1] == "DEFINED":
            return words[0] in self.values
        if len(words) != 3 or words[1] not in _RELATIONS:
            return None
        left, right = self._value(words[0]), self._value(words[2])
        if left is None or right is None:
            return None
        if is_number(left) and is_number(right):
            return _RELATIONS[words[1]](int(left), int(right))
        return _RELATIONS[words[1]](left, right)

    def _value(self, word: str) -> str | None:
        if word.startswith(QUOTES) or is_number(word):
            return unquoted(word)
        return self.values.get(word)
