"""Joins of records that have the same layout under nearly the same names.

Programs are often cloned with their work areas, screens and print lines, and those hold no shared
datum. So this asks for more than a likeness of fields.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow.compute as pc

from factorscore.cobol.estate import Estate
from factorscore.cobol.joins.names import are_alike, have_one_prefix, name_one_record
from factorscore.cobol.joins.windows import Pair, Window, Windows
from factorscore.cobol.shapes import Shapes

FEWEST_FIELDS = 3
ALIKE_SHARE = 0.8
MOST_COMPARED = 64
_RECORD_NAME = re.compile(r"(?:^|[-_])REC(?:ORD)?(?:$|[-_])")
_EDITED_PICTURE = r"[-+Z*$.,/B]"


def layout_pairs(
    estate: Estate, shapes: Shapes, windows: Windows, stored: Iterable[Window]
) -> Iterator[Pair]:
    """One of the two must show that it is a record: by a copybook, a file, or its name."""
    signatures = _Signatures(shapes)
    records: dict[bytes, dict[Window, None]] = defaultdict(dict)
    for window in stored:
        records[signatures.of(window.rows)][window] = None
    others = []
    for source in estate.sources:
        for number, area in enumerate(source.facts.areas):
            start, count = shapes.spans[area.shape]
            signature = signatures.of(range(start, start + count))
            if not signature or area.section in ("screen", "report"):
                continue
            is_copied = shapes.origin[start : start + count].all()
            if is_copied or area.section == "file" or _RECORD_NAME.search(area.name):
                records[signature][windows.of(source, number, range(count))] = None
            else:
                others.append((signature, source, number, count))
    copies = defaultdict(list)
    for signature, source, number, count in others:
        if signature in records:
            copies[signature].append(windows.of(source, number, range(count)))
    for signature, group in records.items():
        if signature and len({window.key for window in [*group, *copies[signature]]}) > 1:
            yield from _pairs(list(group), copies[signature])


class _Signatures:
    """The offsets and sizes of a record's named fields, or nothing if they would prove nothing."""

    def __init__(self, shapes: Shapes) -> None:
        self._shapes = shapes
        self._known: dict[range, bytes] = {}
        edited = pc.match_substring_regex(shapes.table["picture"], _EDITED_PICTURE)
        self._is_edited = edited.fill_null(False).to_numpy()
        self._is_caption = shapes.table["valued"].to_numpy() & ~shapes.is_named

    def of(self, rows: range) -> bytes:
        if rows not in self._known:
            self._known[rows] = self._find(rows)
        return self._known[rows]

    def _find(self, rows: range) -> bytes:
        shapes = self._shapes
        named = np.flatnonzero(shapes.is_named[rows.start : rows.stop]) + rows.start
        sizes = shapes.size[named]
        if len(named) < FEWEST_FIELDS or sizes.min() == sizes.max():
            return b""
        if self._is_edited[named].any() or self._is_caption[rows.start : named[-1]].any():
            return b""  # a print line
        return (shapes.offset[named] - shapes.offset[rows.start]).tobytes() + sizes.tobytes()


def _pairs(records: list[Window], copies: list[Window]) -> Iterator[Pair]:
    """Each window is joined to the first record that it is like."""
    records.sort(key=lambda window: -len(window.programs))
    leaders: list[Window] = []
    by_name: dict[str, Window] = {}
    for index, window in enumerate([*records, *copies]):
        namesakes = [by_name[window.item]] if window.item in by_name else []
        candidates = namesakes + leaders[:MOST_COMPARED]
        leader = next((each for each in candidates if _is_like(window, each)), None)
        if leader is None and index < len(records):
            leaders.append(window)
            by_name.setdefault(window.item, window)
        elif leader and leader.key != window.key:
            for one, other in zip(window.fields, leader.fields, strict=True):
                if are_alike(one.stem, other.stem):
                    yield Pair(one, other, "layout", leader.item)


def _is_like(one: Window, other: Window) -> bool:
    if not name_one_record(one.item, other.item) and not _share_prefix(one, other):
        return False
    misses = int((1 - ALIKE_SHARE) * len(one.fields) + 1e-9)
    for ours, theirs in zip(one.fields, other.fields, strict=True):
        misses -= not are_alike(ours.stem, theirs.stem)
        if misses < 0 or ours.form != theirs.form:
            return False
    return len(one.programs | other.programs) > 1


def _share_prefix(one: Window, other: Window) -> bool:
    """Fields that all start with CUST- name their subject, whatever their records are called."""
    ours = [field.label.rpartition(".")[2] for field in one.fields]
    theirs = [field.label.rpartition(".")[2] for field in other.fields]
    return have_one_prefix(ours, theirs)
