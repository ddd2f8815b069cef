"""Factorisations that are not ours: an estimator of the user's, or a finished W and H."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from factorscore.corpus.blocks import Block
from factorscore.errors import InputError
from factorscore.io.matrices import as_csr, join_chunks
from factorscore.kernels import ascending
from factorscore.models.base import Ability, Model, Shape
from factorscore.models.canonical import Finish
from factorscore.models.fits import Factors, Summary
from factorscore.models.views import View
from factorscore.runtime.graph import PerBlock, each
from factorscore.runtime.stages import Stage, StageFrom


@dataclass(frozen=True, kw_only=True)
class Estimator(Model):
    """Anything in the style of scikit-learn, with `fit_transform` and `components_`."""

    estimator: Any

    name = "custom"
    abilities = frozenset({Ability.REFIT, Ability.REBUILD, Ability.FACTORS})
    is_distributed = False

    def first_stage(self, k: int, view: View, shape: Shape) -> StageFrom[Block]:
        return _FitInOneTask(view, self.estimator, k)

    def bytes_per_fit(self, k: int, shape: Shape) -> float:
        return 48 * shape.entries + 32 * k * (shape.paragraphs + shape.columns)


@dataclass(frozen=True, kw_only=True)
class GivenFactors(Model):
    """Factors that are finished already."""

    W: PerBlock  # for each block, a list of chunks side by side: nodes, or matrices
    H: object  # k × columns

    name = "given"
    abilities = frozenset({Ability.REBUILD, Ability.FACTORS})

    def first_states(self, blocks: PerBlock[Block]) -> PerBlock[Block]:
        return each(_attach_W, blocks, self.W)

    def first_stage(self, k: int, view: View, shape: Shape) -> StageFrom:
        return _LocateBlocks(_finite(as_csr(self.H).T.tocsr()))


class _Extent(NamedTuple):
    """A block's size, from which its place in the round's whole matrix follows."""

    height: int
    shared_ids: np.ndarray
    private_columns: int

    @classmethod
    def of(cls, block: Block) -> "_Extent":
        height, width = block.X.shape
        return cls(height, block.layout.shared_ids, width - block.layout.shared)


class _Place(NamedTuple):
    rows: slice
    columns: np.ndarray


def _places(extents: list[_Extent]) -> list[_Place]:
    """Where each block lies in the round's whole matrix, which is ordered as `corpus.matrix`."""
    shared = ascending.distinct(np.concatenate([extent.shared_ids for extent in extents]))
    places = []
    row, column = 0, len(shared)
    for extent in extents:
        private = column + np.arange(extent.private_columns)
        columns = np.append(np.searchsorted(shared, extent.shared_ids), private)
        places.append(_Place(slice(row, row + extent.height), columns))
        row += extent.height
        column += extent.private_columns
    return places


def _finite(loadings: sp.csr_array) -> sp.csr_array:
    loadings = loadings.astype(np.float32)
    if not np.isfinite(loadings.data).all():
        raise InputError("The factors hold NaN or infinity. Scores need finite loadings.")
    return loadings


@dataclass(frozen=True)
class _BlockWithW(Block):
    W: sp.csr_array


def _attach_W(block: Block, chunks: list[object]) -> Block:
    return _BlockWithW(block.X, block.layout, _finite(join_chunks(chunks)))


@dataclass(frozen=True)
class _LocateBlocks(Stage[_BlockWithW, _BlockWithW, list[_Extent]]):
    H: sp.csr_array

    def work(self, state: _BlockWithW) -> tuple[_BlockWithW, list[_Extent]]:
        return state, [_Extent.of(state)]

    def advance(self, total: list[_Extent]) -> StageFrom[_BlockWithW]:
        return _HandOutH(Summary(), self.H, _places(total))


@dataclass(frozen=True)
class _HandOutH(Finish[_BlockWithW]):
    H: sp.csr_array
    places: list[_Place]

    def factors(self, state: _BlockWithW) -> Factors:
        columns = self.places[state.layout.index].columns
        return Factors.of(state.W, self.H[columns], state.layout.owned)


class _ShownBlock(NamedTuple):
    extent: _Extent
    X: sp.csr_array
    rows: np.ndarray  # which are shown


@dataclass(frozen=True)
class _FitInOneTask(Stage[Block, Block, list[_ShownBlock]]):
    view: View
    estimator: Any
    k: int

    def merge_placement(self) -> None:
        return None

    def work(self, state: Block) -> tuple[Block, list[_ShownBlock]]:
        shown = _ShownBlock(_Extent.of(state), self.view.shown(state), self.view.rows(state))
        return state, [shown]

    def advance(self, total: list[_ShownBlock]) -> StageFrom[Block]:
        places = _places([part.extent for part in total])
        rows = np.concatenate([part.rows for part in total])
        fitted, shown_W = self._fit(_stacked(total, places)[rows])
        W = np.zeros((len(rows), shown_W.shape[1]), np.float32)
        W[rows] = shown_W.toarray() if sp.issparse(shown_W) else shown_W
        iterations = int(np.max(getattr(fitted, "n_iter_", 0)))
        max_iter = getattr(fitted, "max_iter", None)
        return _HandOut(
            Summary(iterations, converged=max_iter is None or iterations < max_iter),
            W=_finite(as_csr(W)),
            H=_finite(as_csr(fitted.components_.T)),
            mean=getattr(fitted, "mean_", None),
            places=places,
        )

    def _fit(self, X: sp.csr_array) -> tuple[Any, Any]:
        """Gives the fitted estimator, and its W."""
        try:
            estimator = self._fresh_estimator()
            W = estimator.fit_transform(X)
            if estimator.components_.shape != (W.shape[1], X.shape[1]):
                raise ValueError(f"components_ has shape {estimator.components_.shape}")
        except (TypeError, ValueError, AttributeError) as error:
            raise InputError(
                f"{type(self.estimator).__name__} could not factorise a "
                f"sparse {X.shape[0]} × {X.shape[1]} matrix: {error}"
            ) from error
        return estimator, W

    def _fresh_estimator(self) -> Any:
        from sklearn.base import clone

        estimator = clone(self.estimator, safe=False)
        parameters = estimator.get_params() if hasattr(estimator, "get_params") else {}
        if "n_components" in parameters:
            estimator.set_params(n_components=self.k)
        if "random_state" in parameters and parameters["random_state"] is None:
            estimator.set_params(random_state=int(self.view.salt) % 2**31)
        return estimator


def _stacked(parts: list[_ShownBlock], places: list[_Place]) -> sp.csr_array:
    width = max(place.columns.max(initial=-1) for place in places) + 1
    widened = []
    for part, place in zip(parts, places, strict=True):
        X = part.X
        indices = place.columns[X.indices].astype(np.int32)
        widened.append(sp.csr_array((X.data.astype(float), indices, X.indptr), (X.shape[0], width)))
    return sp.vstack(widened, format="csr")


@dataclass(frozen=True)
class _HandOut(Finish[Block]):
    W: sp.csr_array
    H: sp.csr_array
    mean: np.ndarray | None
    places: list[_Place]

    def factors(self, state: Block) -> Factors:
        rows, columns = self.places[state.layout.index]
        mean = None if self.mean is None else self.mean[columns]
        return Factors.of(self.W[rows], self.H[columns], state.layout.owned, mean)
