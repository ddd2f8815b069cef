"""The report's charts, as Plotly figures in plain JSON. Plotly reads tags in text, so names are escaped for it."""

import html
from collections import Counter
from typing import Any

import numpy as np

from factorscore.display.pictures import CURVES, METHODS
from factorscore.display.report.factors import CLONE, Card, Selection
from factorscore.insight.maps import factor_vectors
from factorscore.insight.naming import HUB, LOCAL, SHARED_RECORD
from factorscore.insight.projection import project
from factorscore.results.result import Result

GRID_RECORDS, GRID_PROGRAMS = 40, 60
COLOURS = {SHARED_RECORD: "#1d6f5c", HUB: "#c9780a", CLONE: "#7b5cb8", LOCAL: "#98a2ad"}

Chart = dict[str, Any]


def _text(name: str, most: int = 200) -> str:
    return html.escape(name if len(name) <= most else name[: most - 1] + "…", quote=False)


def record_grid(selection: Selection) -> Chart | None:
    records = selection.section(SHARED_RECORD)[:GRID_RECORDS] + selection.section(HUB)[:3]
    if not records:
        return None
    programs, all_programs = _grid_programs(records)
    trace: dict[str, Any] = {
        "type": "heatmap",
        "z": [[round(card["shares"].get(name, 0), 2) for name in programs] for card in records],
        "text": [
            [f"{_text(card['name'])}<br>{_text(name)}" for name in programs] for card in records
        ],
        "hovertemplate": "%{text}<br>%{z:.0%} of the strongest use<extra></extra>",
        "colorscale": [[0, "#f3f5f4"], [1, COLOURS[SHARED_RECORD]]],
    }
    trace |= {"zmin": 0, "zmax": 1, "xgap": 2, "ygap": 2, "showscale": False}
    rows = _named_axis([card["name"] for card in records], autorange="reversed")
    is_trimmed = (
        all_programs > len(programs) or len(selection.section(SHARED_RECORD)) > GRID_RECORDS
    )
    note = (
        f"{len(records)} strongest records, and {len(programs)} of their {all_programs:,} programs"
    )
    return {
        "data": [trace],
        "layout": {"xaxis": _named_axis(programs, side="top", tickangle=-90), "yaxis": rows},
        "height": 130 + 24 * len(records),
        "width": 220 + 14 * len(programs),
        "note": note if is_trimmed else "",
    }


def _grid_programs(records: list[Card]) -> tuple[list[str], int]:
    """Each record's leading program and the heaviest others, by the record they use most; and how many in all."""
    weight: Counter[str] = Counter()
    for card in records:
        weight.update(card["shares"])
    candidates = [
        *(card["programs"][0] for card in records),
        *(name for name, _ in weight.most_common()),
    ]
    chosen = sorted(list(dict.fromkeys(candidates))[:GRID_PROGRAMS])
    return sorted(
        chosen, key=lambda name: np.argmax([card["shares"].get(name, 0) for card in records])
    ), len(weight)


def _named_axis(names: list[str], **more: Any) -> dict[str, Any]:
    ticks = {
        "tickvals": list(range(len(names))),
        "ticktext": [_text(name, 30) for name in names],
        "ticks": "",
    }
    return {
        **ticks,
        "automargin": True,
        "fixedrange": True,
        "showgrid": False,
        "zeroline": False,
        **more,
    }


def factor_map(result: Result, selection: Selection, method: str) -> Chart | None:
    if len(cards := selection.cards) < 4:
        return None
    vectors = factor_vectors(result)[[card["index"] for card in cards]]
    place = project(vectors, method, result.settings["seed"]).round(4)
    largest, traces = max(card["strength"] for card in cards), []
    for section, colour in reversed(COLOURS.items()):
        if own := [i for i, card in enumerate(cards) if card["section"] == section]:
            sizes = [round(7 + 17 * (cards[i]["strength"] / largest) ** 0.5, 1) for i in own]
            marker = {
                "color": colour,
                "size": sizes,
                "opacity": 0.75,
                "line": {"width": 1, "color": "white"},
            }
            points = {
                "x": place[own, 0].tolist(),
                "y": place[own, 1].tolist(),
                "text": [_hover(cards[i]) for i in own],
            }
            traces.append(
                {
                    "type": "scatter",
                    "mode": "markers",
                    "name": section,
                    "hoverinfo": "text",
                    "marker": marker,
                    **points,
                }
            )
    bare = {
        "showticklabels": False,
        "zeroline": False,
        "showgrid": False,
        "showline": True,
        "mirror": True,
        "linecolor": "#dde2e0",
    }
    layout = {
        "xaxis": bare,
        "yaxis": bare,
        "hovermode": "closest",
        "legend": {"orientation": "h", "traceorder": "reversed", "itemsizing": "constant"},
    }
    return {"data": traces, "layout": layout, "height": 440, "note": METHODS[method]}


def _hover(card: Card) -> str:
    return (
        f"<b>{_text(card['name'])}</b><br>round {card['round']}, "
        f"factor {card['factor']}<br>{_text(', '.join(card['programs'][:4]))}"
    )


def sweep_curves(sweep: dict[str, Any]) -> Chart:
    traces = []
    for advice, dash in zip(
        sweep["recommended"], ["solid", "dash", "dot"] * len(sweep["recommended"]), strict=False
    ):
        points = [
            point
            for point in sweep["points"]
            if point["min_occurrences"] == advice["min_occurrences"]
        ]
        for (key, label), colour in zip(CURVES.items(), COLOURS.values(), strict=True):
            name = label + f", threshold {advice['min_occurrences']}" * (
                len(sweep["recommended"]) > 1
            )
            values = {"x": [point["k"] for point in points], "y": [point[key] for point in points]}
            traces.append(
                {"type": "scatter", "name": name, "line": {"color": colour, "dash": dash}, **values}
            )
    marks = [
        {
            "type": "line",
            "x0": advice["k"],
            "x1": advice["k"],
            "y0": 0,
            "y1": 1,
            "line": {"dash": "dot", "width": 1},
        }
        for advice in sweep["recommended"]
        if advice["k"]
    ]
    axes = {
        "xaxis": {"title": {"text": "k"}, "automargin": True},
        "yaxis": {"range": [0, 1.03], "automargin": True},
    }
    return {
        "data": traces,
        "layout": {**axes, "shapes": marks, "legend": {"orientation": "h", "y": -0.25}},
        "height": 380,
    }
