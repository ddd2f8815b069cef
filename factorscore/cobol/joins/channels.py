"""Joins by place: fields at one offset and size in one file, or in one argument of a call."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from heapq import nsmallest
from itertools import combinations, product
from typing import NamedTuple

from factorscore.cobol.datasets import Dataset, Datasets
from factorscore.cobol.estate import Estate, Program
from factorscore.cobol.facts import Side, View
from factorscore.cobol.joins.windows import Pair, Window, Windows, agree, matches

LONGEST_SCALAR = 32  # bytes; an undivided argument that is longer is a buffer
MOST_COMPARED = 24  # of a channel's layouts, so that the work grows no faster than their number


@dataclass
class _Channel:
    is_doubtful: bool = False  # only its name says that it is one file
    users: dict[Window, set[str]] = field(default_factory=dict)
    parameter: Window | None = None
    callee: str = ""

    def layouts_of_one_program(self) -> Iterator[list[Window]]:
        by_program = defaultdict(list)
        for window, programs in self.users.items():
            for program in programs:
                by_program[program].append(window)
        return (windows for windows in by_program.values() if len(windows) > 1)


class _Overlay(NamedTuple):
    one: Window
    other: Window
    by_name: bool
    one_program: str
    other_program: str


class Channels:
    """Everything that carries bytes from one program to another, by reason and name."""

    def __init__(self, estate: Estate, datasets: Datasets, windows: Windows) -> None:
        self._estate, self._datasets = estate, datasets
        self._channels: dict[tuple[str, str], _Channel] = defaultdict(_Channel)
        self.records: dict[Window, None] = {}  # those that are kept in files and segments
        for program in estate.programs:
            for view in program.facts.views:
                fields = range(view.first, view.last)
                window = windows.of(program.source, view.area, fields, view)
                if view.kind in ("call", "commarea"):
                    self._add_argument(program, view, window)
                else:
                    self._add_record(program, view, window)

    def _add_record(self, program: Program, view: View, window: Window) -> None:
        if not window.is_divided:
            return
        self.records[window] = None
        reason, datasets = view.kind, [Dataset(view.name, is_certain=True)]
        if view.kind in ("file", "cics-file"):
            reason, datasets = "file", self._datasets.resolve(program, view.kind, view.name)
        for dataset in datasets:
            if dataset.is_certain or not dataset.is_generic:
                channel = self._channels[reason, dataset.name]
                channel.is_doubtful = dataset.is_generic
                channel.users.setdefault(window, set()).add(program.name)

    def _add_argument(self, program: Program, view: View, window: Window) -> None:
        callee = program if view.side == Side.CALLEE else self._estate.callee(view.name, program)
        if callee is None:
            return
        name = callee.prefix + callee.name
        if view.name in callee.facts.entries:
            name = view.name
        channel = self._channels[view.kind, f"{name}({view.slot + 1})"]
        if view.side == Side.CALLEE:
            channel.parameter, channel.callee = window, callee.name
        else:
            channel.users.setdefault(window, set()).add(program.name)

    def pairs(self, reasons: tuple[str, ...]) -> Iterator[Pair]:
        for (reason, name), channel in sorted(self._channels.items()):
            if reason not in reasons:
                continue
            is_call = reason in ("call", "commarea")
            evidence = name.removesuffix("(1)") if reason == "commarea" else name
            for overlay in _passed(channel) if is_call else _stored(channel):
                for one, other in matches(overlay.one, overlay.other, overlay.by_name):
                    one = one._replace(program=overlay.one_program)
                    other = other._replace(program=overlay.other_program)
                    yield Pair(one, other, reason, evidence)


def _stored(channel: _Channel) -> Iterator[_Overlay]:
    """Layouts of one file. If it holds several kinds of record, names must agree too."""
    rivals = {  # one program keeps them apart, as a header and a detail
        frozenset((one.key, other.key))
        for windows in channel.layouts_of_one_program()
        for one, other in combinations(windows[:MOST_COMPARED], 2)
        if _are_different_records(one, other) or _share_little(one, other)
    }
    is_mixed = channel.is_doubtful or bool(rivals)
    users = channel.users
    windows = sorted(users, key=lambda each: (-len(users[each]), -len(each.rows)))
    for index, window in enumerate(windows):
        for earlier in windows[: min(index, MOST_COMPARED)]:
            programs = _two_programs(users[window], users[earlier])
            keys = frozenset((window.key, earlier.key))
            if programs and len(keys) == 2 and keys not in rivals:
                by_name = is_mixed or _are_different_records(window, earlier)
                yield _Overlay(window, earlier, by_name, *programs)


def _two_programs(ours: set[str], theirs: set[str]) -> tuple[str, str] | None:
    candidates = product(nsmallest(2, ours), nsmallest(2, theirs))
    return next(((one, other) for one, other in candidates if one != other), None)


def _are_different_records(one: Window, other: Window) -> bool:
    return one.size != other.size or not agree(one, other)


def _share_little(one: Window, other: Window) -> bool:
    """A control record may fit the details' layout by chance, and have only the key in common."""
    shared = one.by_place.keys() & other.by_place.keys()
    return 2 * len(shared) < min(len(one.by_place), len(other.by_place))


def _passed(channel: _Channel) -> Iterator[_Overlay]:
    """Each argument with its parameter. A routine that is given different things joins by name."""
    parameter = channel.parameter
    if parameter is None or not parameter.fields:
        return
    is_generic = any(channel.layouts_of_one_program())
    if not parameter.is_divided:
        if parameter.size > LONGEST_SCALAR:
            return
        is_generic = is_generic or len(channel.users) > 1
    for argument, callers in channel.users.items():
        if argument.key == parameter.key or argument.is_divided != parameter.is_divided:
            continue
        if is_generic and not parameter.is_divided and not _is_specific(argument, parameter):
            continue
        by_name = is_generic or not agree(argument, parameter)
        yield _Overlay(argument, parameter, by_name, min(callers), channel.callee)


def _is_specific(argument: Window, parameter: Window) -> bool:
    """To a routine's DATE, a BIRTH-DATE and a DUE-DATE are alike. They are not one datum."""
    ours, theirs = [field.stem for field in argument.fields], parameter.fields[0].stem
    return ours == [theirs] or len(theirs) > 1
