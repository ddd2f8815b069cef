"""Windows: the fields through which programs see some bytes, and laying one over another."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from factorscore.cobol.estate import Program, Source
from factorscore.cobol.facts import View
from factorscore.cobol.joins.names import Stem, are_alike, stems
from factorscore.cobol.shapes import Shapes

_BINARY = ("BINARY", "COMP-5", "COMP-X", "SIGNED", "UNSIGNED")


class Field(NamedTuple):
    """`node` stands for a copybook's field in every program, or for one program's own field."""

    node: int
    row: int  # in Shapes
    program: str
    label: str  # RECORD.FIELD
    stem: Stem
    offset: int  # from the start of its window
    size: int
    form: str  # how its bytes encode it


class Pair(NamedTuple):
    one: Field
    other: Field
    reason: str
    evidence: str


@dataclass(eq=False)
class Window:
    """An item of a record, in all the programs that have it from the same copybooks."""

    shapes: Shapes
    program: str
    record: str
    item: str
    key: bytes  # the same for windows of the same nodes, under whatever names
    rows: range
    nodes: np.ndarray
    offset: int
    size: int
    programs: set[Program] = field(default_factory=set)

    @cached_property
    def fields(self) -> list[Field]:
        """All but FILLER."""
        start, count = self.rows.start, len(self.rows)
        table = self.shapes.table
        places = np.flatnonzero(self.shapes.is_named[start : start + count]).tolist()
        names, usages, offsets, sizes = (
            table[column].slice(start, count).to_pylist()
            for column in ("name", "usage", "offset", "size")
        )
        nodes = self.nodes.tolist()
        return [
            Field(
                node=nodes[at],
                row=start + at,
                program=self.program,
                label=f"{self.record}.{names[at]}",
                stem=stem,
                offset=offsets[at] - self.offset,
                size=sizes[at],
                form="BINARY" if usages[at].startswith(_BINARY) else usages[at],
            )
            for at, stem in zip(places, stems([names[at] for at in places]), strict=True)
        ]

    @cached_property
    def plain(self) -> list[Field]:
        """The fields that no other overlaps, by offset."""
        fields = sorted(self.fields, key=lambda each: each.offset)
        plain = []
        reached = 0
        for each, following in zip(fields, [*fields[1:], None], strict=False):
            end = each.offset + each.size
            if each.offset >= reached and (following is None or following.offset >= end):
                plain.append(each)
            reached = max(reached, end)
        return plain

    @cached_property
    def by_place(self) -> dict[tuple[int, int, str], list[Field]]:
        places = defaultdict(list)
        for each in self.fields:
            places[each.offset, each.size, each.form].append(each)
        return places

    @property
    def is_divided(self) -> bool:
        """Whether it is more than one run of bytes."""
        return len(self.rows) > 1 and bool(self.fields)


class Windows:
    """Makes one window for all the items that have the same nodes and names."""

    def __init__(self, shapes: Shapes) -> None:
        self._shapes = shapes
        self._made: dict[tuple[bytes, int, str], Window] = {}

    def of(self, source: Source, area: int, fields: range, view: View | None = None) -> Window:
        shapes, facts = self._shapes, source.facts.areas[area]
        start = shapes.spans[facts.shape].start
        rows = slice(start + fields.start, start + fields.stop)
        nodes = shapes.origin[rows]
        if not nodes.all():
            own = source.area_id(area) + np.arange(fields.start, fields.stop)
            nodes = np.where(nodes, nodes, own)
        record = source.record_name(area)
        key = (nodes.tobytes(), rows.start, record)
        program = source.programs[facts.program]
        if key not in self._made:
            offset = int(shapes.offset[rows.start])
            end = int((shapes.offset[rows] + shapes.size[rows]).max())
            self._made[key] = Window(
                shapes=shapes,
                program=program.name,
                record=record,
                item=view.item if view else facts.name,
                key=key[0],
                rows=range(rows.start, rows.stop),
                nodes=nodes,
                offset=offset,
                size=view.size if view else end - offset,
            )
        self._made[key].programs.add(program)
        return self._made[key]


def agree(one: Window, other: Window) -> bool:
    """Whether they could describe one record: no field of one straddles a field of the other."""
    starts = [each.offset for each in other.plain]

    def straddling(position: int) -> Field | None:
        at = bisect_left(starts, position) - 1
        each = other.plain[at] if at >= 0 else None
        return each if each and each.offset + each.size > position else None

    for each in one.plain:
        start, end = each.offset, each.offset + each.size
        left, right = straddling(start), straddling(end)
        if (left and left.offset + left.size < end) or (right and right.offset > start):
            return False
    return True


def matches(one: Window, other: Window, by_name: bool) -> Iterator[tuple[Field, Field]]:
    """Fields at one offset, of one size and form. Where REDEFINES leaves a choice, names decide."""
    plain = {each.row for each in one.plain}, {each.row for each in other.plain}
    for place, ours in one.by_place.items():
        theirs = other.by_place.get(place)
        if not theirs or not ours[0].size:
            continue
        if not by_name and ours[0].row in plain[0] and theirs[0].row in plain[1]:
            yield ours[0], theirs[0]
            continue
        for each in ours:
            alike = [candidate for candidate in theirs if are_alike(each.stem, candidate.stem)]
            exact = [candidate for candidate in alike if candidate.stem == each.stem]
            if len(exact or alike) == 1:
                yield each, (exact or alike)[0]
