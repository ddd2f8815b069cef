"""W and H as tables, by name. A name is stored once however many factors it loads on."""

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from factorscore.corpus.blocks import Block, Labels
from factorscore.corpus.names import coded
from factorscore.models.fits import Factors
from factorscore.scores.tops import Peaks

LARGE = 0.1  # of a factor's largest loading


def field_loadings(block: Block, labels: Labels, factors: Factors) -> pa.Table:
    H = factors.own_H()
    used = np.flatnonzero(np.diff(H.indptr))
    return _table(H, used, labels.columns(block.layout.label[used]))


def large_field_loadings(block: Block, labels: Labels, factors: Factors, peaks: Peaks) -> pa.Table:
    return field_loadings(block, labels, factors.above(peaks.W, LARGE * peaks.H))


def paragraph_loadings(block: Block, labels: Labels, factors: Factors) -> pa.Table:
    used = np.flatnonzero(np.diff(factors.W.indptr))
    return _table(factors.W, used, labels.rows(block.layout, used))


def _table(loadings: sp.csr_array, used: np.ndarray, names: dict[str, pa.Array]) -> pa.Table:
    row = np.repeat(np.arange(len(used), dtype=np.int32), np.diff(loadings.indptr)[used])
    columns = {
        name: values.take(row) if name == "is_class" else _repeated(values, row) for name, values in names.items()
    }
    return pa.table({"factor": loadings.indices + 1, **columns, "loading": loadings.data})


def _repeated(values: pa.Array, row: np.ndarray) -> pa.DictionaryArray:
    distinct = values.dictionary_encode()
    return coded(distinct.indices.to_numpy()[row], distinct.dictionary)
