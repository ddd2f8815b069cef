"""The parser that each command adds its options to."""

import argparse
from collections.abc import Callable
from typing import Any, NoReturn, Protocol

from factorscore.errors import InputError


class Parser(argparse.ArgumentParser):
    """An option that is not given is absent, so the defaults are those of the Python functions."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(argument_default=argparse.SUPPRESS, allow_abbrev=False, **settings)
        self.options: dict[str, argparse.Action] = {}  # by Python's name, such as max_iter
        self.repeatable: set[str] = set()

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")

    def section(self, title: str, *, exclusive: bool = False) -> "Section":
        """Start a section of the help. Of an exclusive one's options, only one may be given."""
        group = self.add_argument_group(title)
        return Section(self, group.add_mutually_exclusive_group() if exclusive else group)


class _Group(Protocol):
    @property
    def add_argument(self) -> Callable[..., argparse.Action]: ...


class Section:
    def __init__(self, parser: Parser, group: _Group) -> None:
        self._parser = parser
        self._group = group

    def add(self, name: str, metavar: str, help: str, **settings: Any) -> None:
        """Add an argument, or an option that takes a value. `settings` are argparse's."""
        action = self._group.add_argument(name, metavar=metavar, help=help, **settings)
        self._parser.options[action.dest] = action
        if settings.get("action") in ("append", "extend"):
            self._parser.repeatable.add(action.dest)

    def switch(self, name: str, help: str) -> None:
        """Add an option that takes no value."""
        action = self._group.add_argument(name, action="store_true", help=help)
        self._parser.options[action.dest] = action


def whole_number(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 0 or more")
    return int(text)
