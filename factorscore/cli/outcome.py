"""What `score` says of a finished run: lines for the log, and the summary."""

from collections.abc import Iterator

from rich.console import RenderableType

from factorscore.display.terminal import FACTORS_SHOWN, Unbroken, draw, draw_result, plain
from factorscore.display.text import printable
from factorscore.errors import without_secrets
from factorscore.job import Outcome

ALARMS_LOGGED = 5


def log_lines(outcome: Outcome) -> Iterator[str]:
    """The log may be all that a scheduled job keeps."""
    for pattern, fields in outcome.result.corpus.excluded.items():
        if not fields:
            yield f"--exclude {pattern!r} matched nothing"
    for number, round_ in enumerate(outcome.result.rounds, 1):
        if not round_.converged:
            yield f"Round {number} did not converge"
    for verdict in outcome.verdicts:
        if not verdict.passed:
            yield f"Not met: {verdict.requirement} ({verdict.found})"
    alarms = outcome.comparison.alarms if outcome.comparison else []
    for alarm in alarms[:ALARMS_LOGGED]:
        yield f"Alarm: {alarm}"
    if len(alarms) > ALARMS_LOGGED:
        yield f"and {len(alarms) - ALARMS_LOGGED:,} more alarms"


def draw_outcome(outcome: Outcome, show: int | None, out: str | None) -> Iterator[RenderableType]:
    yield from draw_result(outcome.result, FACTORS_SHOWN if show is None else show)
    if outcome.comparison:
        yield ""
        yield plain("Against the last run that passed", "bold underline")
        yield from draw(outcome.comparison)
    if outcome.verdicts or out is not None:
        yield ""
    for verdict in outcome.verdicts:
        if verdict.passed:
            yield plain(f"met  {verdict.requirement}  ({verdict.found})", "green")
        else:
            yield plain(f"NOT MET  {verdict.requirement}  ({verdict.found})", "bold red")
    if out is not None:
        folder = printable(without_secrets(out)).rstrip("/")
        yield Unbroken(f"Stored. The report is {folder}/report.html")
