"""Factorisations that are not ours: an estimator of the user's, or a finished W and H."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from factorscore.corpus.blocks import Block
from factorscore.errors import InputError
from factorscore.kernels.rows import from_dense
from factorscore.models.base import SIGNED, Model, Shape
from factorscore.models.canonical import Canonical
from factorscore.models.fits import Factors, Summary
from factorscore.models.views import View
from factorscore.runtime.stages import Stage

_NO_REFIT = "it needs refits, and only finished factors were given"


@dataclass(frozen=True)
class Estimator(Model):
    """Anything in the style of scikit-learn with `fit_transform` and `components_`. Each fit is one task."""

    estimator: Any

    name = "custom"
    shares_tasks = False
    undefined = {"uses_explained": SIGNED}  # noqa: RUF012

    def first_stage(self, k: int, view: View, shape: Shape) -> Stage:
        return _FitWhole(view, self.estimator, k)

    def bytes_per_fit(self, k: int, shape: Shape) -> float:
        return 48 * shape.entries + 32 * k * (shape.paragraphs + shape.columns)


@dataclass(frozen=True)
class Given(Model):
    W: Any
    H: Any

    name = "given"
    undefined = {"uses_explained": SIGNED} | dict.fromkeys(
        ("auc", "auc_error", "auc_anywhere", "auc_no_factors", "stability"), _NO_REFIT
    )

    def first_stage(self, k: int, view: View, shape: Shape) -> Stage:
        return _Accept(self.W, self.H)


class _Extent(NamedTuple):
    height: int
    shared_ids: np.ndarray
    private: int

    @classmethod
    def of(cls, block: Block) -> "_Extent":
        return cls(
            block.X.shape[0], block.layout.shared_ids, block.X.shape[1] - block.layout.shared
        )


def _places(extents: list[_Extent]) -> list[tuple[slice, np.ndarray]]:
    """Each block's rows and columns in the round's whole matrix, whose columns are in the order of `corpus.matrix`."""
    shared = np.unique(np.concatenate([extent.shared_ids for extent in extents]))
    places, row, column = [], 0, len(shared)
    for height, shared_ids, private in extents:
        places.append(
            (
                slice(row, row + height),
                np.append(np.searchsorted(shared, shared_ids), column + np.arange(private)),
            )
        )
        row, column = row + height, column + private
    return places


@dataclass(frozen=True)
class _Accept(Stage):
    W: Any
    H: Any

    def work(self, state: Block) -> tuple[Block, list[_Extent]]:
        return state, [_Extent.of(state)]

    def advance(self, total: list[_Extent]) -> Stage:
        return _Distribute(
            Summary(), _as_sparse(self.W), _as_sparse(self.H.T), None, _places(total)
        )


@dataclass(frozen=True)
class _FitWhole(Stage):
    view: View
    estimator: Any
    k: int

    def merge_placement(self) -> None:
        return None

    def work(self, state: Block) -> tuple[Block, tuple]:
        return state, ([_Extent.of(state)], [self.view.shown(state)], [self.view.rows(state)])

    def advance(self, total: tuple) -> Stage:
        places, rows = _places(total[0]), np.concatenate(total[2])
        width = max(columns.max(initial=-1) for _, columns in places) + 1
        parts = [
            sp.csr_array(
                (X.data.astype(float), columns[X.indices].astype(np.int32), X.indptr),
                (X.shape[0], width),
            )
            for X, (_, columns) in zip(total[1], places, strict=True)
        ]
        fitted, shown_W = self._fit(sp.vstack(parts, format="csr")[rows])
        W = np.zeros((len(rows), shown_W.shape[1]), np.float32)
        W[rows] = shown_W.toarray() if sp.issparse(shown_W) else shown_W
        iterations, most = (
            int(np.max(getattr(fitted, "n_iter_", 0))),
            getattr(fitted, "max_iter", None),
        )
        summary = Summary(iterations, most is None or iterations < most)
        return _Distribute(
            summary,
            _as_sparse(W),
            _as_sparse(fitted.components_.T),
            getattr(fitted, "mean_", None),
            places,
        )

    def _fit(self, X: sp.csr_array) -> tuple[Any, Any]:
        from sklearn.base import clone

        try:
            estimator = clone(self.estimator, safe=False)
            have = estimator.get_params() if hasattr(estimator, "get_params") else {}
            seed = (
                int(self.view.salt) % 2**31
                if have.get("random_state") is None
                else have["random_state"]
            )
            if wanted := {
                key: value
                for key, value in (("n_components", self.k), ("random_state", seed))
                if key in have
            }:
                estimator.set_params(**wanted)
            W = estimator.fit_transform(X)
            if estimator.components_.shape != (W.shape[1], X.shape[1]):
                raise ValueError(f"components_ has shape {estimator.components_.shape}")
        except (TypeError, ValueError, AttributeError) as error:
            raise InputError(
                f"{type(self.estimator).__name__} could not factorise a "
                f"sparse {X.shape[0]} × {X.shape[1]} matrix: {error}"
            ) from error
        return estimator, W


def _as_sparse(loadings: Any) -> sp.csr_array:
    result = (
        sp.csr_array(loadings, dtype=np.float32).sorted_indices()
        if sp.issparse(loadings)
        else from_dense(np.asarray(loadings))
    )
    if not np.isfinite(result.data).all():
        raise InputError("The factors hold NaN or infinity. Scores need finite loadings.")
    return result


@dataclass(frozen=True)
class _Distribute(Canonical):
    W: sp.csr_array
    H: sp.csr_array
    mean: np.ndarray | None
    places: list[tuple[slice, np.ndarray]]

    def factors(self, state: Block) -> Factors:  # type: ignore[override]
        rows, columns = self.places[state.layout.index]
        return Factors.of(
            self.W[rows],
            self.H[columns],
            state.layout.owned,
            None if self.mean is None else self.mean[columns],
        )
