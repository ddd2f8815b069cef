"""Options from TOML files. They go through the same parser as flags, which override them."""

import difflib
import tomllib
from pathlib import Path
from typing import Any

from factorscore.cli.options import PLACES
from factorscore.cli.parser import Parser
from factorscore.errors import InputError
from factorscore.insight.decisions import Decisions

Parsed = dict[str, Any]  # options by name, before a command gives them their types


def with_configs(parser: Parser, flags: Parsed) -> Parsed:
    """Each file overrides those before it, but adds to their gates, patterns and decisions."""
    options: Parsed = {}
    for path in flags.pop("config", []):
        later = _read(parser, path)
        if "decisions" in options:  # of two entries on one thing, the first counts
            entries = later.get("decisions", Decisions()).entries + options["decisions"].entries
            later["decisions"] = Decisions(entries)
        for name in parser.repeatable & later.keys() & options.keys():
            later[name] = options[name] + [
                item for item in later[name] if item not in options[name]
            ]
        options = _overridden(options, later)
    return _overridden(options, flags)


def _overridden(earlier: Parsed, later: Parsed) -> Parsed:
    """A place to run replaces any other, along with what applies only to that one."""
    replaced: list[str] = []
    if any(place in later for place in PLACES):
        replaced += PLACES
        if "workers" not in later:
            replaced.append("memory_limit")
    return {name: value for name, value in earlier.items() if name not in replaced} | later


def _read(parser: Parser, path: str) -> Parsed:
    try:
        table = tomllib.loads(Path(path).read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read the config file {path!r}: {error.strerror}.") from None
    except ValueError as error:
        raise InputError(
            f"Cannot read {path} as TOML: {error}. Put regular expressions in single quotes."
        ) from None
    options: Parsed = {}
    entries = {key: table.pop(key) for key in Decisions.KEYS if key in table}
    try:
        if entries:
            options["decisions"] = Decisions.parse(entries)
        for key, value in table.items():
            options |= _parse_entry(parser, key, value)
    except InputError as error:
        raise InputError(f"In {path}: {error}") from None
    if sum(place in options for place in PLACES) > 1:
        raise InputError(f"In {path}: give only one of scheduler, scheduler-file and workers.")
    return options


def _parse_entry(parser: Parser, key: str, value: object) -> Parsed:
    name = key.replace("-", "_")
    if name not in parser.options or name == "config":
        raise _unknown_key(parser, key)
    action = parser.options[name]
    if action.nargs == 0:
        if not isinstance(value, bool):
            raise InputError(f"{key} takes true or false.")
        return {name: value}
    if isinstance(value, bool):
        raise InputError(f"{key} takes a value, not true or false.")
    words = _words(value)
    flag = action.option_strings[0] if action.option_strings else "--"
    if action.nargs:
        return vars(parser.parse_args([flag, *words]))
    if len(words) != 1 and name not in parser.repeatable:
        raise InputError(f"{key} takes one value.")
    return vars(parser.parse_args([f"{flag}={word}" for word in words]))


def _words(value: object) -> list[str]:
    if isinstance(value, dict):
        return [f"{ours}={theirs}" for ours, theirs in value.items()]
    if isinstance(value, list):
        return [str(item) for item in value]
    return [str(value)]


def _unknown_key(parser: Parser, key: str) -> InputError:
    known = sorted(name.replace("_", "-") for name in parser.options if name != "config")
    known += Decisions.KEYS
    close = difflib.get_close_matches(key.replace("_", "-"), known, 1)
    mend = f"Did you mean {close[0]!r}?" if close else f"The keys are: {', '.join(known)}."
    return InputError(f"Unknown key {key!r}. {mend}")
