"""The commands that read stored results: compare, report, related and map. Each gives an exit status."""

from collections.abc import Sequence
from pathlib import Path

from rich.console import RenderableType

from factorscore.cli.output import NOT_MET, Options, emit, taken
from factorscore.display.pictures import METHODS, picture_form, plot
from factorscore.display.report.page import render_report
from factorscore.display.terminal import draw, grid, plain
from factorscore.display.text import printable
from factorscore.errors import InputError
from factorscore.insight import maps
from factorscore.insight.related import related as find_related
from factorscore.io.locations import reporting
from factorscore.monitoring import comparison
from factorscore.results.result import Result
from factorscore.results.tables import LOADINGS
from factorscore.store.folder import REPORT, SWEEP, Folder
from factorscore.store.loading import load_latest

POINTS_SHOWN = 20
_MEND = "Check the path and your access to it."


def _load(location: str, loadings: str = "") -> Result:
    """With at most one of the large tables."""
    return load_latest(Folder(location), set(LOADINGS) - {loadings})[0]


def compare(options: Options, arguments: Sequence[str]) -> int:
    changes = comparison.compare(
        _load(options["old"]), _load(options["new"]), **taken(options, "count_drop", "auc_drop")
    )
    emit(options, changes.to_dict() | {"passed": changes.passed}, draw(changes))
    return 0 if changes.passed else NOT_MET


def report(options: Options, arguments: Sequence[str]) -> int:
    folder = Folder(options["results"])
    result, card = load_latest(folder, skip=LOADINGS)
    page = render_report(
        result, card, folder.document(SWEEP), options.get("method", "pca")
    ).encode()
    target = options.get("to", f"{folder.name.rstrip('/')}/{REPORT}")
    with reporting(f"Cannot write {target}", _MEND):
        if "to" in options:
            Path(target).write_bytes(page)
        else:
            folder.replace(REPORT, page, through=card["run"])
    print(printable(target))
    return 0


def related(options: Options, arguments: Sequence[str]) -> int:
    table = find_related(
        _load(options["results"], "fields"), options["field"], **taken(options, "top")
    )
    rows = ([field, f"{cosine:.3f}"] for field, cosine in table.itertuples(index=False))
    emit(
        options,
        table.to_dict("records"),
        [grid([f"nearest to {options['field']}", "cosine"], rows)],
    )
    return 0


def map(options: Options, arguments: Sequence[str]) -> int:
    if "plot" in options:
        picture_form(options["plot"])
    if not options.get("table", ".parquet").endswith(".parquet"):
        raise InputError("--table takes a .parquet file. For text, use --json.")
    chart = maps.make_map(
        _load(options["results"], options.get("of", "")),
        **taken(options, "of", "method", "round", "seed"),
    )
    if "plot" in options:
        plot(chart, options["plot"])
    if "table" in options:
        with reporting(f"Cannot write {options['table']}", _MEND):
            chart.points.to_parquet(options["table"])
    title = f"{len(chart.points):,} {chart.of} by {METHODS[chart.method]}; trustworthiness {chart.trustworthiness:.3f}."
    rows = (
        [p.name, p.group, f"{p.x:.3f}", f"{p.y:.3f}"]
        for p in chart.points.head(POINTS_SHOWN).itertuples()
    )
    parts: list[RenderableType] = [
        plain(f"{title} This is {chart.note}." if chart.note else title),
        grid(["name", "group", "x", "y"], rows, (0, 1)),
    ]
    parts += [plain(f"The first {POINTS_SHOWN}; --table and --json give all.", "dim")] * (
        len(chart.points) > POINTS_SHOWN
    )
    emit(
        options,
        vars(chart) | {"points": chart.points.to_dict("records")} if options.get("json") else None,
        parts,
    )
    return 0
