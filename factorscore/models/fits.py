"""What every model gives: factors on the blocks, and a summary on the client."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from factorscore.kernels.factors import column_sizes, reaches
from factorscore.kernels.rows import Rows, keep_cells
from factorscore.runtime.graph import PerBlock
from factorscore.runtime.sizes import Sized


class Sizes(NamedTuple):
    """Of each factor's loadings, whatever their sign."""

    peak: np.ndarray
    squares: np.ndarray
    total: np.ndarray
    flagged: np.ndarray  # the total in flagged rows


def sizes_of(loadings: sp.csr_array, flagged: np.ndarray | None = None) -> Sizes:
    if flagged is None:
        flagged = np.zeros(loadings.shape[0], bool)
    return Sizes(*column_sizes(Rows.of(loadings), loadings.shape[1], flagged))


@dataclass(frozen=True)
class Peaks(Sized):
    """Each factor's largest loading, on each side. Blocks' peaks add up to the fit's."""

    W: np.ndarray
    H: np.ndarray

    def __add__(self, other: "Peaks") -> "Peaks":
        return Peaks(np.maximum(self.W, other.W), np.maximum(self.H, other.H))

    def times(self, share: float) -> "Peaks":
        return Peaks(share * self.W, share * self.H)


@dataclass(frozen=True)
class Factors(Sized):
    """A block's part of a fit. Its cells are scored W Hᵀ: H has a row for each column."""

    W: sp.csr_array
    H: sp.csr_array
    counted: np.ndarray  # for each loading in H: false if another block has it too and counts it
    mean: np.ndarray | None = None  # of each column, if the model adds it to W Hᵀ
    owned: np.ndarray | None = None  # and the columns whose mean counts in this block

    @classmethod
    def of(
        cls, W: sp.csr_array, H: sp.csr_array, owned: np.ndarray, mean: np.ndarray | None = None
    ) -> "Factors":
        """`owned` says which columns count in this block."""
        counted = np.repeat(owned, np.diff(H.indptr))
        return cls(W, H, counted, mean, None if mean is None else owned)

    def predictive(self) -> "Factors":
        """With the mean, if there is one, as a last factor."""
        if self.mean is None or self.owned is None:
            return self
        W = _with_column(self.W, np.ones(self.W.shape[0]))
        return Factors.of(W, _with_column(self.H, self.mean), self.owned)

    def peaks(self) -> Peaks:
        return Peaks(sizes_of(self.W).peak, sizes_of(self.H).peak)

    def above(self, floor: Peaks) -> "Factors":
        """Without the loadings that are smaller than their factor's floor."""
        in_W = reaches(Rows.of(self.W), floor.W)
        in_H = reaches(Rows.of(self.H), floor.H)
        W, H = keep_cells(self.W, in_W), keep_cells(self.H, in_H)
        return replace(self, W=W, H=H, counted=self.counted[in_H])

    def own_H(self) -> sp.csr_array:
        """The loadings of H that count in this block."""
        return self.H if self.counted.all() else keep_cells(self.H, self.counted)


def _with_column(loadings: sp.csr_array, column: np.ndarray) -> sp.csr_array:
    return sp.hstack([loadings, sp.csr_array(column[:, None].astype(np.float32))], format="csr")


@dataclass(frozen=True)
class Summary:
    """What the client knows of a fit."""

    iterations: int = 0
    converged: bool = True
    strength: np.ndarray = field(default_factory=lambda: np.zeros(0))  # each factor's ‖W column‖
    program: np.ndarray | None = None  # the hash of each factor's program, if factors keep to one
    variance_explained: float | None = None  # if the model has its own definition
    facts: Mapping[str, object] = field(default_factory=dict)  # its additions to the scorecard

    @property
    def factors(self) -> int:
        return len(self.strength)

    def ordered(self, order: np.ndarray, strength: np.ndarray) -> "Summary":
        """The summary of just these factors, in this order and of these strengths."""
        program = None if self.program is None else self.program[order]
        return replace(self, strength=strength, program=program)

    def to_dict(self) -> dict[str, object]:
        """As in JSON."""
        program = None if self.program is None else self.program.tolist()
        return vars(self) | {"strength": self.strength.tolist(), "program": program}

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> "Summary":
        program = None if values["program"] is None else np.array(values["program"], np.uint64)
        return replace(cls(**values), strength=np.array(values["strength"]), program=program)


@dataclass(frozen=True)
class Fit:
    summary: Summary
    factors: PerBlock[Factors]
