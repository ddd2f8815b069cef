"""Line charts, of the history and of a sweep. Places are percentages, so they fit any width."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from factorscore.display.pictures import CURVES
from factorscore.display.wording import shown
from factorscore.results.result import Result

MARGIN = 12  # percent of the height, above and below a line


class Point(NamedTuple):
    x: float
    y: float


class Chart(NamedTuple):
    label: str
    low: str
    high: str
    points: list[Point]
    segments: list[tuple[Point, Point]]


class Slot(NamedTuple):
    """The upright strip of a chart that belongs to one run, or to one k."""

    x: float
    width: float
    row: dict[str, Any]


class Charts(NamedTuple):
    charts: list[Chart]
    slots: list[Slot]


class SweepPart(NamedTuple):
    threshold: int
    advice: str
    best: int | None
    drawing: Charts


def history_charts(runs: pd.DataFrame) -> Charts:
    charts = [
        _chart("AUC of round 1", runs["auc"], ".3f"),
        _chart("Programs", runs["programs"], ",.0f"),
        _chart("Entries", runs["entries"], ",.0f"),
    ]
    return Charts(charts, _slots(runs.to_dict("records")))


def sweep_parts(sweep: dict[str, Any], result: Result) -> Iterator[SweepPart]:
    for advice in sweep["recommended"]:
        threshold = advice["min_occurrences"]
        points = [point for point in sweep["points"] if point["min_occurrences"] == threshold]
        charts = [
            _chart(label, [point[key] for point in points], ".3f") for key, label in CURVES.items()
        ]
        drawing = Charts(charts, _slots(points))
        yield SweepPart(threshold, _advice(advice, result), advice["k"], drawing)


def _advice(advice: dict[str, Any], result: Result) -> str:
    """A sweep can only pick among the values that it tried, so it may differ from the run."""
    first = result.rounds[0]
    if advice["k"]:
        text = f"Of the values that the sweep tried, k = {advice['k']} is best: {advice['why']}."
    else:
        text = f"None of the values that the sweep tried will do: {advice['why']}."
    if first.min_occurrences != advice["min_occurrences"] or first.k == advice["k"]:
        return text
    if first.facts.get("k_chosen") or isinstance(first.k, str):
        own = f"It was free to take any number of factors, and took {first.factors:,}."
        return f"{text} That advice is for a run with a fixed k, which this was not. {own}"
    return f"{text} This run was given k = {first.k}."


def _slots(rows: list[dict[str, Any]]) -> list[Slot]:
    width = 100 / len(rows)
    return [Slot(round(at * width, 3), round(width, 3), row) for at, row in enumerate(rows)]


def _chart(label: str, series: Sequence[float | None] | pd.Series, form: str) -> Chart:
    values = np.array(series, float)
    if np.isnan(values).all():
        return Chart(label, "n/a", "n/a", [], [])
    low, high = np.nanmin(values), np.nanmax(values)
    is_flat = shown(low, form) == shown(high, form)
    share = np.where(np.isnan(values), np.nan, 0.5) if is_flat else (values - low) / (high - low)
    xs = (np.arange(len(values)) + 0.5) * 100 / len(values)
    ys = 100 - MARGIN - share * (100 - 2 * MARGIN)
    points = [Point(x, y) for x, y in zip(xs.round(2), ys.round(1), strict=True)]
    return Chart(
        label,
        low=shown(low, form),
        high=shown(high, form),
        points=[point for point in points if not np.isnan(point.y)],
        segments=[(a, b) for a, b in pairwise(points) if not np.isnan(a.y + b.y)],
    )
