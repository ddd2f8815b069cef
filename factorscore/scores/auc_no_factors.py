"""The AUC of simply counting how many of a program's paragraphs use each column."""

import numpy as np

from factorscore.corpus.blocks import Block, Layout
from factorscore.kernels.rows import values_at
from factorscore.models.views import Holdout
from factorscore.runtime.graph import each, tree
from factorscore.runtime.sums import SomeRows, add_all
from factorscore.scores.base import Score, Source
from factorscore.scores.fitted import FittedRound
from factorscore.scores.measures.holdout import NO_PARTNER, Probe, held_out
from factorscore.scores.measures.ranking import merged_auc, sort_keys


def _auc_no_factors(fitted: FittedRound) -> float:
    runtime, blocks, view = fitted.runtime, fitted.matrix.blocks, fitted.matrix.holdout
    cut_counts = tree(add_all, each(_count_cut_program, blocks, view), "count-uses-sum")
    keys = each(_score_by_popularity, blocks, held_out(fitted).probes, view, cut_counts)
    return merged_auc(runtime, *runtime.keep_all(keys.part(0), keys.part(1))).value


def _cut_numbers(layout: Layout) -> np.ndarray:
    """Numbers for a cut program's columns, alike in all its blocks. All of them are shared."""
    return (layout.run[0] << 32) + layout.shared_ids.astype(np.int64)


def _count_cut_program(block: Block, view: Holdout) -> SomeRows | None:
    if not block.layout.cut:
        return None
    counts = np.bincount(view.shown(block).indices, minlength=block.X.shape[1])
    return SomeRows(_cut_numbers(block.layout), counts)


def _score_by_popularity(
    block: Block, probe: Probe, view: Holdout, cut_counts: SomeRows
) -> list[np.ndarray]:
    """The sort keys of the hidden entries, and of their partners."""
    layout, both = block.layout, (probe.hidden, probe.partners)
    if layout.cut:
        by_column = cut_counts.at(_cut_numbers(layout))
        return [sort_keys(by_column[cells.column]) for cells in both]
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
