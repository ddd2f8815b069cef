"""The map: aggregates, or else factors, as dots. Those that are used alike lie near each other."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.lib.stride_tricks import sliding_window_view

from factorscore.display.pictures import METHODS
from factorscore.display.report.addresses import address
from factorscore.display.report.data.findings import Findings
from factorscore.display.report.pictures.labels import fitted, width_of
from factorscore.insight.maps import LEAST_POINTS, factor_vectors
from factorscore.insight.projection import project
from factorscore.insight.signatures import unit_rows
from factorscore.results.result import Result

MOST_DOTS = 120
COLOURS = 8  # the groups after these share one grey
CELL = 22  # pixels. Each dot has a cell of its own, so none hides another.
LABEL_WIDTH = 150


class Sheet(NamedTuple):
    """In cells."""

    across: int
    down: int
    labels: int


WIDE, NARROW = Sheet(49, 24, labels=45), Sheet(15, 28, labels=14)


class Dot(NamedTuple):
    x: float
    y: float
    radius: float
    colour: int
    label: str
    title: str
    address: str


class Drawing(NamedTuple):
    width: int
    height: int
    dots: list[Dot]


class Scatter(NamedTuple):
    wide: Drawing
    narrow: Drawing
    noun: str
    total: int
    method: str
    groups: list[str]  # by colour


def scatter(
    result: Result, found: Findings | None, factors: pd.DataFrame, method: str
) -> Scatter | None:
    if found and len(found.aggregates) >= LEAST_POINTS:
        noun, total, (points, vectors) = "aggregate", len(found.aggregates), _aggregates(found)
    elif len(factors) >= LEAST_POINTS:
        noun, total, (points, vectors) = "factor", len(factors), _factors(result, factors)
    else:
        return None
    place = _placed(vectors, method, result.settings["seed"])
    groups = points["group"][points["is_coloured"]].value_counts().index[:COLOURS]
    points["colour"] = groups.get_indexer(points["group"])
    points["radius"] = (4 + 5 * np.sqrt(points["weight"] / points["weight"].max())).round(1)
    wide, narrow = (_draw(points, place, sheet) for sheet in (WIDE, NARROW))
    return Scatter(wide, narrow, noun, total, METHODS[method], list(groups))


def _placed(vectors: sp.csr_array, method: str, seed: int) -> np.ndarray:
    """In the unit square. So few points need no kernel, which a first run would have to compile."""
    if method == "pca":
        centring = np.eye(vectors.shape[0]) - 1 / vectors.shape[0]
        place = np.linalg.eigh(centring @ (vectors @ vectors.T) @ centring).eigenvectors[:, :-3:-1]
    else:
        place = project(vectors, method, seed)
    return (place - place.min(axis=0)) / np.ptp(place, axis=0).clip(1e-9)


def _aggregates(found: Findings) -> tuple[pd.DataFrame, sp.csr_array]:
    rows = found.aggregates.head(MOST_DOTS)
    users = found.users[found.users["aggregate"].isin(rows["aggregate"])]
    cells = (found.aggregate_column(users["aggregate"]).values, pd.factorize(users["program"])[0])
    points = {
        "name": rows["name"],
        "group": rows["domain"].map(found.domains.set_index("domain")["name"]),
        "is_coloured": rows["domain"].isin(found.services["domain"]),
        "weight": rows["programs"],
        "address": [address("aggregate", name) for name in rows["name"]],
    }
    return pd.DataFrame(points), unit_rows(sp.csr_array((np.ones(len(users)), cells)))


def _factors(result: Result, factors: pd.DataFrame) -> tuple[pd.DataFrame, sp.csr_array]:
    rows = factors.head(MOST_DOTS)
    points = {
        "name": rows["name"],
        "group": rows["kind"],
        "is_coloured": True,
        "weight": rows["strength"],
        "address": [address("factor", row.round, row.factor) for row in rows.itertuples()],
    }
    return pd.DataFrame(points), factor_vectors(result)[rows.index.to_numpy()]


def _draw(points: pd.DataFrame, place: np.ndarray, sheet: Sheet) -> Drawing:
    """Each in turn takes the free cell nearest to its place, and those beside it for its label."""
    is_free = np.ones((sheet.down, sheet.across), bool)
    dots = []
    for number, (point, (x, y)) in enumerate(zip(points.itertuples(), place, strict=True)):
        label = fitted(point.name, LABEL_WIDTH) if number < sheet.labels else ""
        cells = 1 + math.ceil(width_of(label) / CELL)
        rows, starts = np.nonzero(sliding_window_view(is_free, cells, axis=1).all(axis=2))
        wanted = (x * (sheet.across - LABEL_WIDTH / CELL - 1), y * (sheet.down - 1))
        nearest = np.argmin(np.hypot(starts - wanted[0], rows - wanted[1]))
        row, start = rows[nearest], starts[nearest]
        is_free[row, start : start + cells] = False
        dot = Dot(
            x=(start + 1) * CELL,
            y=(row + 1) * CELL,
            radius=point.radius,
            colour=point.colour,
            label=label,
            title=f"{point.name} ({point.group})",
            address=point.address,
        )
        dots.append(dot)
    return Drawing((sheet.across + 1) * CELL, (sheet.down + 1) * CELL, dots)
