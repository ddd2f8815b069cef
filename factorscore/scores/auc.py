"""The held-out AUC: does a refit rank hidden entries above empty cells of the same program?"""

import numpy as np

from factorscore.kernels.factors import leading_factors
from factorscore.kernels.rows import Rows, product_at
from factorscore.models.base import Ability
from factorscore.models.fits import Factors, Peaks
from factorscore.runtime.graph import each
from factorscore.scores.base import Score, Section, Source
from factorscore.scores.fitted import FittedRound, once
from factorscore.scores.measures.holdout import NO_PARTNER, Probe, held_out
from factorscore.scores.measures.ranking import Auc, merged_auc

MEMBER = 0.25  # of a factor's largest loading


@once
def _auc(fitted: FittedRound) -> Auc:
    scored = held_out(fitted)
    return merged_auc(fitted.runtime, scored.hidden_keys, scored.partner_keys)


def _by_factor(fitted: FittedRound) -> dict[str, np.ndarray]:
    """A hidden entry falls to the factor that explains most of it in the round's own fit.

    Only a factor with its paragraph and its field as members can take it.
    A factor's AUC is how often the refit, which never saw them, ranks those above their partners.
    """
    if Ability.NON_NEGATIVE not in fitted.model.abilities:
        return {}
    scored = held_out(fitted)
    parts = each(_count_wins, scored.probes, fitted.fit.factors, scored.refit.factors, fitted.peaks)
    hidden, wins = fitted.runtime.total(parts)
    return {"hidden": hidden, "auc": np.where(hidden > 0, wins / hidden.clip(1), np.nan)}


def _count_wins(
    probe: Probe, fit: Factors, refit: Factors, peaks: Peaks
) -> tuple[np.ndarray, np.ndarray]:
    row, column, k = probe.partners.row, probe.hidden.column[probe.has_partner], fit.W.shape[1]
    hidden = product_at(refit.W, refit.H, row, column).astype(np.float32)
    partner = product_at(refit.W, refit.H, *probe.partners).astype(np.float32)
    wins = (hidden > partner) + (hidden == partner) / 2
    members = fit.above(peaks.times(MEMBER))
    factor = leading_factors(Rows.of(members.W), Rows.of(members.H), row, column)
    found = factor >= 0
    return np.bincount(factor[found], minlength=k), np.bincount(factor[found], wins[found], k)


AUC = Score(
    key="auc",
    label="AUC",
    meaning="How often a hidden use outscores a field that the paragraph does not use.",
    compute=lambda fitted: _auc(fitted).value,
    by_factor=_by_factor,
    source=Source.HOLDOUT,
    why_undefined=NO_PARTNER,
    section=Section.MAIN,
    good="high; chance is 0.5",
    planted=1,
    random=0.5,
)
AUC_ERROR = Score(
    key="auc_error",
    label="AUC standard error",
    meaning="How far the AUC moves by chance with the cells that are hidden.",
    compute=lambda fitted: _auc(fitted).error,
    format=".4f",
    source=Source.HOLDOUT,
    why_undefined=NO_PARTNER,
)
