"""From a round's fits to its scorecard and tables."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from factorscore.corpus.blocks import Blocks
from factorscore.insight.naming import kinds_of, main_records, name_factors
from factorscore.io.names import texts
from factorscore.models.base import Model
from factorscore.models.fits import Fit
from factorscore.pipeline.fitting import Pending
from factorscore.pipeline.residual import Rebuilt, RoundMatrix
from factorscore.results.round import Round, defined
from factorscore.results.tables import TableParts, in_memory
from factorscore.runtime.base import Runtime
from factorscore.runtime.graph import each
from factorscore.scores.cosines import gram_scores, stability_by_factor
from factorscore.scores.holdout import holdout_scores
from factorscore.scores.loadings import (
    admitted_labels,
    field_loadings,
    large_field_loadings,
    paragraph_loadings,
)
from factorscore.scores.neighbours import neighbour_overlap
from factorscore.scores.registry import SCORES
from factorscore.scores.tops import Tops, find_peaks, find_tops
from factorscore.scores.users import find_users

_NO_PARTNER = "no hidden entry has an empty cell in its program to be ranked against"
_WHY_UNDEFINED = {
    "auc": _NO_PARTNER,
    "auc_error": _NO_PARTNER,
    "auc_no_factors": _NO_PARTNER,
    "auc_anywhere": "no empty cell was drawn",
    "stability": "no sample of the paragraphs has any entries",
}


@dataclass
class Findings:
    """What one piece of scoring adds to a round."""

    scores: dict[str, float] = field(default_factory=dict)
    by_factor: dict[str, np.ndarray] = field(default_factory=dict)
    tables: dict[str, TableParts] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Scoring:
    """A fitted round."""

    runtime: Runtime
    corpus: Blocks
    matrix: RoundMatrix
    model: Model
    fit: Fit
    rebuilt: Rebuilt

    def start(self, refits: Sequence[Pending]) -> Callable[[], list[Findings]]:
        """Score in the background, given the hold-out refit and then the samples' (or none). Call to wait."""
        start, any_factors = self.runtime.in_background, self.fit.summary.factors > 0
        jobs = [start(self._describe)] if any_factors and self.model.has_factors else []
        jobs += [start(self._hold_out, refits[0])] if refits else []
        jobs += [start(self._resample, refits[1:])] if refits and any_factors else []
        jobs.append(start(self._loadings))
        return lambda: [job.result() for job in jobs]

    def _hold_out(self, refit: Pending) -> Findings:
        matrix = self.matrix
        return Findings(
            holdout_scores(self.runtime, matrix.blocks, matrix.holdout, refit(), matrix.shape)
        )

    def _resample(self, refits: Sequence[Pending]) -> Findings:
        fits = (refit() for refit in refits)
        if not self.model.has_factors:
            return Findings(
                {
                    "stability": neighbour_overlap(
                        self.runtime, self.matrix.blocks, self.matrix.shape, self.fit, fits
                    )
                }
            )
        stability, overlap = stability_by_factor(self.runtime, self.fit, fits)
        facts = {"subspace_agreement": defined(overlap)} if self.model.name == "pca" else {}
        return Findings(
            {"stability": float(stability.mean())}, {"stability": stability}, facts=facts
        )

    def _describe(self) -> Findings:
        runtime, blocks, labels, fit = (
            self.runtime,
            self.matrix.blocks,
            self.corpus.labels,
            self.fit,
        )
        peaks = find_peaks(runtime, fit)
        tops, users = (
            find_tops(runtime, blocks, labels, fit, peaks),
            find_users(runtime, blocks, labels, fit, peaks.W),
        )
        by_factor = _factor_columns(fit, tops, users, self.corpus.counts.programs)
        scores = gram_scores(
            runtime, fit, self.matrix.totals.squares, runtime.total(self.rebuilt.agreement)
        )
        scores |= {
            "variance_explained": 1 - scores["fidelity"] ** 2,
            "coverage": tops.covered / self.matrix.totals.entries,
            "focus": float(np.median(tops.focus)),
            "reach": float(np.mean(tops.programs > 1)),
            "median_programs": float(np.median(tops.programs)),
            "usage_reach": float(np.mean(by_factor["strong_programs"] > 1)),
            "programs_reached": len(users["program"].unique()) / self.corpus.counts.programs,
        }
        large = pa.concat_tables(
            runtime.fetch_all(each(large_field_loadings, blocks, labels, fit.factors, peaks))
        )
        small = {
            "large_fields": large,
            "top_fields": tops.fields,
            "top_paragraphs": tops.paragraphs,
            "programs": users,
        }
        return Findings(
            scores, by_factor, {name: in_memory(table) for name, table in small.items()}
        )

    def _loadings(self) -> Findings:
        runtime, named = self.runtime, (self.corpus.labels, self.fit.factors)
        admitted = runtime.keep(each(admitted_labels, self.matrix.blocks))
        fields = partial(_by_block, runtime, field_loadings, admitted, *named)
        paragraphs = partial(_by_block, runtime, paragraph_loadings, self.corpus.layouts, *named)
        return Findings(tables={"fields": fields, "paragraphs": paragraphs})


