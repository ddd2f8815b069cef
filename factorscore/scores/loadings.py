"""W and H as tables, by name. A name is stored once however many factors it loads on."""

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from factorscore.corpus.blocks import Block, Labels, Layout
from factorscore.io.names import coded
from factorscore.models.fits import Factors
from factorscore.scores.tops import Peaks

LARGE = 0.1  # of a factor's largest loading


def admitted_labels(block: Block) -> np.ndarray:
    """All that these tables need of a round's block, which can then be freed."""
    return block.layout.label


def field_loadings(admitted: np.ndarray, labels: Labels, factors: Factors) -> pa.Table:
    H = factors.own_H()
    used = np.flatnonzero(np.diff(H.indptr))
    return _table(H, used, labels.columns(admitted[used]))


def large_field_loadings(block: Block, labels: Labels, factors: Factors, peaks: Peaks) -> pa.Table:
    return field_loadings(admitted_labels(block), labels, factors.above(peaks.W, LARGE * peaks.H))


def paragraph_loadings(layout: Layout, labels: Labels, factors: Factors) -> pa.Table:
    used = np.flatnonzero(np.diff(factors.W.indptr))
    return _table(factors.W, used, labels.rows(layout, used))


def _table(loadings: sp.csr_array, used: np.ndarray, names: dict[str, pa.Array]) -> pa.Table:
    row = np.repeat(np.arange(len(used), dtype=np.int32), np.diff(loadings.indptr)[used])
    columns = {
        name: values.take(row) if name == "is_class" else _repeated(values, row)
        for name, values in names.items()
    }
    return pa.table({"factor": loadings.indices + 1, **columns, "loading": loadings.data})


def _repeated(values: pa.Array, row: np.ndarray) -> pa.DictionaryArray:
    distinct = values.dictionary_encode()
    return coded(distinct.indices.to_numpy()[row], distinct.dictionary)
