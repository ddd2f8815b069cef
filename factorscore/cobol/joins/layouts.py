"""Joins of records that have the same layout under nearly the same names."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from factorscore.cobol.estate import Estate
from factorscore.cobol.joins.names import are_alike
from factorscore.cobol.joins.windows import Pair, Window, Windows
from factorscore.cobol.shapes import Shapes

FEWEST_FIELDS = 3
ALIKE_SHARE = 0.8
MOST_COMPARED = 24
_RECORD_NAME = re.compile(r"(?:^|[-_])REC(?:ORD)?(?:$|[-_])")


def layout_pairs(
    estate: Estate, shapes: Shapes, windows: Windows, stored: Iterable[Window]
) -> Iterator[Pair]:
    """Programs are often cloned with their work areas, and those hold no shared datum. So one of
    the two must show that it is a record: by a copybook, a file, or its name.
    """
    records: dict[bytes, dict[Window, None]] = defaultdict(dict)
    for window in stored:
        records[_signature(shapes, window.rows)][window] = None
    signatures: dict[int, bytes] = {}
    others = []
    for source in estate.sources:
        for number, area in enumerate(source.facts.areas):
            start, count = shapes.spans[area.shape]
            if count < FEWEST_FIELDS or area.section in ("screen", "report"):
                continue
            if area.shape not in signatures:
                signatures[area.shape] = _signature(shapes, range(start, start + count))
            signature = signatures[area.shape]
            if shapes.origin[start] or area.section == "file" or _RECORD_NAME.search(area.name):
                records[signature][windows.of(source, number, range(count))] = None
            else:
                others.append((signature, source, number, count))
    copies = defaultdict(list)
    for signature, source, number, count in others:
        if signature in records:
            copies[signature].append(windows.of(source, number, range(count)))
    for signature, group in records.items():
        if signature and len(group) + len(copies[signature]) > 1:
            yield from _pairs(list(group), copies[signature])


def _signature(shapes: Shapes, rows: range) -> bytes:
    """The offsets and sizes of the named fields. Too few, or all of one size, prove nothing."""
    named = np.flatnonzero(shapes.is_named[rows.start : rows.stop]) + rows.start
    sizes = shapes.size[named]
    if len(named) < FEWEST_FIELDS or sizes.min() == sizes.max():
        return b""
    return (shapes.offset[named] - shapes.offset[rows.start]).tobytes() + sizes.tobytes()


def _pairs(records: list[Window], copies: list[Window]) -> Iterator[Pair]:
    """Each window is joined to the first record that it is like."""
    records.sort(key=lambda window: -len(window.programs))
    leaders: list[Window] = []
    by_names: dict[tuple, Window] = {}
    for index, window in enumerate([*records, *copies]):
        names = tuple(field.stem for field in window.fields)
        candidates = [by_names[names]] if names in by_names else leaders[:MOST_COMPARED]
        leader = next((each for each in candidates if _is_like(window, each)), None)
        if leader is None and index < len(records):
            leaders.append(window)
            by_names.setdefault(names, window)
        elif leader and len(window.programs | leader.programs) > 1:
            for one, other in zip(window.fields, leader.fields, strict=True):
                if are_alike(one.stem, other.stem):
                    yield Pair(one, other, "layout", leader.record)


def _is_like(one: Window, other: Window) -> bool:
    misses = int((1 - ALIKE_SHARE) * len(one.fields) + 1e-9)
    for ours, theirs in zip(one.fields, other.fields, strict=True):
        misses -= not are_alike(ours.stem, theirs.stem)
        if misses < 0 or ours.form != theirs.form:
            return False
    return True
