"""Messages name Python's parameters. The command line shows them as its flags."""

import ast
import re
import shlex
from collections.abc import Collection

_PARAMETER = re.compile(r"`(?P<name>[a-z_]+)(?:=(?P<value>[^`]+))?`")


def as_flags(message: str, options: Collection[str]) -> str:
    """Turn `max_iter` into --max-iter, and `encoding='cp1252'` into --encoding cp1252."""

    def respell(match: re.Match[str]) -> str:
        option = match["name"].replace("_", "-")
        if option not in options:
            return match[0]
        try:
            value = ast.literal_eval(match["value"] or "True")
        except (SyntaxError, ValueError):
            return match[0]
        return shlex.join([f"--{option}", *_words(value)])

    return _PARAMETER.sub(respell, message)


def _words(value: object) -> list[str]:
    if value is True:
        return []
    if isinstance(value, dict):
        return [f"{key}={item}" for key, item in value.items()]
    if isinstance(value, list):
        return [str(item) for item in value]
    return [str(value)]
