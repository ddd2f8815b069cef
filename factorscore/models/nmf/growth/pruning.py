"""Which factors the data supports.

A factor is a claim about some paragraphs and some fields. It stays if it explains enough for each
of them, beyond what a stronger factor with the same paragraphs or the same fields could explain.
"""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from factorscore.kernels.growth import likeness_to_stronger, power_sums
from factorscore.kernels.rows import Rows
from factorscore.models.nmf.growth.iteration import sparse_gram

# The price of a paragraph or a field, in uses explained. Long paragraphs share more fields by
# chance, so it rises with the uses of a factor's paragraphs, between these points.
USES, PRICES = (8, 24), (0.65, 0.95)
LEAST_MEMBERS = 1.3  # on each side: one paragraph, or one field, is no group


class Side(NamedTuple):
    """Sums over the rows of W, or of H, as they are without merging or weights."""

    powers: np.ndarray  # for each factor: of squares, and of fourth powers
    gram: Any  # a CSR array or, once it is pooled, its parts: see `Known.completed`

    @classmethod
    def of(cls, A: sp.csr_array, scale: np.ndarray, count: np.ndarray) -> "Side":
        """Each row of A is multiplied by its `scale`, and stands for `count` rows."""
        powers = power_sums(Rows.of(A), scale, count, A.shape[1]).T
        data = A.data * np.repeat(np.sqrt(count) / scale, np.diff(A.indptr))
        return cls(powers, sparse_gram(Rows.of(A)._replace(data=data), A.shape[1]))

    @property
    def squares(self) -> np.ndarray:
        return self.powers[:, 0]

    @property
    def members(self) -> np.ndarray:
        """The number of loadings if they are equal, and fewer if some are small."""
        return self.squares**2 / self.powers[:, 1].clip(1e-30)


def summed_prices(
    W: sp.csr_array, scale: np.ndarray, count: np.ndarray, uses: np.ndarray
) -> np.ndarray:
    """For each factor, its paragraphs' prices times their squared loadings, as in `Side.of`."""
    prices = np.interp(uses, USES, PRICES).astype(np.float32)
    return power_sums(Rows.of(W), scale, count * prices, W.shape[1])[0]


class Worth(NamedTuple):
    """For each factor."""

    gain: np.ndarray
    price: np.ndarray  # infinite for one that is no group
    likeness: np.ndarray  # to a stronger factor

    @classmethod
    def of(cls, W: Side, H: Side, prices: np.ndarray) -> "Worth":
        """`prices` are the factors' `summed_prices`."""
        gain = W.squares * H.squares
        likeness = np.maximum(*(likeness_to_stronger(A.gram, A.squares, gain) for A in (W, H)))
        price = prices / W.squares.clip(1e-30) * (W.members + H.members)
        is_group = np.minimum(W.members, H.members) >= LEAST_MEMBERS
        return cls(gain, np.where(is_group, price, np.inf), likeness)

    def pays(self) -> np.ndarray:
        return self.gain * (1 - self.likeness) >= self.price
