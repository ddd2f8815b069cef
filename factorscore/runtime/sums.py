"""Adding up the blocks' partial results in an order that no number of workers can change."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")

# Sums of runs of blocks, by (first block, number of blocks): the finished nodes of a binary tree.
Subtotals = dict[tuple[int, int], Any]


@dataclass(frozen=True)
class Largest:
    """A partial result that merges by maximum."""

    value: np.ndarray

    def __add__(self, other: "Largest") -> "Largest":
        return Largest(np.maximum(self.value, other.value))


def add(left: Any, right: Any) -> Any:
    """Tuples add item by item, None adds nothing, and all else adds by `+` (so lists join)."""
    if left is None or right is None:
        return right if left is None else left
    if isinstance(left, tuple):
        items = map(add, left, right)
        return tuple(items) if type(left) is tuple else type(left)(*items)
    return left + right


def add_all(parts: Sequence[T]) -> T:
    return reduce(add, parts)


def join_subtotals(parts: Sequence[Subtotals]) -> Subtotals:
    """Join runs of blocks. Only siblings in the tree are added, so any grouping rounds alike."""
    joined: Subtotals = {}
    for part in parts:
        for (first, count), value in part.items():
            while first % (2 * count) == count and (first - count, count) in joined:
                first -= count
                value = add(joined.pop((first, count)), value)
                count *= 2
            joined[first, count] = value
    return joined
