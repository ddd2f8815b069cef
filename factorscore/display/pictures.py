"""Sweeps and maps as PNG or SVG."""

import io
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from factorscore.display.text import printable
from factorscore.errors import InputError
from factorscore.insight.maps import Map
from factorscore.io.locations import Location, reporting
from factorscore.results.sweep import Sweep
from factorscore.scores.registry import SCORES

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.collections import PathCollection
    from matplotlib.figure import Figure

CURVES = {
    key: SCORES[key].label for key in ("variance_explained", "auc", "stability", "distinctness")
}
METHODS = {"pca": "PCA", "mds": "metric MDS", "tsne": "t-SNE"}
POINTS_NAMED = 40
LARGE_DOT, SMALL_DOT = 40, 6
_COLOURS = ("C0", "C1", "C2", "C3", "C4", "C5", "C6", "C8", "C9")  # all but the grey


def plot(thing: Sweep | Map, path: Location) -> None:
    """Draw a sweep or a map into a file.

    Parameters
    ----------
    thing : Sweep or Map
    path : str or path
        A .png or .svg file, in a folder that exists.

    Returns
    -------
    None

    Examples
    --------
    >>> from pathlib import Path
    >>> import factorscore as fs
    >>> fs.generate("planted", "planted")
    >>> fs.plot(fs.sweep("planted", [1, 2]), "sweep.svg")
    >>> "<svg" in Path("sweep.svg").read_text()
    True
    """
    form = picture_form(path)
    content = sweep_picture(thing, form) if isinstance(thing, Sweep) else map_picture(thing, form)
    with reporting(f"Cannot write {path}", "Check the path and your access to it."):
        Path(path).write_bytes(content)


def picture_form(path: Location) -> str:
    if Path(path).suffix.lower() not in (".png", ".svg") or not Path(path).parent.is_dir():
        raise InputError(
            f"Cannot draw into {path}. Name a .png or .svg file in a folder that exists."
        )
    return Path(path).suffix.lower()[1:]


def sweep_picture(sweep: Sweep, form: str) -> bytes:
    figure, table = _figure(9, 6), sweep.to_frame()
    for axes, key in zip(figure.subplots(2, 2, sharex=True).flat, CURVES, strict=True):
        for advice in sweep.recommended:
            points = table[table["min_occurrences"] == advice.min_occurrences]
            label = f"threshold {advice.min_occurrences}: use k = {advice.k}"
            (line,) = axes.plot(points["k"], points[key], "o-", ms=4, label=label)
            if advice.k:
                axes.axvline(advice.k, color=line.get_color(), linestyle=":")
        axes.set_title(CURVES[key] + (" (n/a)" if table[key].isna().all() else ""), loc="left")
        axes.grid(alpha=0.25)
    figure.supxlabel("k")
    lines, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(lines, labels, loc="outside upper center", ncols=3, frameon=False)
    return _rendered(figure, form)


def map_picture(chart: Map, form: str) -> bytes:
    figure, points = _figure(10, 7), chart.points
    axes = figure.subplots()
    size = LARGE_DOT if len(points) < 500 else SMALL_DOT
    dots = _scatter_groups(axes, points, size)
    labels = [_label(group) for group, _ in dots]
    marks, scale = [mark for _, mark in dots], (LARGE_DOT / size) ** 0.5
    figure.legend(marks, labels, loc="outside right upper", frameon=False, markerscale=scale)
    if len(points) <= POINTS_NAMED:
        for name, x, y in points[["name", "x", "y"]].itertuples(index=False):
            axes.annotate(_label(name), (x, y), (4, 4), textcoords="offset points", fontsize=7)
    title = (
        f"{len(points):,} {chart.of} by {METHODS[chart.method]}, "
        f"trustworthiness {chart.trustworthiness:.2f}\n{chart.note}"
    )
    axes.set_title(title.strip(), loc="left")
    axes.set(xticks=[], yticks=[])
    return _rendered(figure, form)


def _scatter_groups(
    axes: "Axes", points: pd.DataFrame, size: int
) -> list[tuple[str, "PathCollection"]]:
    """The largest groups in colour, over all the others in grey."""
    largest = points["group"].value_counts().index[: len(_COLOURS)]
    layers = [("others", "#c8c8c8", ~points["group"].isin(largest))]
    for group, colour in zip(largest, _COLOURS, strict=False):
        layers.append((group, colour, points["group"] == group))
    dots = []
    for group, colour, chosen in layers:
        if chosen.any():
            x, y = points["x"][chosen], points["y"][chosen]
            mark = axes.scatter(x, y, s=size, color=colour, alpha=0.7, linewidths=0)
            mark.set_rasterized(len(points) > 5000)
            dots.append((group, mark))
    return dots


def _label(name: object) -> str:
    return " " + printable(name)[:40].replace("$", r"\$")  # dollars would start mathematics


def _figure(width: float, height: float) -> "Figure":
    from matplotlib.figure import Figure

    return Figure((width, height), dpi=110, layout="constrained")


def _rendered(figure: "Figure", form: str) -> bytes:
    stream = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # of each glyph that the font lacks
        figure.savefig(stream, format=form)
    return stream.getvalue()
