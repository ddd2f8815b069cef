"""Sweeps and maps as PNG or SVG."""

import io
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from factorscore.display.text import printable
from factorscore.errors import InputError
from factorscore.insight.maps import Map
from factorscore.io.locations import Location, reporting
from factorscore.results.sweep import Sweep

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CURVES = {
    "variance_explained": "variance explained",
    "auc": "held-out AUC",
    "stability": "stability",
    "distinctness": "distinctness",
}
METHODS = {"pca": "PCA", "mds": "metric MDS", "tsne": "t-SNE"}
GROUPS_COLOURED = 9
POINTS_NAMED = 40
_COLOURS = (
    "#1f77b4",
    "#ff7f0e",
    "#2ca02c",
    "#d62728",
    "#9467bd",
    "#8c564b",
    "#e377c2",
    "#bcbd22",
    "#17becf",
)


def plot(thing: Sweep | Map, path: Location) -> None:
    """Draw a sweep or a map into a .png or .svg file."""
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
    for axes, (key, label) in zip(
        figure.subplots(2, 2, sharex=True).flat, CURVES.items(), strict=True
    ):
        for advice in sweep.recommended:
            points = table[table["min_occurrences"] == advice.min_occurrences]
            (line,) = axes.plot(
                points["k"],
                points[key],
                "o-",
                ms=4,
                label=f"threshold {advice.min_occurrences}: use k = {advice.k}",
            )
            if advice.k:
                axes.axvline(advice.k, color=line.get_color(), linestyle=":")
        axes.set_title(label + (" (n/a)" if table[key].isna().all() else ""), loc="left")
        axes.grid(alpha=0.25)
    figure.supxlabel("k")
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(),
        loc="outside upper center",
        ncols=3,
        frameon=False,
    )
    return _rendered(figure, form)


def map_picture(chart: Map, form: str) -> bytes:
    figure, points = _figure(10, 7), chart.points
    axes, size = figure.subplots(), 40 if len(points) < 500 else 6
    groups = points["group"].value_counts().index[:GROUPS_COLOURED]
    rest = points[~points["group"].isin(groups)]
    style: dict[str, Any] = {
        "s": size,
        "alpha": 0.7,
        "linewidths": 0,
        "rasterized": len(points) > 5000,
    }
    marks = [axes.scatter(rest["x"], rest["y"], color="#c8c8c8", **style)] if len(rest) else []
    for group, colour in zip(groups, _COLOURS, strict=False):
        marks.append(
            axes.scatter(
                *points.loc[points["group"] == group, ["x", "y"]].to_numpy().T,
                color=colour,
                **style,
            )
        )
    labels = ["others"] * bool(len(rest)) + [_label(group) for group in groups]
    figure.legend(
        marks, labels, loc="outside right upper", frameon=False, markerscale=(40 / size) ** 0.5
    )
    for point in points.itertuples() if len(points) <= POINTS_NAMED else ():
        axes.annotate(
            _label(point.name),
            (point.x, point.y),
            xytext=(4, 4),
            textcoords="offset points",
            fontsize=7,
        )
    title = f"{len(points):,} {chart.of} by {METHODS[chart.method]}, trustworthiness {chart.trustworthiness:.2f}"
    axes.set_title(title + (f"\n{chart.note}" if chart.note else ""), loc="left")
    axes.set(xticks=[], yticks=[])
    return _rendered(figure, form)


def _label(name: object) -> str:
    return " " + printable(name)[:40].replace("$", r"\$")  # dollars would start mathematics


def _figure(width: float, height: float) -> "Figure":
    from matplotlib.figure import Figure

    return Figure((width, height), dpi=110, layout="constrained")


def _rendered(figure: "Figure", form: str) -> bytes:
    with warnings.catch_warnings(action="ignore"):  # of each glyph that the font lacks
        figure.savefig(stream := io.BytesIO(), format=form)
    return stream.getvalue()
