"""Chebyshev polynomials of X Xᵀ. Of all polynomials, they best damp the eigenvalues in a range."""

from typing import NamedTuple

import numpy as np

MOST_SPREAD = 3e3  # of the vectors' growth. Beyond it float32 loses those that grow least.


class Filter(NamedTuple):
    """Π (X Xᵀ − root), which damps the eigenvalues from 0 to `edge`."""

    edge: float
    degree: int
    length: float = 1.0  # of the vectors that it is applied to

    def root(self, number: int) -> float:
        return self.edge / 2 * (1 + np.cos(np.pi * (number + 0.5) / self.degree))

    def scale(self) -> float:
        """What to multiply the vectors by first, so that their squares stay within float32."""
        return (self.edge / 4) ** (1 - self.degree)

    def eigenvalues(self, lengths: np.ndarray) -> np.ndarray:
        """Those whose vectors grow to these lengths."""
        growth = lengths / self.length
        if self.degree == 1:
            return growth + self.root(0)
        angle = np.arccosh(2 * growth / self.edge + 0j) / self.degree
        return self.edge / 2 * (1 + np.cosh(angle).real)

    def next(self, eigenvalues: np.ndarray, most_degree: int) -> "Filter":
        """Estimates are too low, so the least of them is a safe edge."""
        edge = max(self.edge, float(eigenvalues[-1]))
        if 2 * eigenvalues[0] <= edge or edge <= 0:
            return Filter(edge, 1)
        angle = np.arccosh(max(2 * eigenvalues[0] / edge - 1, 2))
        return Filter(edge, int(np.clip(np.arccosh(MOST_SPREAD) / angle, 1, most_degree)))
