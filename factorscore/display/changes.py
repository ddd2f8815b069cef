"""What changed between two results, in a terminal."""

from collections.abc import Iterator, Sequence
from typing import Any

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from factorscore.display.terminal import grid, indented, labelled, plain, some_of
from factorscore.display.wording import COUNT_LINES, Line, counted, lines_of, shown
from factorscore.monitoring.comparison import Comparison
from factorscore.monitoring.settings import describe
from factorscore.scores.base import Section
from factorscore.scores.fidelity import VARIANCE_EXPLAINED

CHANGES_SHOWN = 20
NAMES_SHOWN = 10


def draw_comparison(comparison: Comparison) -> Iterator[RenderableType]:
    rows = [row if len(row) > 1 else [plain(row[0], "bold")] for row in compared(comparison)]
    yield grid(["", "old", "new", "change"], rows)
    if comparison.settings:
        yield ""
        yield plain(f"The settings differ: {describe(comparison.settings)}.", "yellow")
    yield from _programs(comparison.programs)
    yield from _aggregates(comparison.aggregates)
    if comparison.notes:
        yield ""
        yield from (plain(note, "dim") for note in comparison.notes)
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


def _programs(changes: Sequence[dict[str, Any]]) -> Iterator[RenderableType]:
    if changes:
        yield ""
    for status, verb in (("new", "added"), ("gone", "removed")):
        programs = [row["program"] for row in changes if row["status"] == status]
        if programs:
            title = counted(len(programs), "program")
            yield plain(f"{title} {verb}: {some_of(programs, CHANGES_SHOWN)}.")


def _aggregates(changes: Sequence[dict[str, Any]]) -> Iterator[RenderableType]:
    if not changes:
        return
    yield ""
    yield plain(f"{counted(len(changes), 'aggregate')} changed:")
    with_owners_first = sorted(changes, key=lambda row: not row["new_owners"])
    for row in with_owners_first[:CHANGES_SHOWN]:
        yield Text.assemble("  ", plain(row["name"], "bold"), plain(_fate(row), "dim"))
        for key in ("new_owners", "lost_owners", "new_users", "lost_users"):
            if row[key]:
                yield indented(labelled(key.replace("_", " "), some_of(row[key], NAMES_SHOWN)), 4)
    if len(changes) > CHANGES_SHOWN:
        yield plain(f"  The first {CHANGES_SHOWN}; --json gives all.", "dim")


def _fate(row: dict[str, Any]) -> str:
    if row["status"] == "merged":
        return f"  merged into {row['into']}"
    if row["status"] != "changed":
        return f"  {row['status']}"
    return "" if row["was"] == row["name"] else f"  was {row['was']}"


def _factors(changes: Sequence[dict[str, Any]]) -> Table:
    rows = []
    for row in changes:
        words = [row[key] for key in ("status", "name", "kind", "round", "strong_programs")]
        rows.append([*words, shown(row["stability"], ".2f"), f"{row['cosine']:.2f}"])
    headers = ["", "factor", "kind", "round", "programs", "stability", "cosine"]
    return grid(headers, rows, left=(0, 1, 2))
