"""What changed between two results, and whether to raise an alarm.

Scores alone cannot: losing half the programs can raise the AUC, and losing a whole record hardly moves it.
"""

import math
from collections import Counter
from dataclasses import asdict, dataclass
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from factorscore.errors import InputError
from factorscore.insight.signatures import Signatures, all_factors, best_matches
from factorscore.io import names
from factorscore.results.result import Result, displayed
from factorscore.results.round import Round, defined
from factorscore.scores.registry import SCORES

COUNT_DROP = 0.05
AUC_DROP = 0.02
STANDARD_ERRORS = 3
KEPT, CHANGED = 0.9, 0.5  # least cosines over field names
STABLE = 0.9


@dataclass(frozen=True)
class Comparison:
    """Plain values throughout, as in JSON. A pair is (old, new)."""

    counts: dict[str, list[int]]
    rounds: list[dict[str, list[Any]]]
    overall: dict[str, list[float | None]]
    statuses: dict[str, int]  # how many factors are kept, changed, new and gone
    factors: list[dict[str, Any]]  # all but the kept, those that cross programs first
    alarms: list[str]

    @property
    def passed(self) -> bool:
        return not self.alarms

    def to_frame(self) -> pd.DataFrame:
        """The factors that are changed, new or gone."""
        return pd.DataFrame(self.factors)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        return displayed(self, "text")

    def _repr_html_(self) -> str:
        return displayed(self, "html")


def compare(
    old: Result, new: Result, *, count_drop: float = COUNT_DROP, auc_drop: float = AUC_DROP
) -> Comparison:
    """Set two results side by side.

    It fails when programs or entries fall by `count_drop` of themselves; when an AUC falls by more than `auc_drop`,
    and by more than sampling explains; or when a stable factor that crosses programs is gone.
    """
    check_limits(count_drop, auc_drop)
    counts = {
        key: [getattr(r.corpus, key) for r in (old, new)]
        for key in ("programs", "paragraphs", "columns", "entries")
    }
    pairs = list(zip_longest(old.rounds, new.rounds))
    keys = ("model", "min_occurrences", "k", "factors", "entries", *SCORES)
    rounds = [
        {key: [defined(getattr(round_, key, None)) for round_ in pair] for key in keys}
        for pair in pairs
    ]
    overall = {
        key: [defined(getattr(r, key)) for r in (old, new)]
        for key in ("uses_admitted", "uses_explained", "overall_auc")
    }
    # Factors of different models have no reason to match.
    factors = _match_factors(old, new) if old.rounds[-1].model == new.rounds[-1].model else []
    alarms = [
        f"{key.capitalize()} fell by {1 - after / before:.1%}, from {before:,} to {after:,}."
        for key, (before, after) in counts.items()
        if key in ("programs", "entries")
        and after < before
        and before - after >= count_drop * before - 1e-9
    ]
    alarms += [
        alarm
        for n, (a, b) in enumerate(pairs, 1)
        if a and b and (alarm := _auc_alarm(n, a, b, auc_drop))
    ]
    alarms += [
        f"{row['name']} is gone. It was round {row['round']}'s factor {row['factor']}, "
        f"stable and strong in {row['strong_programs']} programs."
        for row in factors
        if row["status"] == "gone"
        and row["strong_programs"] > 1
        and (row["stability"] or 0) >= STABLE
    ]
    tally = Counter(row["status"] for row in factors)
    statuses = (
        {status: tally[status] for status in ("kept", "changed", "new", "gone")} if factors else {}
    )
    others = sorted(
        (row for row in factors if row["status"] != "kept"), key=lambda row: -row["strong_programs"]
    )
    return Comparison(counts, rounds, overall, statuses, others, alarms)


def check_limits(count_drop: float, auc_drop: float) -> None:
    if not (0 <= count_drop <= 1 and 0 <= auc_drop <= 1):
        raise InputError("--count-drop and --auc-drop are shares from 0 to 1, such as 0.05.")


def _auc_alarm(number: int, old: Round, new: Round, allowed: float) -> str | None:
    if math.isnan(new.auc) and not math.isnan(old.auc):
        return f"Round {number}'s AUC was {old.auc:.3f}, and is now undefined."
    if old.auc - new.auc > max(allowed, STANDARD_ERRORS * math.hypot(old.auc_error, new.auc_error)):
        return f"Round {number}'s AUC fell from {old.auc:.3f} to {new.auc:.3f}, more than sampling explains."
    return None


def _match_factors(old: Result, new: Result) -> list[dict[str, Any]]:
    """Each factor meets its nearest in any round of the other result, so one that splits or moves is not gone."""
    before, after = _on_common_names(Signatures.of(old.rounds), Signatures.of(new.rounds))
    rows = []
    for result, cosines in (
        (old, best_matches(before, after.T.tocsr())[1]),
        (new, best_matches(after, before.T.tocsr())[1]),
    ):
        if not len(cosines):
            continue
        wanted = ["round", "factor", "name", "kind", "strong_programs", "stability"]
        for row, cosine in zip(
            all_factors(result.rounds).to_pylist(), cosines.tolist(), strict=True
        ):
            if result is old or cosine < CHANGED:
                status = (
                    "kept"
                    if cosine >= KEPT
                    else "changed"
                    if cosine >= CHANGED
                    else "gone"
                    if result is old
                    else "new"
                )
                rows.append(
                    {
                        "status": status,
                        **{key: defined(row.get(key)) for key in wanted},
                        "cosine": round(cosine, 4),
                    }
                )
        if old is new:
            break
    return rows


def _on_common_names(*sides: Signatures) -> list[sp.csr_array]:
    places, common = names.number([side.field.dictionary for side in sides])
    return [
        side.vectors(np.asarray(place), len(common))
        for side, place in zip(sides, places, strict=True)
    ]
