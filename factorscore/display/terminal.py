"""Results, sweeps and comparisons drawn with Rich, for a terminal or a notebook."""

import io
from collections.abc import Iterable, Iterator, Sequence
from functools import singledispatch
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from rich import box
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from factorscore.display import wording
from factorscore.display.text import printable
from factorscore.display.wording import CONTEXT, EIGHT, SIZES, counted, shown
from factorscore.insight.naming import HUB, LOCAL, SHARED_RECORD, bare_names
from factorscore.insight.signatures import all_factors
from factorscore.monitoring.comparison import Comparison
from factorscore.results.result import Result
from factorscore.results.round import Round
from factorscore.results.sweep import Sweep

FACTORS_SHOWN = 8
OUTLIERS_SHOWN = 3
CHANGES_SHOWN = 20
PLAIN_WIDTH = 110
_KIND_STYLES = {SHARED_RECORD: "green", HUB: "yellow", LOCAL: "dim"}


class Unbroken(Text):
    """A line that may be copied, so the terminal wraps it and we do not."""


def show(console: Console, parts: Iterable[RenderableType]) -> None:
    with console.capture() as drawn:
        _print(console, parts)
    console.file.write("".join(line.rstrip(" ") + "\n" for line in drawn.get().splitlines()))


def _print(console: Console, parts: Iterable[RenderableType]) -> None:
    for part in parts:
        console.print(part, soft_wrap=isinstance(part, Unbroken))


def export(thing: object, form: str) -> str:
    """As "text" or "html"."""
    console = Console(file=io.StringIO(), width=PLAIN_WIDTH, record=True, force_jupyter=False)
    _print(console, draw(thing))
    page = '<pre style="line-height: 1.25; white-space: pre-wrap">{code}</pre>'
    return (
        console.export_html(inline_styles=True, code_format=page)
        if form == "html"
        else console.export_text()
    )


def plain(text: object, style: str = "") -> Text:
    """Never markup, whatever is in it."""
    return Text(printable(text), style)


