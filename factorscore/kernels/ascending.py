"""Sets of whole numbers, as ascending arrays. NumPy's own hash them, which is far slower."""

import numpy as np

SEARCH_COST = 16  # of one number, in cells of a table that must be cleared


def distinct(numbers: np.ndarray) -> np.ndarray:
    """As `np.unique`."""
    return _without_repeats(np.sort(numbers))


def union(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """A stable sort merges two ascending arrays in linear time."""
    return _without_repeats(np.sort(np.concatenate([left, right]), kind="stable"))


def places_in(ascending: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """As `np.searchsorted` for the numbers that are there, but by a table if they are many."""
    limit = int(max(ascending.max(initial=0), numbers.max(initial=0))) + 1
    if limit > SEARCH_COST * len(numbers):
        return np.searchsorted(ascending, numbers).astype(np.uint32)
    place = np.zeros(limit, np.uint32)
    place[ascending] = np.arange(len(ascending), dtype=np.uint32)
    return place.take(numbers)


def _without_repeats(ascending: np.ndarray) -> np.ndarray:
    is_new = np.ones(len(ascending), bool)
    is_new[1:] = ascending[1:] != ascending[:-1]
    return ascending[is_new]
