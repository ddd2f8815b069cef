"""Our solver as a scikit-learn estimator."""

from numbers import Integral
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_array, check_is_fitted, check_non_negative, validate_data

from factorscore.corpus.blocks import Block
from factorscore.kernels.hashing import salt
from factorscore.kernels.nmf import update
from factorscore.kernels.rows import Rows
from factorscore.models.base import Shape
from factorscore.models.nmf.model import Nmf
from factorscore.models.views import View
from factorscore.runtime.stages import Done, run_here

SETTLED = 1e-5  # the largest step of a sweep, over the largest loading


class NMF(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """X ≈ W H with W, H ≥ 0, by least squares from an NNDSVD start. Built for large sparse X; computes in float32.

    Rows of `components_` have length 1, the strongest first. Those beyond the rank of X are zero.
    """

    def __init__(
        self, n_components: int = 2, *, max_iter: int = 500, random_state: Any = None
    ) -> None:
        self.n_components = n_components
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        k = check_scalar(self.n_components, "n_components", Integral, min_val=1)
        model = Nmf(check_scalar(self.max_iter, "max_iter", Integral, min_val=1))
        X, unit, dtype = self._checked(X, reset=True)
        view = View("fit", salt(check_random_state(self.random_state).randint(2**31)))
        end, factors = run_here(model.first_stage(k, view, Shape.of(X)), Block.unnamed(X))
        assert isinstance(end, Done)
        self.n_iter_, self._n_features_out = end.summary.iterations, k
        self.components_ = Rows.of(factors.H).matrix(k).T.toarray().astype(dtype)
        return Rows.of(factors.W).matrix(k).toarray().astype(dtype) * unit

    def transform(self, X: Any) -> np.ndarray:
        """The W ≥ 0 that fits new rows best, with H held."""
        check_is_fitted(self)
        X, unit, dtype = self._checked(X, reset=False)
        k, H = len(self.components_), sp.csr_array(self.components_.T.astype(np.float32))
        held = Rows.of(X), Rows.of(X.T.tocsr()), Rows.of(H), (H.T @ H).toarray()
        W, ones = sp.csr_array((X.shape[0], k), dtype=np.float32), np.ones(X.shape[0], np.float32)
        for _ in range(max(self.max_iter, 500)):
            before, W = (
                W,
                Rows(*update(*held, Rows.of(W), np.zeros(k, np.float32), ones, 1.0)[:3]).matrix(k),
            )
            if abs(W - before).data.max(initial=0) <= SETTLED * W.data.max(initial=0):
                break
        return W.toarray().astype(dtype) * unit

    def inverse_transform(self, W: Any) -> np.ndarray:
        check_is_fitted(self)
        return check_array(W, accept_sparse=True) @ self.components_

    def score(self, X: Any, y: Any = None) -> float:
        """The explained share, 1 − ‖X − W H‖² / ‖X‖²."""
        (scaled, unit, _), H = self._checked(X, reset=False), self.components_.astype(float)
        W = self.transform(X).astype(float) / unit
        explained = 2 * np.vdot(scaled @ H.T, W) - np.vdot(W.T @ W, H @ H.T)
        return float(explained / max(np.square(scaled.data, dtype=float).sum(), 1e-30))

    def _checked(self, X: Any, reset: bool) -> tuple[sp.csr_array, float, Any]:
        """X over its largest value, which keeps float32 in range; that value; and X's type."""
        X = validate_data(self, X, accept_sparse="csr", dtype=[np.float64, np.float32], reset=reset)
        check_non_negative(X, "NMF")
        X = sp.csr_array(X)
        unit = float(X.data.max(initial=0)) or 1.0
        scaled = Rows.of(
            sp.csr_array((X.data / unit, X.indices.copy(), X.indptr.copy()), X.shape)
        ).matrix(X.shape[1])
        scaled.sum_duplicates()
        return scaled, unit, X.dtype

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
