"""The AUC against empty cells of the whole matrix, most of which lie in other programs."""

import math

import numpy as np

from factorscore.corpus.blocks import Block
from factorscore.kernels.hashing import find_hashes, mix, pick
from factorscore.kernels.rows import product_at, values_at
from factorscore.models.base import Shape
from factorscore.models.fits import Factors
from factorscore.models.views import HIDDEN_SHARE, Holdout
from factorscore.runtime.graph import each
from factorscore.scores.base import Score, Source
from factorscore.scores.fitted import FittedRound
from factorscore.scores.measures.holdout import held_out
from factorscore.scores.measures.ranking import merged_auc, sort_keys
from factorscore.scores.measures.sampling import ColumnSample, sample_columns

COLUMNS = 8192  # sampled, since their loadings go to every block
LEAST_CELLS = 20_000


def _auc_anywhere(fitted: FittedRound) -> float:
    runtime, matrix, scored = fitted.runtime, fitted.matrix, held_out(fitted)
    view, shape = matrix.holdout, matrix.shape
    factors = each(Factors.predictive, scored.refit.factors).inline()
    sample = sample_columns(matrix.blocks, factors, view.salt, COLUMNS / shape.columns)
    keys = runtime.keep(each(_score_anywhere, matrix.blocks, factors, sample, view, shape))
    return merged_auc(runtime, scored.hidden_keys, keys).value


def _score_anywhere(
    block: Block, factors: Factors, sample: ColumnSample, view: Holdout, shape: Shape
) -> np.ndarray:
    """Each paragraph draws equally many of the sampled columns, so the cells are uniform."""
    layout = block.layout
    draws = math.ceil(max(shape.entries * HIDDEN_SHARE, LEAST_CELLS) / shape.paragraphs)
    row = np.repeat(np.arange(block.X.shape[0]), draws)
    hashes = mix(mix(layout.row_hash, view.salt)[row], np.arange(len(row)) % draws)
    drawn = pick(hashes, len(sample.hashes))
    column = find_hashes(layout.column_hash, sample.hashes)[drawn]
    is_empty = (column < 0) | (values_at(block.X, row, column.clip(0)) == 0)
    return sort_keys(product_at(factors.W, sample.H, row[is_empty], drawn[is_empty]))


AUC_ANYWHERE = Score(
    key="auc_anywhere",
    label="AUC anywhere",
    meaning="The AUC against fields of any program, which is a much easier test.",
    compute=_auc_anywhere,
    source=Source.HOLDOUT,
    why_undefined="no empty cell was drawn",
)
