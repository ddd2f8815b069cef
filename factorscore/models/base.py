"""What a round needs of a model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import scipy.sparse as sp

from factorscore.models.views import View
from factorscore.runtime.stages import Fork, Stage

SIGNED = "the model's rebuild may be negative, so it explains no share of a use"


@dataclass(frozen=True)
class Shape:
    """The size of a round's matrix."""

    paragraphs: int
    columns: int
    entries: int
    shared_columns: int  # of the whole corpus

    @classmethod
    def of(cls, X: sp.csr_array) -> "Shape":
        """Of a matrix in one block."""
        return cls(X.shape[0], X.shape[1], X.nnz, 0)

    def rank_limit(self, k: int) -> int:
        return min(k, self.paragraphs, self.columns)


@dataclass(frozen=True)
class Model(ABC):
    """A chain of stages that starts from each `Block`, leaves `Factors` there, and ends with a `Summary`."""

    max_iter: int

    name: ClassVar[str]
    leaves_residual: ClassVar[bool] = (
        False  # its rebuild is never negative, so that another round can follow
    )
    has_factors: ClassVar[bool] = True  # its k dimensions mean something one by one
    shares_tasks: ClassVar[bool] = True  # on many blocks, a round's fits run in the same tasks
    undefined: ClassVar[Mapping[str, str]] = {}  # scores that do not suit it, with the reason

    @abstractmethod
    def first_stage(self, k: int, view: View, shape: Shape) -> Stage: ...

    def first_stage_for_each(self, ks: Sequence[int], view: View, shape: Shape) -> Stage:
        """A chain that leaves a tuple of Factors, and ends with a list of summaries."""
        return Fork(tuple(self.first_stage(k, view, shape) for k in ks))

    def bytes_per_fit(self, k: int, shape: Shape) -> float:
        """About how much memory one fit needs over all blocks: its matrix both ways, and two dense bases."""
        return (
            14 * shape.entries
            + 4 * (k + 10) * (shape.paragraphs + max(shape.paragraphs, shape.columns)) * 0.8
        )
