"""Small steps on numbered things, which the joins are made of."""

import numpy as np
import scipy.sparse as sp


def numbered(keys: np.ndarray) -> np.ndarray:
    """Each key's place among the distinct keys, in order."""
    if len(keys) and keys.min() >= 0 and keys.max() < 4 * len(keys):  # so they need no sorting
        is_present = np.zeros(keys.max() + 1, bool)
        is_present[keys] = True
        return (np.cumsum(is_present, dtype=np.int32) - 1)[keys]
    return distinct_keys(keys)[1]


def distinct_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The position of the first of each distinct key, in order, and each key's place among them.

    `np.unique` would take twice the memory.
    """
    order = np.argsort(keys)
    in_order = keys[order]
    is_new = np.ones(len(keys), bool)
    is_new[1:] = in_order[1:] != in_order[:-1]
    del in_order
    place = np.empty(len(keys), np.int32)
    place[order] = np.cumsum(is_new, dtype=np.int32) - 1
    return np.minimum.reduceat(order, np.flatnonzero(is_new)), place


def count_of(numbers: np.ndarray) -> int:
    """How many things are numbered from 0."""
    return int(numbers.max(initial=-1)) + 1


def totals(row: np.ndarray, column: np.ndarray, weight: np.ndarray) -> sp.coo_array:
    """The total weight of each distinct (row, column)."""
    shape = (count_of(row), count_of(column))
    return sp.csr_array((weight.astype(float), (row, column)), shape=shape).tocoo()


def heaviest(group: np.ndarray, weight: np.ndarray, rank: np.ndarray) -> np.ndarray:
    """The position of the heaviest item in each group that has any. The lowest rank wins a tie."""
    most = np.full(count_of(group), -np.inf)
    np.maximum.at(most, group, weight.astype(float, copy=False))
    tied = np.flatnonzero(weight == most[group])
    lowest = np.full(len(most), rank.max(initial=0))
    np.minimum.at(lowest, group[tied], rank[tied])
    tied = tied[rank[tied] == lowest[group[tied]]]
    first = np.full(len(most), len(group))
    np.minimum.at(first, group[tied], tied)
    return first[first < len(group)]


def majority(
    group: np.ndarray, choice: np.ndarray, weight: np.ndarray, groups: int = 0
) -> np.ndarray:
    """For each of at least so many groups, its heaviest choice, or -1. The lowest wins a tie."""
    votes = totals(group, choice, weight)
    won = heaviest(votes.row, votes.data, votes.col)
    chosen = np.full(max(groups, count_of(group)), -1, np.int32)
    chosen[votes.row[won]] = votes.col[won]
    return chosen


def linked(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Number the groups that these pairs link, in the order of their first members."""
    links = sp.coo_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    return sp.csgraph.connected_components(links, directed=False)[1]


def heaviest_first(group: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The same groups, numbered by falling weight."""
    order = np.argsort(-np.bincount(group, weight), kind="stable")
    return np.argsort(order).astype(np.int32)[group]
