"""A block's factors as bytes. Workers import this, so it needs none of the report's libraries."""

import io

import numpy as np
import scipy.sparse as sp

from factorscore.models.fits import Factors

_OPTIONAL = ("counted", "mean", "owned")


def pack_fit(factors: Factors) -> bytes:
    arrays = {}
    for name in _OPTIONAL:
        if getattr(factors, name) is not None:
            arrays[name] = getattr(factors, name)
    for name, matrix in (("W", factors.W), ("H", factors.H)):
        for part in ("data", "indices", "indptr", "shape"):
            arrays[f"{name}_{part}"] = np.asarray(getattr(matrix, part))
    stream = io.BytesIO()
    np.savez(stream, **arrays)
    return stream.getvalue()


def unpack_fit(pieces: list[bytes]) -> Factors:
    with np.load(io.BytesIO(b"".join(pieces))) as arrays:

        def matrix(name: str) -> sp.csr_array:
            parts = tuple(arrays[f"{name}_{part}"] for part in ("data", "indices", "indptr"))
            return sp.csr_array(parts, tuple(arrays[f"{name}_shape"]))

        optional = {name: arrays.get(name) for name in _OPTIONAL}
        return Factors(matrix("W"), matrix("H"), **optional)
