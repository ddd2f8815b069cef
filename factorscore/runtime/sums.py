"""Adding up the blocks' partial results in an order that no number of workers can change."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from factorscore.runtime.sizes import Sized

# Sums of runs of blocks, by (first block, number of blocks): the finished nodes of one binary tree.
Subtotals = dict[tuple[int, int], Any]


@dataclass(frozen=True)
class Largest:
    """A partial result that merges by maximum."""

    value: Any

    def __add__(self, other: "Largest") -> "Largest":
        return Largest(np.maximum(self.value, other.value))


@dataclass(frozen=True)
class SomeRows(Sized):
    """The rows of a dense matrix that a block adds to, by their ascending numbers."""

    numbers: np.ndarray
    values: np.ndarray

    def __add__(self, other: "SomeRows") -> "SomeRows":
        numbers = np.union1d(self.numbers, other.numbers)
        values = np.zeros((len(numbers), *self.values.shape[1:]), self.values.dtype)
        values[np.searchsorted(numbers, self.numbers)] = self.values
        values[np.searchsorted(numbers, other.numbers)] += other.values
        return SomeRows(numbers, values)

    def at(self, numbers: np.ndarray) -> np.ndarray:
        return self.values[np.searchsorted(self.numbers, numbers)]


def add(left: Any, right: Any) -> Any:
    """Tuples add item by item, None adds nothing, and all else adds by `+` (so lists join)."""
    if left is None or right is None:
        return right if left is None else left
    if isinstance(left, tuple):
        items = map(add, left, right)
        return left._make(items) if hasattr(left, "_make") else tuple(items)
    return left + right


def add_all(parts: Sequence[Any]) -> Any:
    return reduce(add, parts)


def join_subtotals(parts: Sequence[Subtotals]) -> Subtotals:
    """Join runs of blocks, adding only siblings in the tree, so that any grouping of blocks rounds alike."""
    stack: list[tuple[int, int, Any]] = []
    for part in parts:
        for (first, count), value in part.items():
            while stack and stack[-1][1] == count and stack[-1][0] % (2 * count) == 0:
                first, _, left = stack.pop()
                count, value = 2 * count, add(left, value)
            stack.append((first, count, value))
    return {(first, count): value for first, count, value in stack}
