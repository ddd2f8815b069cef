"""Small steps on numbered things, which the joins are made of."""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components


def numbered(keys: np.ndarray) -> np.ndarray:
    """Each key's place among the distinct keys, in order."""
    return np.unique(keys, return_inverse=True)[1]


def count_of(numbers: np.ndarray) -> int:
    """How many things are numbered from 0."""
    return int(numbers.max(initial=-1)) + 1


def totals(row: np.ndarray, column: np.ndarray, weight: np.ndarray) -> sp.coo_array:
    """The total weight of each distinct (row, column)."""
    shape = (count_of(row), count_of(column))
    return sp.csr_array((weight.astype(float), (row, column)), shape=shape).tocoo()


def heaviest(group: np.ndarray, weight: np.ndarray, rank: np.ndarray) -> np.ndarray:
    """The position of the heaviest item in each group that has any. The lowest rank wins a tie."""
    order = np.lexsort([rank, -weight, group])
    return order[np.diff(group[order], prepend=-1) != 0]


def majority(
    group: np.ndarray, choice: np.ndarray, weight: np.ndarray, groups: int = 0
) -> np.ndarray:
    """For each of at least so many groups, its heaviest choice, or -1. The lowest wins a tie."""
    votes = totals(group, choice, weight)
    won = heaviest(votes.row, votes.data, votes.col)
    chosen = np.full(max(groups, count_of(group)), -1)
    chosen[votes.row[won]] = votes.col[won]
    return chosen


def linked(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Number the groups that these pairs link, in the order of their first members."""
    links = sp.coo_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    return connected_components(links, directed=False)[1]


def heaviest_first(group: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The same groups, numbered by falling weight."""
    order = np.argsort(-np.bincount(group, weight), kind="stable")
    return np.argsort(order)[group]
