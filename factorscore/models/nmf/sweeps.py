"""The arithmetic of an NMF iteration: with dense Gram matrices for a given k, or sparse for any."""

from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np
import scipy.sparse as sp

from factorscore.kernels import nmf, products, sparse_nmf
from factorscore.kernels.rows import Rows

# Each is of the kind that suits the sweeps.
Gram: TypeAlias = Any  # a k × k array, or a sparse one
AnyStep: TypeAlias = Any  # a Step, or a SparseStep


class Sweeps(Protocol):
    def update(
        self, X: Rows, XT: Rows, F: Rows, G: Gram, A: Rows, step: AnyStep
    ) -> tuple[Rows, float]:
        """A after one sweep towards X ≈ A Fᵀ, given G = FᵀF; and ⟨A, X F − A G⟩."""

    def gram_and_peaks(self, A: Rows, scale: np.ndarray, k: int) -> tuple[Gram, np.ndarray]:
        """AᵀA, and each factor's largest loading over its row's scale."""

    def times(self, X: Rows, F: Rows, k: int) -> Rows:
        """X F."""

    def squares(self, W_gram: Gram, H_gram: Gram) -> float:
        """‖W H‖²."""


@dataclass(frozen=True)
class DenseSweeps:
    def update(
        self, X: Rows, XT: Rows, F: Rows, G: Gram, A: Rows, step: AnyStep
    ) -> tuple[Rows, float]:
        return nmf.update(X, XT, F, G, A, step)

    def gram_and_peaks(self, A: Rows, scale: np.ndarray, k: int) -> tuple[Gram, np.ndarray]:
        return nmf.gram_and_peaks(A, scale, k)

    def times(self, X: Rows, F: Rows, k: int) -> Rows:
        return products.times_sparse(X, F, k)

    def squares(self, W_gram: Gram, H_gram: Gram) -> float:
        return -float(np.vdot(W_gram, H_gram))  # `update` gives ⟨A, X F⟩


@dataclass(frozen=True)
class SparseSweeps:
    def update(
        self, X: Rows, XT: Rows, F: Rows, G: Gram, A: Rows, step: AnyStep
    ) -> tuple[Rows, float]:
        return sparse_nmf.update(X, F, sparse_nmf.hash_gram(Rows.of(G)), A, step)

    def gram_and_peaks(self, A: Rows, scale: np.ndarray, k: int) -> tuple[Gram, np.ndarray]:
        return sparse_gram(A.matrix(k)), sparse_nmf.largest_loadings(A, scale, k)

    def times(self, X: Rows, F: Rows, k: int) -> Rows:
        return sparse_nmf.times(X, F, k)

    def squares(self, W_gram: Gram, H_gram: Gram) -> float:
        return float(W_gram.multiply(H_gram).data.sum(dtype=float))


def sparse_gram(A: sp.csr_array, B: sp.csr_array | None = None) -> sp.csr_array:
    """AᵀB, or AᵀA, for matrices with no negative cell."""
    B = A if B is None else B
    return sparse_nmf.times(Rows.of(A.T.tocsr()), Rows.of(B), B.shape[1]).matrix(B.shape[1])
