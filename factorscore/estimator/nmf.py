"""The estimator."""

import sys
import warnings
from collections.abc import Callable
from numbers import Integral
from typing import Any, Self

import dask.array as da
import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_random_state, check_scalar
from sklearn.utils.validation import check_array, check_is_fitted, check_non_negative, validate_data

from factorscore.corpus.blocks import Block
from factorscore.errors import InputError
from factorscore.estimator.chunked import ChunkedMatrix, checked_rows, dense_W, read_chunks
from factorscore.estimator.solving import explained_squares, peak_of, scaled, solve_W
from factorscore.io.matrices import as_csr, from_pydata
from factorscore.kernels.hashing import salt
from factorscore.models.base import Shape
from factorscore.models.fits import Summary
from factorscore.models.nmf.model import Nmf
from factorscore.models.views import EstimatorView
from factorscore.runtime.base import Runtime
from factorscore.runtime.chains import run_here, run_stages
from factorscore.runtime.choice import runtime_for
from factorscore.runtime.graph import each
from factorscore.runtime.stages import StageFrom


class NMF(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """X ≈ W H with W, H ≥ 0, by least squares from an NNDSVD start.

    It is built for large sparse X, and computes in float32. A `dask.array`, of sparse or dense
    chunks, is fitted where its chunks lie, on the current Dask client or else on threads; it is
    never gathered, and W comes back as a Dask array. Any other X is fitted in the calling thread.

    Parameters
    ----------
    n_components : int, default 2
        The number of factors.
    max_iter : int, default 500
        The most iterations. A fit that reaches it gives a ConvergenceWarning.
    random_state : int, RandomState or None
        Seeds the starting point.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        H. Its rows have length 1, the strongest first. Those beyond the rank of X are zero.
    n_iter_ : int
        The number of iterations.
    n_features_in_ : int

    Examples
    --------
    >>> import factorscore as fs
    >>> fs.generate("planted", "planted")
    >>> X = fs.read_corpus("planted").matrix
    >>> nmf = fs.NMF(3, random_state=0).fit(X)
    >>> nmf.transform(X).compute().shape, round(nmf.score(X), 3)
    ((14, 3), 1.0)
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        max_iter: int = 500,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_components = n_components
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Any, y: object = None) -> Self:
        """Find H.

        Parameters
        ----------
        X : array, sparse matrix or dask.array of shape (n_samples, n_features)
        y : ignored

        Returns
        -------
        self

        Examples
        --------
        >>> import factorscore as fs
        >>> fs.NMF(1).fit([[3, 4], [6, 8]]).components_.round(3)
        array([[0.6, 0.8]])
        """
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: object = None) -> np.ndarray | da.Array:
        """Find H and W.

        Parameters
        ----------
        X : array, sparse matrix or dask.array of shape (n_samples, n_features)
        y : ignored

        Returns
        -------
        ndarray or dask.array of shape (n_samples, n_components)
            W.

        Examples
        --------
        >>> import factorscore as fs
        >>> fs.NMF(1).fit_transform([[3, 4], [6, 8]]).round(3).tolist()
        [[5.0], [10.0]]
        """
        return self._fit(X)

    def transform(self, X: Any) -> np.ndarray | da.Array:
        """Find the W ≥ 0 that fits new rows best, with H fixed.

        Parameters
        ----------
        X : array, sparse matrix or dask.array of shape (n_samples, n_features)

        Returns
        -------
        ndarray or dask.array of shape (n_samples, n_components)
            W. A Dask array is not computed yet.

        Examples
        --------
        >>> import factorscore as fs
        >>> fs.NMF(1).fit([[3, 4]]).transform([[9, 12]]).round(3).tolist()
        [[15.0]]
        """
        check_is_fitted(self)
        if not isinstance(X, da.Array):
            X = self._checked(X, reset=False)
            return solve_W(X, self.components_).astype(X.dtype)
        self._check_chunked(X, reset=False)
        _runtime_of(X).close()  # which checks that the workers can run our code
        dtype, components = _float_type(X), da.from_array(self.components_, chunks=-1)
        # Each task gets all the chunks of its rows as a list, and H as a list of one.
        return da.blockwise(
            _transform_chunks,
            "ik",
            *(X, "ij"),
            *(components, "kc"),
            to_type=dtype,
            meta=np.zeros((0, 0), dtype),
            token="nmf-transform",
        )

    def inverse_transform(self, W: Any) -> np.ndarray | da.Array:
        """Rebuild X from W.

        Parameters
        ----------
        W : array, sparse matrix or dask.array of shape (n_samples, n_components)

        Returns
        -------
        ndarray or dask.array of shape (n_samples, n_features)
            W H, which is dense.

        Examples
        --------
        >>> import factorscore as fs
        >>> fs.NMF(1).fit([[3, 4]]).inverse_transform([[10]]).round(3).tolist()
        [[6.0, 8.0]]
        """
        check_is_fitted(self)
        if not isinstance(W, da.Array):
            W = check_array(W, accept_sparse=True)
        return W @ self.components_

    def score(self, X: Any, y: object = None) -> float:
        """The share of X that H can explain.

        Parameters
        ----------
        X : array, sparse matrix or dask.array of shape (n_samples, n_features)
        y : ignored

        Returns
        -------
        float
            1 − ‖X − W H‖² / ‖X‖², at the best W.

        Examples
        --------
        >>> import factorscore as fs
        >>> round(fs.NMF(1).fit([[3, 4]]).score([[1, 0]]), 3)
        0.36
        """
        check_is_fitted(self)
        if isinstance(X, da.Array):
            self._check_chunked(X, reset=False)
            with _runtime_of(X) as runtime:
                sums = runtime.total(each(explained_squares, checked_rows(X), self.components_))
        else:
            sums = explained_squares(self._checked(X, reset=False), self.components_)
        explained, squares = sums
        return float(explained / squares) if squares else 0.0

    def _fit(self, X: Any) -> np.ndarray | da.Array:
        check_scalar(self.n_components, "n_components", Integral, min_val=1)
        check_scalar(self.max_iter, "max_iter", Integral, min_val=1)
        fit: Callable = self._fit_chunked if isinstance(X, da.Array) else self._fit_here
        summary, W = fit(X)
        self.n_iter_ = summary.iterations
        self._n_features_out = self.n_components
        if not summary.converged:
            message = f"NMF did not converge in {self.max_iter} iterations. Raise max_iter."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return W

    def _fit_here(self, X: Any) -> tuple[Summary, np.ndarray]:
        X = self._checked(X, reset=True)
        peak = peak_of(X)
        block = Block.unnamed(scaled(X, peak))
        summary, factors = run_here(self._first_stage(Shape.of(X)), block)
        self.components_ = np.zeros((self.n_components, X.shape[1]), X.dtype)
        self.components_[: summary.factors] = factors.H.T.toarray()
        return summary, dense_W(factors, self.n_components, peak, X.dtype)

    def _fit_chunked(self, X: da.Array) -> tuple[Summary, da.Array]:
        self._check_chunked(X, reset=True)
        k, dtype = self.n_components, _float_type(X)
        with _runtime_of(X) as runtime:
            matrix = ChunkedMatrix.of(runtime, X)
            step = runtime.progress.start("NMF")
            first = self._first_stage(matrix.shape)
            summary, factors = run_stages(runtime, first, matrix.blocks, step.note)
            factors = runtime.keep(factors)
            self.components_ = matrix.components(runtime, factors, k).astype(dtype)
            step.finish()
            return summary, matrix.W(runtime, factors, k, dtype)

    def _first_stage(self, shape: Shape) -> StageFrom[Block]:
        view = EstimatorView("fit", salt(check_random_state(self.random_state).randint(2**31)))
        return Nmf(max_iter=self.max_iter).first_stage(self.n_components, view, shape)

    def _checked(self, X: Any, reset: bool) -> sp.csr_array:
        floats = [np.float64, np.float32]
        X = validate_data(self, from_pydata(X), accept_sparse="csr", dtype=floats, reset=reset)
        check_non_negative(X, "NMF")
        return as_csr(X)

    def _check_chunked(self, X: da.Array, reset: bool) -> None:
        """Its values are checked as each chunk is read."""
        if X.ndim != 2 or np.isnan(X.shape[1]) or 0 in X.shape:
            raise InputError(f"X has shape {X.shape}. NMF takes a matrix of a known width.")
        validate_data(self, X, skip_check_array=True, reset=reset)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _float_type(X: da.Array) -> np.dtype:
    return np.dtype(np.float32 if X.dtype == np.float32 else np.float64)


def _runtime_of(X: da.Array) -> Runtime:
    """That of the client which holds the array's chunks, if one does."""
    if "distributed" not in sys.modules:
        return runtime_for(None)
    from distributed import futures_of

    return runtime_for(next((future.client for future in futures_of(X)), None))


def _transform_chunks(chunks: list[object], H: list[np.ndarray], to_type: np.dtype) -> np.ndarray:
    return solve_W(read_chunks(chunks), H[0]).astype(to_type)
