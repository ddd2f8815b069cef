"""The first screen, in words: whether the run passed, what it found, and how far to trust that."""

import math
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

import pandas as pd

from factorscore.display.readings import CHANCE, evidence, verdict
from factorscore.display.report.data.findings import Findings
from factorscore.display.wording import counted, shown
from factorscore.insight.aggregates.kinds import PLUMBING
from factorscore.insight.naming import SHARED_RECORD
from factorscore.monitoring.judgement import ACCEPTED, FAILED
from factorscore.monitoring.watch import Card
from factorscore.results.result import Result
from factorscore.results.round import Round
from factorscore.scores.auc import AUC_ERROR
from factorscore.scores.base import Score

GUIDES = {0.85: "a strong guide", 0.7: "a fair guide", CHANCE: "a weak guide"}  # by least AUC
REASONS_IN_TITLE = 4
_MEANINGLESS = ("", ".", "..", "usage")  # as the name of a corpus


class Status(NamedTuple):
    word: str
    summary: str
    reasons: list[str]
    standing: list[str]  # what earlier runs raised, and nobody has accepted


def status_of(card: Card) -> Status:
    unmet = [gate for gate in card["gates"] if not gate["passed"]]
    reasons = [f"{gate['requirement']} is not met ({gate['found']})." for gate in unmet]
    reasons += sorted(card["alarms"], key=lambda alarm: " is gone" not in alarm)
    watch = card["watch"]
    standing = watch["unmet"] + watch["alarms"] if card["passed"] else []
    return Status(card["status"].capitalize(), _summary(card, len(unmet)), reasons, standing)


def _summary(card: Card, unmet: int) -> str:
    alarms = counted(len(card["alarms"]), "alarm")
    if card["status"] == ACCEPTED:
        after = f"after {alarms}" if card["alarms"] else "with no alarm"
        return f"It was accepted as the new reference, {after}."
    if card["status"] == FAILED:
        causes = [f"{counted(unmet, 'requirement')} not met"] if unmet else []
        if card["alarms"]:
            causes.append(alarms)
        return f"{', and '.join(causes)}."
    checks = []
    if card["gates"]:
        checks.append(f"It meets {', '.join(gate['requirement'] for gate in card['gates'])}.")
    if card["comparison"]:
        checks.append("Nothing that changed since the reference run calls for an alarm.")
    return " ".join(checks) or "It had no requirement to meet, and no earlier run to match."


def title_of(status: Status, corpus: str) -> str:
    """For a browser's tab and a mail's subject."""
    reasons = [text.split(". ")[0].rstrip(".") for text in status.reasons[:REASONS_IN_TITLE]]
    if len(status.reasons) > REASONS_IN_TITLE:
        reasons.append(f"{len(status.reasons) - REASONS_IN_TITLE:,} more")
    if status.standing:
        reasons.append("but an earlier failure stands")
    outcome = f"{status.word}: {'; '.join(reasons)}" if reasons else status.word
    return f"{outcome} · {corpus} · factorscore"


def corpus_name(result: Result) -> str:
    """The last part of its path that says anything."""
    corpus = result.settings["corpus"]
    path = corpus if isinstance(corpus, str) else corpus[0]
    for part in reversed(PurePosixPath(path.replace("\\", "/").split("?")[0]).parts):
        stem = part.split(".")[0]
        if stem.lower() not in _MEANINGLESS and "*" not in part:
            return part
    return "corpus"


def moment(created: str) -> str:
    """Of a time in UTC, in ISO form."""
    return f"{created[:10]} {created[11:16]} UTC"


def why_no_aggregates(result: Result, found: Findings | None) -> str:
    """Nothing, if there are some."""
    if found is None:
        return (
            "The release that stored this result did not find aggregates or domains. "
            "Score the corpus again for them."
        )
    if reason := result.insight.get("aggregates_undefined"):
        return f"There are no aggregates, because {reason}."
    if found.aggregates.empty:
        return "No aggregate was found: no group of fields is used together in two programs."
    return ""


def findings_of(result: Result, found: Findings | None, factors: pd.DataFrame) -> Iterator[str]:
    programs = counted(result.corpus.programs, "program")
    if found and len(found.aggregates):
        plumbing = int((found.aggregates["kind"] == PLUMBING).sum())
        besides = f" of business data, and {plumbing:,} of plumbing" if plumbing else ""
        yield f"The {programs} share {counted(len(found.data), 'aggregate')}{besides}."
    else:
        yield why_no_aggregates(result, found)
        if len(factors):
            shared = int((factors["kind"] == SHARED_RECORD).sum())
            yield f"Of {counted(len(factors), 'factor')}, programs share {shared:,} as records."
    if found is None:
        return
    services = found.services
    if len(services) > 1:
        yield f"The programs fall into {len(services):,} domains."
        yield f"{services['name'].iloc[0]} has the fewest ties to the others, so it can move first."
    else:
        yield "The programs do not fall into separate domains."
    if len(found.contested):
        contested = counted(len(found.contested), "aggregate")
        verb = "has" if len(found.contested) == 1 else "have"
        yield f"{contested} {verb} owners in more than one domain, which blocks a split."
    if len(found.aggregates) and not result.insight.get("owners"):
        yield "Owners are unknown, since the usage table does not say who reads and who writes."


def trust_of(result: Result, found: Findings | None) -> Iterator[str]:
    if reason := result.insight.get("trust_undefined"):
        yield f"No aggregate could be tested, because {reason}."
    elif found and len(found.data):
        trusted, total = len(found.trusted), len(found.data)
        verb = "is" if trusted == 1 else "are"
        rest = f", and {total - trusted:,} doubtful or untested" if trusted < total else ""
        yield f"{trusted:,} of the {counted(total, 'aggregate')} {verb} trusted{rest}."
    elif result.rounds[0].has_factors and (sound := evidence(result.rounds[0])):
        yield sound if len(result.rounds) == 1 else f"In round 1, {sound}"
    rounds = [(at, one) for at, one in enumerate(result.rounds, 1) if not math.isnan(one.auc)]
    if not rounds:
        yield "Nothing here could be tested on uses that were hidden, so take it as a guess."
        return
    yield "As a test, a tenth of the uses were hidden."
    for number, round_ in rounds:
        yield _tested("The fit" if len(result.rounds) == 1 else f"Round {number}", round_)


def _tested(subject: str, round_: Round) -> str:
    found = f"{subject} ranked a hidden use above an unused field {round_.auc:.1%} of the time"
    if round_.auc < CHANCE or round_.auc <= round_.auc_no_factors:
        return f"{found} (chance is 50%). {verdict(round_)}"
    guide = next(words for least, words in GUIDES.items() if round_.auc >= least)
    return f"{found} (chance is 50%), so it is {guide}."


def score_of(round_: Round, score: Score) -> str:
    """An error that rounds to 0.000 would read as no error at all."""
    value = getattr(round_, score.key)
    return "< 0.001" if score is AUC_ERROR and value < 0.001 else shown(value, score.format)


def margin_of(round_: Round) -> str:
    """How far the AUC moves by chance."""
    if math.isnan(round_.auc_error):
        return ""
    error = "less than 0.001" if round_.auc_error < 0.001 else f"about {round_.auc_error:.3f}"
    return f"Hiding other uses would move the AUC by {error}."
