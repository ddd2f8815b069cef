"""Filling in the report's template."""

import math
from collections.abc import Iterator
from importlib import resources
from typing import Any

import jinja2
from markupsafe import Markup

from factorscore.display import readings, wording
from factorscore.display.changes import compared
from factorscore.display.report import charts
from factorscore.display.report.factors import CLONE, Selection, select_factors
from factorscore.display.wording import counted
from factorscore.insight.naming import HUB, SHARED_RECORD
from factorscore.monitoring.comparison import Comparison
from factorscore.results.result import Result
from factorscore.scores.base import Section
from factorscore.scores.registry import scores_in

STRONG_AUC, FAIR_AUC = 0.85, 0.7


def render_report(
    result: Result, card: dict[str, Any], sweep: dict[str, Any] | None, map_method: str = "pca"
) -> str:
    """`card` is the stored scorecard. A sweep of other input is left out."""
    selection = select_factors(result)
    sweep = sweep if sweep and sweep["fingerprint"] == result.fingerprint else None
    comparison = card["comparison"] and Comparison(**card["comparison"])
    figures = {
        "grid": charts.record_grid(selection),
        "map": charts.factor_map(result, selection, map_method),
        "sweep": sweep and charts.sweep_curves(sweep),
    }
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"shown": wording.shown, "counted": counted}
    return environment.get_template("report.html").render(
        result=result,
        card=card,
        verdict=list(_verdict(result, selection)),
        selection=selection,
        outliers=result.outliers.to_dict("records") if "outliers" in result.tables else [],
        sweep=sweep,
        comparison=comparison,
        charts={name: figure for name, figure in figures.items() if figure},
        wording=wording,
        readings=readings.readings,
        compared=compared,
        main_scores=scores_in(Section.MAIN),
        plotly=Markup(
            resources.files("plotly").joinpath("package_data/plotly.min.js").read_text("utf-8")
        ),
    )


def _verdict(result: Result, selection: Selection) -> Iterator[str]:
    records, totals = selection.section(SHARED_RECORD), selection.totals
    if records:
        titles = list(dict.fromkeys(card["record"] for card in records))
        yield f"The programs share {counted(totals[SHARED_RECORD], 'record')}, led by {', '.join(titles[:4])}."
    elif selection.cards:
        yield "No record was found that programs share: each factor lies in one program, or in nearly all."
    yield _trust(result)
    others = [counted(totals[HUB], "hub") + " that most programs touch"] * bool(totals[HUB])
    others += [counted(totals[CLONE], "factor") + " copied from program to program"] * bool(
        totals[CLONE]
    )
    if others:
        yield f"Set apart from the records: {', and '.join(others)}."


def _trust(result: Result) -> str:
    scored = [
        (round_.auc, number)
        for number, round_ in enumerate(result.rounds, 1)
        if not math.isnan(round_.auc)
    ]
    if not scored:
        return "No round has a held-out AUC, so nothing here has been checked against unseen uses."
    trust = {
        STRONG_AUC: "can be trusted",
        FAIR_AUC: "is a fair guide",
        readings.CHANCE: "is a weak guide",
        0: "is no better than chance",
    }
    clauses = [
        f"round {n} {next(words for least, words in trust.items() if auc >= least)} (AUC {auc:.2f})"
        for auc, n in scored
    ]
    return f"On uses hidden from the fit, {'; '.join(clauses)}."