def grid(
    headers: Sequence[str], rows: Iterable[Sequence[Any]], left: Sequence[int] = (0,)
) -> Table:
    """A row of None starts a section."""
    table = Table(box=box.HORIZONTALS, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for i, header in enumerate(headers):
        table.add_column(plain(header), justify="left" if i in left else "right", overflow="fold")
    for row in rows:
        if row:
            table.add_row(*(cell if isinstance(cell, Text) else plain(cell) for cell in row))
        else:
            table.add_section()
    return table


@singledispatch
def draw(thing: object) -> Iterator[RenderableType]:
    raise TypeError(f"cannot draw a {type(thing).__name__}")


@draw.register
def draw_result(result: Result, factors: int = FACTORS_SHOWN) -> Iterator[RenderableType]:
    yield from (
        plain(wording.corpus_line(result.corpus)),
        "",
        _scorecard(result.rounds),
        "",
        plain(wording.overall_line(result)),
    )
    for number, round_ in enumerate(result.rounds, 1):
        yield from ("", plain(f"Round {number}", "bold underline"))
        for reading in (*wording.readings(result, number), *wording.undefined_scores(round_)):
            words, _, command = reading.partition(" factorscore score ")
            yield Padding(plain(words), (0, 0, 0, 2), expand=False)
            yield from (
                [Unbroken(printable(f"    factorscore score {command}"), "cyan")] if command else []
            )
        yield from _factors(round_, factors) if "factors" in round_.tables and factors else ()
    yield from _clones(all_factors(result.rounds))
    yield from _outliers(result.outliers) if "outliers" in result.tables else ()


def _scorecard(rounds: Sequence[Round]) -> Table:
    rows: list[list[Text | str]] = []
    for lines in (SIZES, EIGHT, CONTEXT):
        for line in lines:
            cells = [
                line.label,
                *(shown(getattr(round_, line.key), line.form) for round_ in rounds),
            ]
            rows.append(
                [
                    *(plain(cell, "bold" if line.key == "auc" else "") for cell in cells),
                    plain(f" {line.good}", "dim"),
                ]
            )
        rows.append([])
    headers = [
        f"round {n}" + ("" if r.model == "nmf" else f" ({r.model})")
        for n, r in enumerate(rounds, 1)
    ]
    return grid(["", *headers, " good"], rows, left=(0, len(rounds) + 1))


def _factors(round_: Round, most: int) -> Iterator[RenderableType]:
    """Shared records first, then hubs, then the rest, each by strength."""
    table = round_.factor_table
    kinds = table["kind"].value_counts()
    order = (
        table["kind"]
        .map({SHARED_RECORD: 0, HUB: 1, LOCAL: 2})
        .sort_values(kind="stable")
        .index[:most]
    )
    tally = (
        f"{counted(kinds.get(SHARED_RECORD, 0), SHARED_RECORD)}, "
        f"{counted(kinds.get(HUB, 0), HUB)}, {kinds.get(LOCAL, 0):,} local"
    )
    yield plain(
        f"  {counted(len(table), 'factor')}: {tally}."
        + (f" The first {most}:" if most < len(table) else "")
    )
    for row in table.loc[order].to_dict("records"):
        fields, paragraphs = (
            _of_factor(round_, name, row["factor"]) for name in ("top_fields", "top_paragraphs")
        )
        facts = [
            f"strong in {counted(row['strong_programs'], 'program')}",
            f"{row['class_loading']:.0%} in classes",
        ]
        facts.append(f"stability {shown(row.get('stability'), '.2f')}")
        facts += [] if pd.isna(row["clone_group"]) else [f"clone group {row['clone_group']:.0f}"]
        title = Text.assemble(
            plain(row["name"], "bold"),
            "  ",
            (row["kind"], _KIND_STYLES[row["kind"]]),
            (f", {', '.join(facts)}", "dim"),
        )
        layout = Table.grid(padding=(0, 1))
        layout.add_column(min_width=5, justify="right")
        layout.add_column(overflow="fold")
        layout.add_row(str(row["factor"]), title)
        layout.add_row("", _listed("fields", bare_names(fields["field"]).to_pylist(), 5))
        layout.add_row(
            "",
            _listed(
                "used in", [f"{p['program']}:{p['paragraph']}" for p in paragraphs.to_pylist()], 2
            ),
        )
        yield layout


def _of_factor(round_: Round, name: str, factor: int) -> pa.Table:
    table = round_.table(name)
    return table.filter(pc.equal(table["factor"], factor))


def _listed(label: str, names: Sequence[str], most: int) -> Text:
    return Text.assemble(
        (f"{label:8}", "dim"), plain(", ".join(names[:most]) + (", …" if len(names) > most else ""))
    )


def _clones(factors: pa.Table) -> Iterator[RenderableType]:
    clones = factors.to_pandas().dropna(subset="clone_group") if len(factors) else pd.DataFrame()
    if len(clones):
        groups = (
            clones.groupby("clone_group")["record"]
            .agg(["first", "size"])
            .sort_values("size", ascending=False, kind="stable")
        )
        largest = ", ".join(
            f"{name} × {size}" for name, size in groups.head(3).itertuples(index=False)
        )
        yield from ("", plain("Clones", "bold underline"))
        words = (
            f"{len(clones):,} factors are copies of {counted(len(groups), 'record')} "
            f"under other programs' names: {largest}."
        )
        yield Padding(plain(words), (0, 0, 0, 2), expand=False)


def _outliers(outliers: pd.DataFrame) -> Iterator[RenderableType]:
    worst = outliers[
        (outliers["error_rank"] <= OUTLIERS_SHOWN) | (outliers["missing_rank"] <= OUTLIERS_SHOWN)
    ]
    yield from ("", plain("Paragraphs that fit worst", "bold underline")) if len(worst) else ()
    for row in worst.itertuples():
        facts = f"  error {row.error:.1f}, of which missing {row.missing:.1f}"
        yield Text.assemble("  ", plain(f"{row.program}:{row.paragraph}", "bold"), (facts, "dim"))
        for label, fields in (
            ("unexpected ", row.unexpected_fields),
            ("missing    ", row.missing_fields),
        ):
            if len(fields):
                yield Padding(
                    _listed(label, bare_names(pa.array(fields)).to_pylist(), 4),
                    (0, 0, 0, 6),
                    expand=False,
                )


@draw.register
def draw_sweep(sweep: Sweep) -> Iterator[RenderableType]:
    lines = [
        line for line in (*CONTEXT, *EIGHT) if line.key == "variance_explained" or line in EIGHT
    ]
    yield plain(wording.corpus_line(sweep.corpus))
    for advice in sweep.recommended:
        points = [
            point for point in sweep.points if point.min_occurrences == advice.min_occurrences
        ]
        yield from (
            "",
            plain(
                f"Threshold {advice.min_occurrences}, which admits {points[0].uses_admitted:.1%} of all uses",
                "bold",
            ),
        )
        cells = [
            [point.k, *(shown(getattr(point, line.key), line.form) for line in lines)]
            for point in points
        ]
        rows = [
            [plain(cell, "bold green" if row[0] == advice.k else "") for cell in row]
            for row in cells
        ]
        yield grid(
            ["k", *(line.label.replace("variance explained", "variance") for line in lines)],
            rows,
            left=(),
        )
        yield from map(plain, wording.undefined_scores(points[-1]))
        yield from (
            plain(f"The fit at k = {point.k} did not converge. Raise --max-iter.")
            for point in points
            if not point.converged
        )
        yield plain(
            f"Use k = {advice.k}: {advice.why}." if advice.k else f"No k will do: {advice.why}.",
            "green",
        )
    if len(sweep.recommended) > 1:
        yield from (
            "",
            plain(
                "A higher threshold flatters every score. Choose between thresholds with `score --overall`."
            ),
        )


@draw.register
def draw_comparison(comparison: Comparison) -> Iterator[RenderableType]:
    yield grid(
        ["", "old", "new", "change"],
        (
            [plain(label, "bold")] if not cells else [label, *cells]
            for label, *cells in wording.compared(comparison)
        ),
    )
    if comparison.statuses:
        yield from (
            "",
            plain(
                "Factors: "
                + ", ".join(f"{count:,} {status}" for status, count in comparison.statuses.items())
                + "."
            ),
        )
    if changes := comparison.factors[:CHANGES_SHOWN]:
        rows = (
            [
                r["status"],
                r["name"],
                r["kind"],
                r["round"],
                r["strong_programs"],
                shown(r["stability"], ".2f"),
                f"{r['cosine']:.2f}",
            ]
            for r in changes
        )
        yield grid(
            ["", "factor", "kind", "round", "programs", "stability", "likeness"],
            rows,
            left=(0, 1, 2),
        )
    yield ""
    yield from (plain(f"ALARM  {alarm}", "bold red") for alarm in comparison.alarms[:CHANGES_SHOWN])
    if len(comparison.alarms) > CHANGES_SHOWN:
        yield plain(f"and {len(comparison.alarms) - CHANGES_SHOWN:,} more alarms", "bold red")
    yield from [] if comparison.alarms else [plain("No alarm.", "green")]
