"""What every model gives: factors on the blocks, and a summary on the client."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import scipy.sparse as sp

from factorscore.kernels.rows import only
from factorscore.runtime.graph import Spread
from factorscore.runtime.sizes import Sized


@dataclass(frozen=True)
class Factors(Sized):
    """A block's part of a fit. Its cells are scored W Hᵀ: H is stored with a row for each column."""

    W: sp.csr_array
    H: sp.csr_array
    counted: np.ndarray  # for each loading in H: false if another block has it too and counts it

    @classmethod
    def of(cls, W: sp.csr_array, H: sp.csr_array, owned: np.ndarray) -> "Factors":
        """`owned` says which columns count in this block."""
        return cls(W, H, np.repeat(owned, np.diff(H.indptr)))

    def own_H(self) -> sp.csr_array:
        return self.H if self.counted.all() else only(self.H, self.counted)


@dataclass(frozen=True)
class Summary:
    iterations: int = 0
    converged: bool = True
    strength: np.ndarray = field(default_factory=lambda: np.zeros(0))  # ‖W column‖, for each factor
    program: np.ndarray | None = None  # the hash of each factor's program, if factors keep to one
    facts: Mapping[str, object] = field(default_factory=dict)  # the model's own additions to the scorecard

    @property
    def factors(self) -> int:
        return len(self.strength)


@dataclass(frozen=True)
class Fit:
    summary: Summary
    factors: Spread[Factors]
