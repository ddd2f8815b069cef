"""A sweep, in a terminal."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.table import Table

from factorscore.display import wording
from factorscore.display.terminal import grid, plain
from factorscore.results.round import Round
from factorscore.results.sweep import Recommendation, Sweep
from factorscore.scores.base import Section
from factorscore.scores.fidelity import VARIANCE_EXPLAINED


def draw_sweep(sweep: Sweep) -> Iterator[RenderableType]:
    yield plain(wording.corpus_line(sweep.corpus))
    for advice in sweep.recommended:
        points = [p for p in sweep.points if p.min_occurrences == advice.min_occurrences]
        yield ""
        yield from _threshold(points, advice)
    if len(sweep.recommended) > 1:
        yield ""
        yield plain(
            "A higher threshold flatters every score. "
            "Choose between thresholds with `score --overall`."
        )


def _threshold(points: Sequence[Round], advice: Recommendation) -> Iterator[RenderableType]:
    admitted = f"{points[0].uses_admitted:.1%} of all uses"
    yield plain(f"Threshold {advice.min_occurrences}, which admits {admitted}", "bold")
    yield _scores(points, advice.k)
    yield from map(plain, wording.undefined_scores(points[-1]))
    for point in points:
        if not point.converged:
            yield plain(f"The fit at k = {point.k} did not converge. Raise --max-iter.")
    verdict = f"Use k = {advice.k}" if advice.k else "No k will do"
    yield plain(f"{verdict}: {advice.why}.", "green")


def _scores(points: Sequence[Round], best_k: int | None) -> Table:
    variance = wording.Line(VARIANCE_EXPLAINED.key, "variance", VARIANCE_EXPLAINED.format)
    lines = [variance, *wording.lines_of(Section.MAIN)]
    rows = []
    for point in points:
        style = "bold green" if point.k == best_k else ""
        cells = [point.k, *(line.value_in(point) for line in lines)]
        rows.append([plain(cell, style) for cell in cells])
    return grid(["k", *(line.label for line in lines)], rows, left=())
