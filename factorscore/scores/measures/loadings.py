"""W and H as tables, by name. A name is stored once however many factors it loads on."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from factorscore.corpus.blocks import Block, Labels, Layout
from factorscore.io.names import coded
from factorscore.models.fits import Factors, Fit, Peaks
from factorscore.runtime.graph import Node, PerBlock, each
from factorscore.scores.fitted import FittedRound, once

LARGE = 0.1  # of a factor's largest loading


@dataclass(frozen=True)
class RoundFactors:
    """A round's fit where it lies, without the round's matrix, which can then be freed."""

    threshold: int
    fit: Fit
    peaks: Node[Peaks]
    columns: PerBlock[np.ndarray]  # for each row of a block's H, its column in the corpus's block


@once
def round_factors(fitted: FittedRound) -> RoundFactors:
    columns = fitted.runtime.keep(each(_admitted_columns, fitted.matrix.blocks))
    return RoundFactors(fitted.matrix.threshold, fitted.fit, fitted.peaks, columns)


def _admitted_columns(block: Block) -> np.ndarray:
    return block.layout.label


def field_loadings(columns: np.ndarray, labels: Labels, factors: Factors) -> pa.Table:
    H = factors.own_H()
    used = np.flatnonzero(np.diff(H.indptr))
    return _table(H, used, labels.columns(columns[used]))


def large_field_loadings(
    columns: np.ndarray, labels: Labels, factors: Factors, peaks: Peaks
) -> pa.Table:
    return field_loadings(columns, labels, factors.above(Peaks(peaks.W, LARGE * peaks.H)))


def paragraph_loadings(layout: Layout, labels: Labels, factors: Factors) -> pa.Table:
    used = np.flatnonzero(np.diff(factors.W.indptr))
    return _table(factors.W, used, labels.rows(layout, used))


def _table(loadings: sp.csr_array, used: np.ndarray, names: dict[str, pa.Array]) -> pa.Table:
    row = np.repeat(np.arange(len(used), dtype=np.int32), np.diff(loadings.indptr)[used])
    columns = {name: _repeated(values, row) for name, values in names.items()}
    return pa.table({"factor": loadings.indices + 1, **columns, "loading": loadings.data})


def _repeated(values: pa.Array, row: np.ndarray) -> pa.Array:
    if pa.types.is_boolean(values.type):
        return values.take(row)
    distinct = values.dictionary_encode()
    return coded(distinct.indices.to_numpy()[row], distinct.dictionary)
