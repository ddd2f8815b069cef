"""Users' matrices, of any library, as SciPy's compressed rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp


def from_pydata(matrix: Any) -> Any:
    """A matrix of the `sparse` package as SciPy's. Anything else comes back as it is."""
    if hasattr(matrix, "to_scipy_sparse"):
        return matrix.to_scipy_sparse()
    return matrix


def as_csr(matrix: object) -> sp.csr_array:
    """A copy with sorted rows and no cell stored twice."""
    matrix = from_pydata(matrix)
    result = sp.csr_array(matrix if sp.issparse(matrix) else np.asarray(matrix), copy=True)
    result.sum_duplicates()
    return result


def join_chunks(chunks: Sequence[object]) -> sp.csr_array:
    """The chunks of a Dask matrix that lie side by side."""
    parts = [as_csr(chunk) for chunk in chunks]
    return parts[0] if len(parts) == 1 else sp.hstack(parts, format="csr")
