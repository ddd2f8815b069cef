"""From every kind of evidence to named classes."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from factorscore.cobol.batches import table_of
from factorscore.cobol.datasets import Datasets
from factorscore.cobol.estate import Estate
from factorscore.cobol.joins.channels import Channels
from factorscore.cobol.joins.columns import column_pairs
from factorscore.cobol.joins.copybooks import CopybookFields
from factorscore.cobol.joins.layouts import layout_pairs
from factorscore.cobol.joins.merging import Merger
from factorscore.cobol.joins.windows import Field, Pair, Windows
from factorscore.cobol.shapes import Shapes

_MEMBERS = pa.schema({"node": pa.int64(), "class": pa.string(), "reason": pa.string()})
_JOINS = pa.schema(dict.fromkeys(("class", "field", "other", "reason", "evidence"), pa.string()))


class Classes(NamedTuple):
    members: pa.Table  # node, class and reason, in the order of node
    joins: pa.Table  # each join that no copybook explains
    total: int


class _Class(NamedTuple):
    """In the order in which classes claim a name."""

    label: str
    rarity: float
    home: str
    reasons: dict[int, str]  # by node


def find_classes(estate: Estate, datasets: Datasets, no_class: tuple[str, ...]) -> Classes:
    shapes = Shapes(estate)
    books = CopybookFields(estate, shapes, no_class)
    barred = set(books.nodes[books.is_barred | books.is_constant].tolist())
    is_constant = shapes.table["valued"].to_numpy() & ~shapes.changed
    merger = Merger(shapes)
    for pair in _pairs(estate, datasets, shapes):
        if pair.one.node in barred or pair.other.node in barred:
            continue
        if pair.reason != "layout" or not (
            is_constant[pair.one.row] or is_constant[pair.other.row]
        ):
            merger.add(pair)

    reasons: dict[int, str] = {}
    for pair in merger.accepted:
        reasons.setdefault(pair.one.node, pair.reason)
    for pair in merger.accepted:
        reasons.setdefault(pair.other.node, pair.reason)
    merged = (_merged_class(fields, reasons, books, shapes) for fields in merger.sets())
    classes = [*filter(None, merged), *_copybook_classes(books, list(reasons))]
    members = sorted(_named(classes))
    names = {node: name for node, name, _ in members}
    joins = [
        (names[one.node], _full_name(one), _full_name(other), reason, evidence)
        for one, other, reason, evidence in merger.accepted
        if one.node in names
    ]
    return Classes(table_of(members, _MEMBERS), table_of(sorted(joins), _JOINS), len(classes))


def _pairs(estate: Estate, datasets: Datasets, shapes: Shapes) -> Iterator[Pair]:
    """The surest evidence is first, since a join is refused if it conflicts with earlier ones."""
    windows = Windows(shapes)
    channels = Channels(estate, datasets, windows)
    return chain(
        channels.pairs(("file", "segment", "external")),
        column_pairs(estate, windows),
        channels.pairs(("call", "commarea", "container", "queue")),
        layout_pairs(estate, shapes, windows, channels.records),
    )


def _full_name(field: Field) -> str:
    return f"{field.program}:{field.label}"


def _merged_class(
    fields: list[Field], reasons: dict[int, str], books: CopybookFields, shapes: Shapes
) -> _Class | None:
    """A class is named after the member that most programs declare, a copybook's if it can be."""
    claims = []
    is_used = is_shared = False
    for field in fields:
        at = books.place(field.node) if shapes.origin[field.row] else None
        if at is None:
            claims.append((-0.5, field.label, field.program, field.node))
            is_used = is_used or shapes.used[field.row]
        else:
            label, file = books.labels[at].as_py(), books.files[at].as_py()
            claims.append((-books.copies[at], label, file, field.node))
            is_used = is_used or books.is_used[at]
            is_shared = is_shared or books.is_shared[at]
    if not is_used or not (is_shared or len({field.program for field in fields}) > 1):
        return None
    rarity, label, home, leader = min(claims)
    own = {field.node: reasons[field.node] for field in fields}
    at = books.place(leader)
    if at is not None and books.is_shared[at]:
        own[leader] = "copybook"
    return _Class(label, rarity, home, own)


def _copybook_classes(books: CopybookFields, merged: list[int]) -> Iterator[_Class]:
    is_class = books.is_shared & books.is_used & ~books.is_constant & ~books.is_barred
    kept = np.flatnonzero(is_class & ~np.isin(books.nodes, merged))
    columns = (
        books.labels.take(kept).to_pylist(),
        books.copies[kept].tolist(),
        books.files.take(kept).to_pylist(),
        books.nodes[kept].tolist(),
    )
    for label, copies, file, node in zip(*columns, strict=True):
        yield _Class(label, -copies, file, {node: "copybook"})


def _named(classes: list[_Class]) -> Iterator[tuple[int, str, str]]:
    """Where classes would share a name, the record of the lesser is numbered: REC_2.FIELD."""
    classes.sort(key=lambda each: (each.label, each.rarity, each.home, min(each.reasons)))
    taken = {each.label for each in classes}
    seen: Counter[str] = Counter()
    for each in classes:
        name = each.label
        record, _, field = name.rpartition(".")
        seen[each.label] += 1
        while seen[each.label] > 1 and (name := f"{record}_{seen[each.label]}.{field}") in taken:
            seen[each.label] += 1
        taken.add(name)
        for node, reason in each.reasons.items():
            yield node, name, reason
