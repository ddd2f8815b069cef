"""The AUC of simply counting how many of a program's paragraphs use each column."""

import numpy as np

from factorscore.corpus.blocks import Block
from factorscore.kernels.rows import values_at
from factorscore.models.views import Holdout
from factorscore.runtime.graph import each
from factorscore.runtime.pools import Pool, sum_pools
from factorscore.scores.base import Score, Source
from factorscore.scores.fitted import FittedRound
from factorscore.scores.measures.holdout import NO_PARTNER, Probe, held_out
from factorscore.scores.measures.ranking import merged_auc, sort_keys


def _auc_no_factors(fitted: FittedRound) -> float:
    runtime, blocks, view = fitted.runtime, fitted.matrix.blocks, fitted.matrix.holdout
    has_cut_program = max(fitted.corpus.plan.widths) > 1
    cut_counts = sum_pools(each(_count_cut_program, blocks, view)) if has_cut_program else None
    keys = each(_score_by_popularity, blocks, held_out(fitted).probes, view, cut_counts)
    return merged_auc(runtime, *runtime.keep_all(keys.part(0), keys.part(1))).value


def _count_cut_program(block: Block, view: Holdout) -> Pool:
    """All the columns of a cut program are shared. Their numbers here are alike in its blocks."""
    layout = block.layout
    if not layout.cut:
        return Pool(np.zeros(0, np.int64), np.zeros(0, np.int64))
    counts = np.bincount(view.shown(block).indices, minlength=block.X.shape[1])
    return Pool((layout.run[0] << 32) + layout.shared_ids.astype(np.int64), counts)


def _score_by_popularity(
    block: Block, probe: Probe, view: Holdout, cut_counts: np.ndarray
) -> list[np.ndarray]:
    """The sort keys of the hidden entries, and of their partners."""
    layout, both = block.layout, (probe.hidden, probe.partners)
    if layout.cut:
        return [sort_keys(cut_counts[cells.column]) for cells in both]
    counts = layout.by_program(view.shown(block).sign()).tocsc().tocsr()
    program = layout.program_of_row
    return [sort_keys(values_at(counts, program[cells.row], cells.column)) for cells in both]


AUC_NO_FACTORS = Score(
    key="auc_no_factors",
    label="AUC with no factors",
    meaning="The AUC of counting how often the program uses each field.",
    compute=_auc_no_factors,
    source=Source.HOLDOUT,
    why_undefined=NO_PARTNER,
    good="below the AUC",
)
