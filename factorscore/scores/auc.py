"""The held-out AUC: does a refit rank hidden entries above empty cells of the same program?"""

from factorscore.scores.base import Score, Section, Source
from factorscore.scores.fitted import FittedRound, once
from factorscore.scores.measures.holdout import NO_PARTNER, held_out
from factorscore.scores.measures.ranking import Auc, merged_auc


@once
def _auc(fitted: FittedRound) -> Auc:
    scored = held_out(fitted)
    return merged_auc(fitted.runtime, scored.hidden_keys, scored.partner_keys)


AUC = Score(
    key="auc",
    label="AUC",
    meaning="How often a hidden use outscores a field that the paragraph does not use.",
    compute=lambda fitted: _auc(fitted).value,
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
    source=Source.HOLDOUT,
    why_undefined=NO_PARTNER,
)
