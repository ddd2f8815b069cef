"""What changed between two results, in a terminal."""

from collections.abc import Iterator, Sequence
from typing import Any

from rich.console import RenderableType
from rich.table import Table

from factorscore.display.terminal import grid, plain
from factorscore.display.wording import COUNT_LINES, Line, lines_of, shown
from factorscore.monitoring.comparison import Comparison
from factorscore.scores.base import Section
from factorscore.scores.fidelity import VARIANCE_EXPLAINED

CHANGES_SHOWN = 20


def draw_comparison(comparison: Comparison) -> Iterator[RenderableType]:
    rows = [row if len(row) > 1 else [plain(row[0], "bold")] for row in compared(comparison)]
    yield grid(["", "old", "new", "change"], rows)
    if comparison.statuses:
        tally = ", ".join(f"{count:,} {status}" for status, count in comparison.statuses.items())
        yield ""
        yield plain(f"Factors: {tally}.")
    if comparison.factors:
        yield _factors(comparison.factors[:CHANGES_SHOWN])
    if len(comparison.factors) > CHANGES_SHOWN:
        yield plain(f"The first {CHANGES_SHOWN} of {len(comparison.factors):,}.", "dim")
    yield ""
    for alarm in comparison.alarms[:CHANGES_SHOWN]:
        yield plain(f"ALARM  {alarm}", "bold red")
    if len(comparison.alarms) > CHANGES_SHOWN:
        yield plain(f"and {len(comparison.alarms) - CHANGES_SHOWN:,} more alarms", "bold red")
    if not comparison.alarms:
        yield plain("No alarm.", "green")


def compared(comparison: Comparison) -> Iterator[list[str]]:
    """Rows of label, old, new and change; or of a heading alone."""
    yield ["Corpus"]
    for key, pair in comparison.counts.items():
        yield _change(key, pair, ",")
    for key, values in comparison.overall.items():
        if any(values):
            yield _change(key.replace("_", " "), values, ".3f")
    lines = [
        Line("model", "model", ""),
        *(COUNT_LINES[key] for key in ("min_occurrences", "k", "factors")),
        *lines_of(Section.MAIN),
        Line.of(VARIANCE_EXPLAINED),
    ]
    for number, pairs in enumerate(comparison.rounds, 1):
        yield [f"Round {number}"]
        for line in lines:
            yield _change(line.label, pairs[line.key], line.format)


def _change(label: str, pair: Sequence[Any], form: str) -> list[str]:
    old, new = pair
    change = ""
    if isinstance(old, int | float) and isinstance(new, int | float):
        change = format(new - old, f"+{form}")
    is_zero = not change.strip("+-0.%")
    return [label, shown(old, form), shown(new, form), "" if is_zero else change]


def _factors(changes: Sequence[dict[str, Any]]) -> Table:
    rows = []
    for row in changes:
        words = [row[key] for key in ("status", "name", "kind", "round", "strong_programs")]
        rows.append([*words, shown(row["stability"], ".2f"), f"{row['cosine']:.2f}"])
    headers = ["", "factor", "kind", "round", "programs", "stability", "likeness"]
    return grid(headers, rows, left=(0, 1, 2))
