"""What became of each factor of one result in another."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from factorscore.insight.signatures import Signatures, all_factors, best_matches, with_factors
from factorscore.io import names
from factorscore.results.result import Result
from factorscore.results.round import Round, defined

KEPT, CHANGED = 0.9, 0.5  # least cosines over field names
STABLE = 0.9
STATUSES = ("kept", "changed", "new", "gone")

_DESCRIPTION = ("round", "factor", "name", "kind", "strong_programs", "stability")

Fate = dict[str, Any]  # `status`, the factor's description, and its `cosine` with the nearest


def match_factors(old: Result, new: Result) -> list[Fate]:
    """Each factor meets its nearest in any round, so one that splits or moves is not gone."""
    old_rounds = _of_shared_models(old, new)
    new_rounds = _of_shared_models(new, old)
    if not with_factors(old_rounds) and not with_factors(new_rounds):
        return []
    before, after = _on_common_names(Signatures.of(old_rounds), Signatures.of(new_rounds))
    fates = []
    for factor, cosine in _nearest(old_rounds, before, after):
        fates.append(_fate(_status(cosine), factor, cosine))
    for factor, cosine in _nearest(new_rounds, after, before):
        if cosine < CHANGED:
            fates.append(_fate("new", factor, cosine))
    return fates


def gone_alarms(fates: Sequence[Fate], rounds: int) -> list[str]:
    """For the stable factors of the first `rounds` that crossed programs."""
    alarms = []
    for fate in fates:
        mattered = fate["strong_programs"] > 1 and (fate["stability"] or 0) >= STABLE
        if fate["status"] == "gone" and fate["round"] <= rounds and mattered:
            alarms.append(
                f"{fate['name']} is gone. It was round {fate['round']}'s factor {fate['factor']}, "
                f"stable and strong in {fate['strong_programs']} programs."
            )
    return alarms


def _of_shared_models(result: Result, other: Result) -> list[Round]:
    """Factors of different models have no reason to match. Only a last round's model can differ."""
    models = {round_.model for round_ in other.rounds}
    return [round_ for round_ in result.rounds if round_.model in models]


def _on_common_names(*sides: Signatures) -> list[sp.csr_array]:
    places, common = names.number([side.field.dictionary for side in sides])
    return [
        side.vectors(np.asarray(place), len(common))
        for side, place in zip(sides, places, strict=True)
    ]


def _nearest(
    rounds: Sequence[Round], ours: sp.csr_array, theirs: sp.csr_array
) -> list[tuple[dict[str, Any], float]]:
    _, cosines = best_matches(ours, theirs.T.tocsr())
    return list(zip(all_factors(rounds).to_pylist(), cosines.tolist(), strict=True))


def _status(cosine: float) -> str:
    if cosine >= KEPT:
        return "kept"
    return "changed" if cosine >= CHANGED else "gone"


def _fate(status: str, factor: dict[str, Any], cosine: float) -> Fate:
    description = {key: defined(factor.get(key)) for key in _DESCRIPTION}
    return {"status": status, **description, "cosine": round(cosine, 4)}