def _by_block(runtime: Runtime, make: Callable[..., pa.Table], *inputs: Any) -> Iterator[pa.Table]:
    """A table that is fetched one block at a time, while the runtime lasts."""
    return map(runtime.fetch, each(make, *inputs))


def _factor_columns(fit: Fit, tops: Tops, users: pa.Table, programs: int) -> dict[str, Any]:
    user_of, is_strong = users["factor"].to_numpy() - 1, users["strong_users"].to_numpy() > 0
    numbers = {
        "strength": fit.summary.strength,
        "focus": tops.focus,
        "class_loading": tops.class_loading,
        "field_programs": tops.programs,
        "user_programs": np.bincount(user_of, minlength=fit.summary.factors),
        "strong_programs": np.bincount(user_of[is_strong], minlength=fit.summary.factors),
    }
    records, kinds = (
        main_records(tops.fields, fit.summary.factors),
        kinds_of(pa.table(numbers), programs),
    )
    words = {
        "name": name_factors(records, tops.fields, users),
        "record": records,
        "kind": kinds.tolist(),
    }
    return {name: texts(values) for name, values in words.items()} | numbers


def make_round(
    matrix: RoundMatrix,
    corpus: Blocks,
    model: Model,
    fit: Fit | None,
    findings: Sequence[Findings],
    **known: Any,
) -> Round:
    """`known` is what the caller adds, such as k."""
    totals = matrix.totals
    values: dict[str, Any] = {
        "min_occurrences": matrix.threshold,
        "columns": totals.columns,
        "entries": totals.entries,
    }
    values["uses_admitted"] = totals.ones / corpus.counts.entries
    if totals.ones:
        values["explained_by_earlier"] = 1 - totals.left / totals.ones
    if fit:
        values["class_share"] = totals.class_entries / totals.entries
        values |= {"iterations": fit.summary.iterations, "converged": fit.summary.converged}
    facts = (fit.summary.facts() if fit else {}) | known.pop("facts", {})
    facts |= {key: value for part in findings for key, value in part.facts.items()}
    values |= {key: value for part in findings for key, value in part.scores.items()} | known
    values |= {
        key: facts.pop(key) for key in SCORES if key in facts
    }  # a model may define a score its own way
    values = {key: value for key, value in values.items() if key not in model.undefined}
    reasons = (_WHY_UNDEFINED | dict(model.undefined)) if fit else {}
    otherwise = "the fit has no factors" if fit else _why_empty(matrix)
    undefined = {
        key: reasons.get(key, otherwise) for key in SCORES if math.isnan(values.get(key, math.nan))
    }
    factors = fit.summary.factors if fit else 0
    tables = _tables(factors, findings)
    return Round(
        **values, factors=factors, model=model.name, facts=facts, undefined=undefined, tables=tables
    )


def _why_empty(matrix: RoundMatrix) -> str:
    if matrix.totals.ones:
        return "earlier rounds explain every use in this round's columns"
    return f"no column is used by {matrix.threshold} or more paragraphs"


def _tables(factors: int, findings: Sequence[Findings]) -> dict[str, TableParts]:
    tables = (
        {name: parts for part in findings for name, parts in part.tables.items()} if factors else {}
    )
    if columns := {name: values for part in findings for name, values in part.by_factor.items()}:
        tables["factors"] = in_memory(
            pa.table({"factor": np.arange(1, factors + 1, dtype=np.int32), **columns})
        )
    return tables
