"""What a round needs of a model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import ClassVar

import scipy.sparse as sp

from factorscore.corpus.blocks import Block
from factorscore.models.views import View
from factorscore.runtime.graph import PerBlock
from factorscore.runtime.stages import Fork, StageFrom

DEFAULT_SOLVER = "alternating"


class Ability(Enum):
    """What a model may be able to do. The value says why a score is undefined without it."""

    REFIT = "it needs refits, and only finished factors were given"
    REBUILD = "{model} predicts fields, and does not rebuild the matrix"
    NON_NEGATIVE = "the model's rebuild may be negative, so it explains no share of a use"
    FACTORS = "{model}'s dimensions are not groups of fields"
    ORTHONORMAL = "{model}'s factors are not principal components"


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
        return cls(X.shape[0], X.shape[1], X.nnz, shared_columns=0)

    def rank_limit(self, k: int) -> int:
        return min(k, self.paragraphs, self.columns)


@dataclass(frozen=True, kw_only=True)
class Model(ABC):
    """A chain of stages that leaves `Factors` on each block, and ends with a `Summary`."""

    max_iter: int = 500
    solver: str = DEFAULT_SOLVER

    name: ClassVar[str]
    abilities: ClassVar[frozenset[Ability]]
    solvers: ClassVar[tuple[str, ...]] = (DEFAULT_SOLVER,)
    k_rule: ClassVar[str | None] = None  # the word given as k, if the model finds its own k
    is_distributed: ClassVar[bool] = True  # false if a fit needs the whole round in one task

    @abstractmethod
    def first_stage(self, k: int, view: View, shape: Shape) -> StageFrom[Block]:
        """The start of a fit to what `view` shows. k is 0 for a model that finds its own."""

    def first_stage_for_each(self, ks: Sequence[int], view: View, shape: Shape) -> StageFrom:
        """A chain that leaves a tuple of Factors, and ends with a list of summaries."""
        return Fork(tuple(self.first_stage(k, view, shape) for k in ks))

    def first_states(self, blocks: PerBlock[Block]) -> PerBlock[Block]:
        """The blocks, with anything else that the model's first stage needs of each."""
        return blocks

    def bytes_per_fit(self, k: int, shape: Shape) -> float:
        """About how much memory a fit needs over all blocks: X both ways, and two dense bases."""
        basis_rows = shape.paragraphs + max(shape.paragraphs, shape.columns)
        return 14 * shape.entries + 3.2 * (k + 10) * basis_rows
