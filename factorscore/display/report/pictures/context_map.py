"""The domains as boxes, with an arrow from each to those that it needs."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from factorscore.display.report.addresses import address
from factorscore.display.report.data.domains import borders_of
from factorscore.display.report.data.findings import Findings
from factorscore.display.report.pictures.labels import fitted
from factorscore.display.wording import counted

MOST_BOXES, MOST_ARROWS = 12, 24
BOX = np.array([216, 52])
RING_WIDTH, COLUMN_WIDTH = 1040, 350
GAP = 8  # the length of an arrow's head

Curve = list[np.ndarray]  # the four points of a cubic Bézier curve


class Box(NamedTuple):
    x: float
    y: float
    order: int
    label: str
    facts: str
    title: str
    address: str


class Arrow(NamedTuple):
    path: str
    tip: str
    width: float
    changes: bool
    title: str
    address: str


class Drawing(NamedTuple):
    width: int
    height: int
    boxes: list[Box]
    arrows: list[Arrow]


class ContextMap(NamedTuple):
    wide: Drawing
    narrow: Drawing
    note: str


class _Layout(NamedTuple):
    width: int
    height: int
    centres: np.ndarray
    facing: np.ndarray  # 1 if a box has its arrows on its right, and -1 if on its left
    bulge: float  # of an arc as tall as the picture


def context_map(found: Findings) -> ContextMap | None:
    if found.services.empty:
        return None
    services = found.services.nlargest(MOST_BOXES, "programs").sort_values("order")
    borders = borders_of(found.flows)
    borders = borders[borders[["domain", "other"]].isin(list(services["domain"])).all(axis=1)]
    notes = []
    if len(services) < len(found.services):
        notes.append(f"These are the {len(services)} largest of {len(found.services):,} domains.")
    if len(borders) > MOST_ARROWS:
        notes.append(
            f"Of the {len(borders)} flows between them, only each one's largest are drawn."
        )
    # Each domain's weightiest flow comes before any second, so that none seems to stand alone.
    turn = borders.groupby("domain").cumcount()
    drawn = borders.loc[turn.nsmallest(MOST_ARROWS).index].sort_index()
    wide, narrow = (_draw(services, drawn, lay(len(services))) for lay in (_ring, _column))
    return ContextMap(wide, narrow, " ".join(notes))


def _draw(services: pd.DataFrame, borders: pd.DataFrame, layout: _Layout) -> Drawing:
    boxes = [_box(*pair) for pair in zip(services.itertuples(), layout.centres, strict=True)]
    places = pd.Index(services["domain"])
    ends = np.stack([places.get_indexer(borders[side]) for side in ("domain", "other")], axis=1)
    names = services["name"].to_numpy()[ends]
    arrows = []
    for border, (source, target), curve in zip(
        borders.to_dict("records"), names, _curves(ends, layout), strict=True
    ):
        start, *rest = map(_point, curve)
        arrow = Arrow(
            path=f"M{start}C{' '.join(rest)}",
            tip=_tip(curve),
            width=round(1 + 1.8 * math.sqrt((border["all"] - 1) / borders["all"].max()), 1),
            changes=border["changes"] > 0,
            title=f"{source} → {target}: {_needs(border)}",
            address=address("flow", source, target),
        )
        arrows.append(arrow)
    return Drawing(layout.width, layout.height, boxes, arrows[::-1])  # the weightiest on top


def _box(service: Any, centre: np.ndarray) -> Box:
    x, y = (centre - BOX / 2).round(1)
    facts = f"{counted(service.programs, 'program')}, {counted(service.aggregates, 'aggregate')}"
    return Box(
        x=x,
        y=y,
        order=int(service.order),
        label=fitted(service.name, BOX[0] - 44),
        facts=facts,
        title=f"{service.name}: {facts}",
        address=address("domain", service.name),
    )


def _curves(ends: np.ndarray, layout: _Layout) -> Iterator[Curve]:
    """`ends` has the two boxes of each arrow. An arrow leaves and arrives level."""
    for (source, target), (leaves, arrives) in zip(ends, _ports(ends, layout), strict=True):
        facing = layout.facing[[source, target]]
        first = layout.centres[source] + [facing[0] * BOX[0] / 2, leaves]
        last = layout.centres[target] + [facing[1] * (BOX[0] / 2 + GAP), arrives]
        across, down = np.abs(last - first)
        is_arc = facing[0] == facing[1]
        pull = across + 36 + layout.bulge * down / layout.height if is_arc else 0.4 * across
        pulls = np.outer(facing * pull, [1, 0])
        yield [first, first + pulls[0], last + pulls[1], last]


def _ports(ends: np.ndarray, layout: _Layout) -> np.ndarray:
    """How far below its box's middle each end lies: each in its own place, so that all show."""
    own, other = ends.ravel(), ends[:, ::-1].ravel()
    rise = layout.centres[other, 1] - layout.centres[own, 1]
    # Arcs to near boxes on the same side go outermost, and so cross no other.
    is_arc = layout.facing[own] == layout.facing[other]
    order = np.where(is_arc, np.sign(rise) * (3 * layout.height - np.abs(rise)), rise)
    by_box = pd.Series(order).groupby(own)
    share = by_box.rank(method="first") / (by_box.transform("size") + 1)
    return ((share.to_numpy() - 0.5) * BOX[1]).reshape(-1, 2)


def _point(point: np.ndarray) -> str:
    return f"{point[0]:.1f},{point[1]:.1f}"


def _tip(curve: Curve) -> str:
    """Each curve ends level, short of its box by the length of this head."""
    ahead = np.sign(curve[3][0] - curve[2][0]) * GAP
    return f"M{_point(curve[3])}v-3.5l{ahead},3.5l{-ahead},3.5z"


def _needs(border: dict[str, int]) -> str:
    nouns = {"changes": "aggregate", "reads": "aggregate", "calls": "program"}
    verbs = {"changes": "changes", "reads": "uses", "calls": "calls"}
    needs = [f"{verbs[key]} {counted(border[key], nouns[key])}" for key in nouns if border[key]]
    return ", ".join(needs)


def _ring(count: int) -> _Layout:
    """In two arcs that face each other, so that the arrows have the middle to themselves."""
    sides = [math.ceil(count / 2), count // 2]
    height = sides[0] * (BOX[1] + 22)
    row = np.concatenate([np.arange(rows) for rows in sides])
    facing = np.repeat([1, -1], sides)
    level = (row + 0.5) / np.repeat(sides, sides)
    inset = BOX[0] / 2 + 2 + 50 * (2 * level - 1) ** 2
    x = np.where(facing > 0, inset, RING_WIDTH - inset)
    return _Layout(RING_WIDTH, int(height), np.stack([x, level * height], axis=1), facing, 220)


def _column(count: int) -> _Layout:
    """For a phone: one under another, with the arrows as arcs beside them."""
    step = int(BOX[1]) + 12
    centres = np.stack([np.full(count, BOX[0] / 2 + 1), (np.arange(count) + 0.5) * step], axis=1)
    return _Layout(COLUMN_WIDTH, step * count, centres, np.ones(count), 130)
