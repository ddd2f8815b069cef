"""What every model gives: factors on the blocks, and a summary on the client."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from factorscore.kernels.factors import column_sizes, reaches
from factorscore.kernels.rows import Rows, keep_cells
from factorscore.runtime.graph import PerBlock
from factorscore.runtime.sizes import Sized
from factorscore.runtime.sums import Largest


class Sizes(NamedTuple):
    """Of each factor's loadings, whatever their sign."""

    peak: np.ndarray
    squares: np.ndarray
    total: np.ndarray
    flagged: np.ndarray  # the total in flagged rows


def sizes_of(loadings: sp.csr_array, flagged: np.ndarray | None = None) -> Sizes:
    flagged = np.zeros(loadings.shape[0], bool) if flagged is None else flagged
    return Sizes(*column_sizes(Rows.of(loadings), loadings.shape[1], flagged))


@dataclass(frozen=True)
class Factors(Sized):
    """A block's part of a fit. Its cells are scored W Hᵀ: H is stored with a row for each column."""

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
        return cls(W, H, np.repeat(owned, np.diff(H.indptr)), mean, None if mean is None else owned)

    def predictive(self) -> "Factors":
        """With the mean, if there is one, as a last factor."""
        if self.mean is None or self.owned is None:
            return self
        ones, mean = (
            np.ones((self.W.shape[0], 1), np.float32),
            self.mean[:, None].astype(np.float32),
        )
        W, H = (
            sp.hstack([part, sp.csr_array(last)], format="csr")
            for part, last in ((self.W, ones), (self.H, mean))
        )
        return Factors.of(W, H, self.owned)

    def peaks(self) -> tuple[Largest, Largest]:
        """Each factor's largest loading in W, and in H."""
        return Largest(sizes_of(self.W).peak), Largest(sizes_of(self.H).peak)

    def above(self, W_floor: np.ndarray, H_floor: np.ndarray) -> "Factors":
        """Without the loadings that are smaller than their factor's floor."""
        in_W, in_H = reaches(Rows.of(self.W), W_floor), reaches(Rows.of(self.H), H_floor)
        return replace(
            self, W=keep_cells(self.W, in_W), H=keep_cells(self.H, in_H), counted=self.counted[in_H]
        )

    def own_H(self) -> sp.csr_array:
        return self.H if self.counted.all() else keep_cells(self.H, self.counted)


@dataclass(frozen=True)
class Summary:
    iterations: int = 0
    converged: bool = True
    strength: np.ndarray = field(default_factory=lambda: np.zeros(0))  # ‖W column‖, for each factor
    program: np.ndarray | None = None  # the hash of each factor's program, if factors keep to one
    said: Mapping[str, object] = field(
        default_factory=dict
    )  # the facts of a summary that was stored

    def facts(self) -> dict[str, object]:
        """The model's own additions to the scorecard."""
        return dict(self.said)

    @property
    def factors(self) -> int:
        return len(self.strength)


@dataclass(frozen=True)
class Fit:
    summary: Summary
    factors: PerBlock[Factors]
