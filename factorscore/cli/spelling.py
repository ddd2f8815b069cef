"""Messages name Python's parameters. The command line shows them as its flags."""

import ast
import re
import shlex
from argparse import Action
from collections.abc import Mapping, Sequence

# Users' text is in quotes, or is part of a path. Matching the first lets it pass untouched.
_QUOTED = r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(?!\w)"""
_PARAMETER = r"(?<![^\s(])`(?P<name>[a-z_]+)(?:=(?P<value>[^`]+))?`(?=[.,;:?)]*(?:\s|$))"
_EITHER = re.compile(f"{_QUOTED}|{_PARAMETER}")


def as_flags(message: str, options: Mapping[str, Action], typed: Sequence[str] = ()) -> str:
    """Turn `max_iter` into --max-iter, and `encoding='cp1252'` into --encoding cp1252.

    What the user `typed` stays as it is, and so does what no option can say.
    """

    def respell(match: re.Match[str]) -> str:
        action = options.get(match["name"])
        if action is None or any(match[0] in argument for argument in typed):
            return match[0]
        return _spelling(action, match["value"]) or match[0]

    return _EITHER.sub(respell, message)


def _spelling(action: Action, literal: str | None) -> str | None:
    if not action.option_strings:
        return None if literal else str(action.metavar)
    flag = action.option_strings[0]
    try:
        value = ast.literal_eval(literal or "True")
    except (SyntaxError, ValueError):
        return None
    if value is True:
        return flag
    if value is False or value is None:
        return None
    words = _words(value)
    if action.nargs:
        return shlex.join([flag, *words])
    # argparse would take a separate word that starts with a dash for another flag.
    return " ".join(flag + ("=" if word[:1] == "-" else " ") + shlex.quote(word) for word in words)


def _words(value: object) -> list[str]:
    if isinstance(value, dict):
        return [f"{key}={item}" for key, item in value.items()]
    if isinstance(value, list | tuple):
        return [str(item) for item in value]
    return [str(value)]
