"""One AUC for a whole recipe: hide a tenth of all the ones before anything is counted or fitted."""

from dataclasses import replace

import numpy as np

from factorscore.corpus.blocks import Block, Blocks
from factorscore.kernels.rows import product_at
from factorscore.models.fits import Factors
from factorscore.models.views import Holdout
from factorscore.pipeline.fitting import Checkpoints
from factorscore.pipeline.residual import Residual
from factorscore.pipeline.rounds import fit_rounds
from factorscore.pipeline.settings import Settings
from factorscore.runtime.base import Runtime
from factorscore.runtime.graph import each, tree
from factorscore.runtime.sums import SomeRows, add_all
from factorscore.scores.holdout import Probe, make_probe
from factorscore.scores.ranking import merged_auc, sort_keys

Scores = tuple[np.ndarray, ...]  # of the hidden ones, and of their partners


def overall_auc(runtime: Runtime, corpus: Blocks, settings: Settings, kept: Checkpoints) -> float:
    whole = Residual(runtime, corpus).admit(1, settings.seed, 0)
    hidden = each(_hide_ones, whole.blocks, whole.holdout)
    shared = tree(add_all, each(_count_shared, hidden), "count-shared-sum")
    shown, probes = runtime.keep_all(
        each(_recount, hidden, shared), each(make_probe, whole.blocks, whole.holdout)
    )
    del whole
    scores = runtime.keep(each(_no_scores, probes))
    for fitted, step in fit_rounds(
        runtime, Residual(runtime, corpus, lambda: shown), settings, kept, "Overall", refit=False
    ):
        if fitted.fit:
            scores = runtime.keep(
                each(_add_scores, scores, probes, shown, fitted.matrix.blocks, fitted.fit.factors)
            )
        step.finish()
    return merged_auc(
        runtime, *runtime.keep_all(*(each(sort_keys, scores.part(i)) for i in range(2)))
    ).value


def _hide_ones(block: Block, view: Holdout) -> Block:
    X = view.shown(block)
    return Block(X, replace(block.layout, occurrences=np.bincount(X.indices, minlength=X.shape[1])))


def _count_shared(block: Block) -> SomeRows:
    return SomeRows(block.layout.shared_ids, block.layout.occurrences[: block.layout.shared])


def _recount(block: Block, shared: SomeRows) -> Block:
    layout = block.layout
    occurrences = np.concatenate(
        [shared.at(layout.shared_ids), layout.occurrences[layout.shared :]]
    )
    return Block(block.X, replace(layout, occurrences=occurrences))


def _no_scores(probe: Probe) -> Scores:
    return tuple(np.zeros(len(cells.row), np.float32) for cells in (probe.hidden, probe.partners))


def _add_scores(
    scores: Scores, probe: Probe, shown: Block, admitted: Block, factors: Factors
) -> Scores:
    place = np.full(shown.X.shape[1], -1)
    place[admitted.layout.label] = np.arange(admitted.X.shape[1])
    totals, factors = tuple(part.copy() for part in scores), factors.predictive()
    for total, cells in zip(totals, (probe.hidden, probe.partners), strict=True):
        inside = place[cells.column] >= 0
        total[inside] += product_at(
            factors.W, factors.H, cells.row[inside], place[cells.column[inside]]
        )
    return totals
