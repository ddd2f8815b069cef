"""What `score` says of a finished run: lines for the log, and the summary."""

import shlex
from collections.abc import Iterator

from rich.console import RenderableType

from factorscore.display.changes import draw_comparison
from factorscore.display.summary import FACTORS_SHOWN, draw_result
from factorscore.display.terminal import Unbroken, plain
from factorscore.display.text import printable
from factorscore.errors import without_secrets
from factorscore.insight.interpreting import unmatched
from factorscore.job import Outcome
from factorscore.monitoring.judgement import ACCEPTED, Judgement
from factorscore.monitoring.watch import first_few

ALARMS_LOGGED = 5


def log_lines(outcome: Outcome) -> Iterator[str]:
    """The log may be all that a scheduled job keeps."""
    for pattern, fields in outcome.result.corpus.excluded.items():
        if not fields:
            yield f"--exclude {pattern!r} matched nothing"
    for number, round_ in enumerate(outcome.result.rounds, 1):
        if not round_.converged:
            yield f"Round {number} did not converge"
    yield from unmatched(outcome.result)
    judgement = outcome.judgement
    yield from judgement.unmet
    label = "Accepted" if judgement.status == ACCEPTED else "Alarm"
    for alarm in first_few(judgement.alarms, ALARMS_LOGGED):
        yield f"{label}: {alarm}"
    yield from outcome.notices()


def draw_outcome(outcome: Outcome, show: int | None, out: str | None) -> Iterator[RenderableType]:
    yield from draw_result(outcome.result, FACTORS_SHOWN if show is None else show)
    judgement = outcome.judgement
    if judgement.comparison:
        yield ""
        yield plain("Against the last run that passed", "bold underline")
        yield from draw_comparison(judgement.comparison)
    closing = [*_draw_gates(judgement), *(plain(text, "yellow") for text in outcome.notices())]
    if out is not None:
        folder = printable(without_secrets(out)).rstrip("/")
        closing.append(Unbroken(f"Stored. The report is {folder}/report.html"))
        closing.append(
            Unbroken(f"To look anything up: factorscore show {shlex.quote(folder)} NAME")
        )
    if closing:
        yield ""
        yield from closing


def _draw_gates(judgement: Judgement) -> Iterator[RenderableType]:
    if not judgement.comparison:
        for alarm in judgement.alarms:
            yield plain(f"ALARM  {alarm}", "bold red")
    for verdict in judgement.verdicts:
        if verdict.passed:
            yield plain(f"met  {verdict.requirement}  ({verdict.found})", "green")
        else:
            yield plain(f"NOT MET  {verdict.requirement}  ({verdict.found})", "bold red")
    if judgement.status == ACCEPTED:
        yield plain("Accepted.", "bold green")
    elif judgement.unmet and judgement.accept:
        yield plain("Failed. --accept does not waive a requirement.", "bold red")
    elif judgement.alarms:
        yield plain("Failed. If you meant the change, run again with --accept.", "bold red")
    elif judgement.unmet:
        yield plain("Failed.", "bold red")
    elif judgement.verdicts or judgement.against:
        yield plain("Passed.", "bold green")
