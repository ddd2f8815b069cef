"""A result, as the command line prints it."""

from collections.abc import Iterator, Sequence

import pandas as pd
import pyarrow as pa
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from factorscore.display import wording
from factorscore.display.architecture import draw_architecture
from factorscore.display.factors import draw_clones, draw_factors
from factorscore.display.readings import readings
from factorscore.display.terminal import Unbroken, grid, heading, indented, listed, plain
from factorscore.display.text import printable
from factorscore.insight.naming import bare_names
from factorscore.models.registry import DEFAULT_MODEL
from factorscore.results.result import Result
from factorscore.results.round import Round
from factorscore.scores.auc import AUC
from factorscore.scores.base import Section

FACTORS_SHOWN = 8
OUTLIERS_SHOWN = 3


def draw_result(result: Result, factors: int = FACTORS_SHOWN) -> Iterator[RenderableType]:
    yield plain(wording.corpus_line(result.corpus))
    if "aggregates" in result.tables:
        yield from draw_architecture(result)
        yield from heading("Scorecard")
    else:
        yield ""
    yield _scorecard(result.rounds)
    yield ""
    yield plain(wording.overall_line(result))
    for number, round_ in enumerate(result.rounds, 1):
        yield from heading(f"Round {number}")
        for reading in readings(result, number):
            yield indented(plain(reading.text))
            if reading.command:
                yield Unbroken(printable(f"    {reading.command}"), "cyan")
        for reason in wording.undefined_scores(round_):
            yield indented(plain(reason))
        if round_.has_factors and factors:
            yield from draw_factors(round_, factors)
    yield from draw_clones(result.rounds)
    if "outliers" in result.tables:
        yield from _outliers(result.outliers)


def _scorecard(rounds: Sequence[Round]) -> Table:
    rows: list[list[Text]] = []
    for section in Section:
        for line in wording.lines_of(section):
            style = "bold" if line.key == AUC.key else ""
            cells = [plain(cell, style) for cell in (line.label, *map(line.value_in, rounds))]
            rows.append([*cells, plain(f" {line.good}", "dim")])
        rows.append([])
    headers = [_title(number, round_) for number, round_ in enumerate(rounds, 1)]
    return grid(["", *headers, " good"], rows, left=(0, len(rounds) + 1))


def _title(number: int, round_: Round) -> str:
    return f"round {number}" + ("" if round_.model == DEFAULT_MODEL else f" ({round_.model})")


def _outliers(outliers: pd.DataFrame) -> Iterator[RenderableType]:
    worst = outliers[outliers[["error_rank", "missing_rank"]].min(axis=1) <= OUTLIERS_SHOWN]
    if len(worst):
        yield from heading("Paragraphs that fit worst")
    for row in worst.itertuples():
        facts = f"  error {row.error:.1f}, of which {row.missing:.1f} is from missing fields"
        yield Text.assemble("  ", plain(f"{row.program}:{row.paragraph}", "bold"), (facts, "dim"))
        surprises = {"unexpected ": row.unexpected_fields, "missing    ": row.missing_fields}
        for label, fields in surprises.items():
            if len(fields):
                yield indented(listed(label, bare_names(pa.array(fields)).to_pylist(), 4), 6)
