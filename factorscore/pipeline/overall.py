"""One AUC for a whole recipe: hide a tenth of all the ones before anything is counted or fitted."""

from dataclasses import replace
from typing import NamedTuple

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
from factorscore.runtime.graph import PerBlock, each
from factorscore.runtime.pools import Pool, sum_pools
from factorscore.scores.measures.holdout import Cells, Probe, make_probe
from factorscore.scores.measures.ranking import merged_auc, sort_keys


class _Scores(NamedTuple):
    """Σ W H, over the rounds so far."""

    hidden: np.ndarray
    partners: np.ndarray


def overall_auc(runtime: Runtime, corpus: Blocks, settings: Settings, kept: Checkpoints) -> float:
    shown, probes = _hide(runtime, corpus, settings.seed)
    residual = Residual(runtime, corpus, ones=shown)
    scores = runtime.keep(each(_no_scores, probes))
    for fitted, _, step in fit_rounds(residual, settings, kept, "Overall", refit=False):
        if fitted.matrix.totals.entries:
            admitted, factors = fitted.matrix.blocks, fitted.fit.factors
            scores = runtime.keep(each(_add_scores, scores, probes, shown, admitted, factors))
        step.finish()
    keys = runtime.keep_all(each(sort_keys, scores.part(0)), each(sort_keys, scores.part(1)))
    return merged_auc(runtime, *keys).value


def _hide(runtime: Runtime, corpus: Blocks, seed: int) -> tuple[PerBlock[Block], PerBlock[Probe]]:
    """The corpus without the hidden ones, and with its occurrences counted again."""
    ones = Residual(runtime, corpus).admit(threshold=1, seed=seed, number=0)
    shown = each(_hide_ones, ones.blocks, ones.holdout)
    shared = sum_pools(each(_count_shared, shown))
    probes = each(make_probe, ones.blocks, ones.holdout)
    shown, probes = runtime.keep_all(each(_recount, shown, shared), probes)
    return shown, probes


def _hide_ones(block: Block, view: Holdout) -> Block:
    X = view.shown(block)
    return Block(X, replace(block.layout, occurrences=np.bincount(X.indices, minlength=X.shape[1])))


def _count_shared(block: Block) -> Pool:
    return Pool(block.layout.shared_ids, block.layout.occurrences[: block.layout.shared])


def _recount(block: Block, shared: np.ndarray) -> Block:
    layout = block.layout
    private = layout.occurrences[layout.shared :]
    occurrences = np.concatenate([shared, private])
    return Block(block.X, replace(layout, occurrences=occurrences))


def _no_scores(probe: Probe) -> _Scores:
    hidden, partners = len(probe.hidden.row), len(probe.partners.row)
    return _Scores(np.zeros(hidden, np.float32), np.zeros(partners, np.float32))


def _add_scores(
    scores: _Scores, probe: Probe, shown: Block, admitted: Block, factors: Factors
) -> _Scores:
    place = np.full(shown.X.shape[1], -1)
    place[admitted.layout.label] = np.arange(admitted.X.shape[1])
    predictive = factors.predictive()

    def added(before: np.ndarray, cells: Cells) -> np.ndarray:
        column, after = place[cells.column], before.copy()
        inside = column >= 0
        after[inside] += product_at(predictive.W, predictive.H, cells.row[inside], column[inside])
        return after

    return _Scores(added(scores.hidden, probe.hidden), added(scores.partners, probe.partners))
