"""From a fitted round to its scorecard: every score of the registry that suits it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from factorscore.models.base import Ability
from factorscore.pipeline.choice import ChosenK
from factorscore.pipeline.tables import factor_table, round_tables
from factorscore.results.round import Round
from factorscore.results.tables import TableParts
from factorscore.scores.base import Score, Source
from factorscore.scores.fitted import FittedRound
from factorscore.scores.registry import SCORES


@dataclass
class _Findings:
    scores: dict[str, float] = field(default_factory=dict)
    by_factor: dict[str, np.ndarray] = field(default_factory=dict)
    facts: dict[str, object] = field(default_factory=dict)

    def update(self, other: "_Findings") -> None:
        self.scores |= other.scores
        self.by_factor |= other.by_factor
        self.facts |= other.facts


def start_scoring(fitted: FittedRound, chosen: ChosenK, *, tables: bool) -> Callable[[], Round]:
    """Score in the background. Call the result to wait for the round."""
    start = fitted.runtime.in_background
    scores = [score for score in SCORES.values() if _why_skipped(score, fitted) is None]
    by_source = {source: [s for s in scores if s.source == source] for source in Source}
    jobs = [start(_compute, fitted, some) for some in by_source.values() if some]
    tables_job = start(round_tables, fitted) if tables else None

    def wait() -> Round:
        findings = _Findings(facts={**fitted.fit.summary.facts, **chosen.facts})
        for job in jobs:
            findings.update(job.result())
        found = tables_job.result() if tables_job else {}
        if found and _has_factors(fitted):
            found["factors"] = factor_table(fitted, findings.by_factor)
        return _make_round(fitted, chosen, findings, found)

    return wait


def _has_factors(fitted: FittedRound) -> bool:
    return fitted.fit.summary.factors > 0 and Ability.FACTORS in fitted.model.abilities


def _compute(fitted: FittedRound, scores: Sequence[Score]) -> _Findings:
    findings = _Findings()
    for score in scores:
        findings.scores[score.key] = score.compute(fitted)
        if score.by_factor and _has_factors(fitted):
            findings.by_factor |= score.by_factor(fitted)
        if score.facts:
            findings.facts |= score.facts(fitted)
    return findings


def _why_skipped(score: Score, fitted: FittedRound) -> str | None:
    if reason := score.unsuited_to(fitted.model):
        return reason
    if score.source != Source.MATRIX and not fitted.matrix.totals.entries:
        return "the round has no entries"
    if score.source in (Source.FACTORS, Source.SAMPLES) and not fitted.fit.summary.factors:
        return "the fit has no factors"
    return None


def _why_undefined(score: Score, fitted: FittedRound) -> str:
    matrix = fitted.matrix
    if matrix.totals.entries:
        return _why_skipped(score, fitted) or score.why_undefined
    if matrix.totals.ones:
        return "earlier rounds explain every use in this round's columns"
    return f"no column is used by {matrix.threshold} or more paragraphs"


def _make_round(
    fitted: FittedRound, chosen: ChosenK, findings: _Findings, tables: dict[str, TableParts]
) -> Round:
    summary, totals = fitted.fit.summary, fitted.matrix.totals
    scores = {key: value for key, value in findings.scores.items() if not math.isnan(value)}
    undefined = [score for score in SCORES.values() if score.key not in scores]
    return Round(
        min_occurrences=fitted.matrix.threshold,
        k=chosen.k,
        model=fitted.model.name,
        factors=summary.factors,
        columns=totals.columns,
        entries=totals.entries,
        iterations=summary.iterations,
        converged=summary.converged,
        scores=scores,
        undefined={score.key: _why_undefined(score, fitted) for score in undefined},
        facts=findings.facts,
        tables=tables,
    )
