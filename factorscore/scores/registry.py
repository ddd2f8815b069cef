"""Every score, in the order of the scorecard. To add one, write its module and list it here."""

from factorscore.scores import (
    auc,
    auc_anywhere,
    auc_neighbours,
    auc_no_factors,
    class_share,
    coverage,
    distinctness,
    fidelity,
    focus,
    reach,
    stability,
    usage_reach,
    uses,
)
from factorscore.scores.base import Score, Section

SCORES: dict[str, Score] = {
    score.key: score
    for score in (
        uses.USES_ADMITTED,
        uses.EXPLAINED_BY_EARLIER,
        uses.USES_EXPLAINED,
        auc.AUC,
        fidelity.FIDELITY,
        coverage.COVERAGE,
        stability.STABILITY,
        distinctness.DISTINCTNESS,
        focus.FOCUS,
        reach.REACH,
        class_share.CLASS_SHARE,
        auc.AUC_ERROR,
        auc_no_factors.AUC_NO_FACTORS,
        auc_neighbours.AUC_NEIGHBOURS,
        auc_anywhere.AUC_ANYWHERE,
        fidelity.VARIANCE_EXPLAINED,
        usage_reach.USAGE_REACH,
        reach.MEDIAN_PROGRAMS,
        usage_reach.PROGRAMS_REACHED,
    )
}


def scores_in(section: Section) -> list[Score]:
    return [score for score in SCORES.values() if score.section == section]
