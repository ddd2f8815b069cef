"""Options from a TOML file. They go through the same parser as flags, which override them."""

import difflib
import tomllib
from pathlib import Path
from typing import Any

from factorscore.cli.arguments import PLACES, Parser
from factorscore.errors import InputError


def with_config(parser: Parser, flags: dict[str, Any]) -> dict[str, Any]:
    if not (path := flags.pop("config", None)):
        return flags
    try:
        table = tomllib.loads(Path(path).read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(
            f"Cannot read {path} as TOML: {cause}. Put regular expressions in single quotes."
        ) from None
    options: dict[str, Any] = {}
    for key, value in table.items():
        try:
            options |= vars(parser.parse_args(_as_flags(parser, key, value)))
        except InputError as error:
            raise InputError(f"In {path}: {error}") from None
    if any(place in flags for place in PLACES):
        options = {key: value for key, value in options.items() if key not in PLACES}
        if "workers" not in flags:
            options.pop("memory_limit", None)
    if sum(place in options for place in PLACES) > 1:
        raise InputError(f"In {path}: give only one of scheduler, scheduler-file and workers.")
    return options | flags


def _as_flags(parser: Parser, key: str, value: Any) -> list[str]:
    name, known = key.replace("_", "-"), sorted(set(parser.options) - {"config"})
    if name not in known:
        close = difflib.get_close_matches(name, known, 1)
        raise InputError(
            f"Unknown key {key!r}. "
            + (f"Did you mean {close[0]!r}?" if close else f"The keys are: {', '.join(known)}.")
        )
    nargs = parser.options[name].nargs
    if (nargs == 0) != isinstance(value, bool):
        raise InputError(
            f"{key} takes {'true or false' if nargs == 0 else 'a value, not true or false'}."
        )
    if nargs == 0:
        return [f"--{name}"] * value
    items = (
        [f"{ours}={theirs}" for ours, theirs in value.items()] if isinstance(value, dict) else value
    )
    values = list(map(str, items if isinstance(items, list) else [items]))
    if nargs:
        return ["--" if name == "corpus" else f"--{name}", *values]
    if len(values) != 1 and name not in ("exclude", "require"):
        raise InputError(f"{key} takes one value.")
    return [f"--{name}={text}" for text in values]
