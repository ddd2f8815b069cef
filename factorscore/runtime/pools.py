"""Sums that are too large for one task, such as those with a row for each shared column.

A block offers some numbered rows, and gets back the totals of just the rows that it wants. On the
way the rows are dealt to shards by their numbers. A row's total is added along the fixed tree of
`runtime.sums`, so neither the number of shards nor the grouping of blocks can change it.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np
import scipy.sparse as sp

from factorscore.kernels.ascending import union
from factorscore.kernels.rows import Rows
from factorscore.kernels.submatrix import submatrix
from factorscore.runtime.graph import PerBlock, by_block, each, exchange
from factorscore.runtime.sizes import Sized
from factorscore.runtime.sums import Subtotals, add_all, join_subtotals

State = TypeVar("State", covariant=True)

Place: TypeAlias = tuple[int, ...]  # of a pool in a block's state, which may hold several chains


@dataclass(frozen=True)
class Pool(Sized):
    """The rows of a matrix that one block adds to, and those whose totals it wants."""

    numbers: np.ndarray  # ascending
    values: Any  # a row for each number: a NumPy array, or a CSR array whose rows are sorted
    wanted: np.ndarray | None = None  # ascending; by default `numbers`. Some block must offer each.
    combine: np.ufunc = np.add  # or np.maximum, for dense values that are not negative
    # If its sparse columns are numbered like its rows, they are wanted like them. In the totals,
    # they have these numbers of the block's own.
    own_numbers: np.ndarray | None = None

    def __add__(self, other: "Pool") -> "Pool":
        numbers = union(self.numbers, other.numbers)
        left, right = self._spread(numbers), other._spread(numbers)
        values = left + right if sp.issparse(left) else self.combine(left, right)
        return replace(self, numbers=numbers, values=values)

    def _spread(self, numbers: np.ndarray) -> Any:
        """The values, with empty rows for the other numbers."""
        if len(numbers) == len(self.numbers):
            return self.values
        places = np.searchsorted(numbers, self.numbers)
        if sp.issparse(self.values):
            rows = Rows.of(self.values).scattered(places, len(numbers))
            return rows.matrix(self.values.shape[1])
        values = np.zeros((len(numbers), *self.values.shape[1:]), self.values.dtype)
        values[places] = self.values
        return values

    def rows(self, places: np.ndarray) -> "Pool":
        return replace(self, numbers=self.numbers[places], values=self.values[places])

    def at(self, numbers: np.ndarray) -> "Pool":
        """The rows with these numbers."""
        is_whole = len(numbers) == len(self.numbers)
        return self if is_whole else self.rows(np.searchsorted(self.numbers, numbers))

    def cut_to(self, rows: np.ndarray, columns: np.ndarray, renamed: np.ndarray) -> "Pool":
        """The rows and the columns with these numbers. The columns are `renamed`."""
        width, places = self.values.shape[1], np.searchsorted(self.numbers, rows)
        values = submatrix(Rows.of(self.values), width, places, columns, renamed)
        return Pool(rows, values.matrix(width))


@dataclass(frozen=True)
class Pooled(Sized, Generic[State]):
    """A block's state with some pools. One stage leaves it, and the next finds the totals in it.

    A chain on one block is handed back what it offered, which is then the total.
    """

    state: State
    pools: tuple[Pool, ...] = ()
    is_summed: bool = False

    @property
    def totals(self) -> list[Any]:
        """For each pool, a row for each wanted number."""
        return [pool.values for pool in self.pools]


def pooled(state: State, *pools: Pool) -> Pooled[State]:  # type: ignore[misc]
    return Pooled(state, pools)


class _Order(NamedTuple):
    """What a group of blocks sends to one shard for one pool, and wants of it."""

    subtotals: Subtotals
    rows: np.ndarray
    columns: np.ndarray | None


@dataclass(frozen=True)
class Parcel(Sized):
    orders: dict[Place, _Order]


@dataclass(frozen=True)
class Reply(Sized):
    totals: dict[Place, Pool]


class Outbox:
    """Adds up the pools of a run of blocks, as each block leaves them."""

    def __init__(self) -> None:
        self._subtotals: dict[Place, Subtotals] = defaultdict(dict)
        self._wanted: dict[Place, list[np.ndarray]] = defaultdict(list)
        self._square: set[Place] = set()

    def take(self, block: int, state: object) -> object:
        """Gives the state without its pools' values."""

        def take_pool(place: Place, pool: Pool) -> Pool:
            wanted = pool.numbers if pool.wanted is None else pool.wanted
            offer: Subtotals = {(block, 1): Pool(pool.numbers, pool.values, combine=pool.combine)}
            self._subtotals[place] = join_subtotals([self._subtotals[place], offer])
            self._wanted[place].append(wanted)
            if pool.own_numbers is not None:
                self._square.add(place)
            return Pool(wanted, values=None, own_numbers=pool.own_numbers)

        return _change_pools(state, take_pool, is_summed=False)

    def parcels(self, shards: int) -> list[Parcel]:
        parcels = [Parcel({}) for _ in range(shards)]
        for place, subtotals in self._subtotals.items():
            wanted = reduce(union, self._wanted[place])
            parts: list[Subtotals] = [{} for _ in range(shards)]
            for blocks, pool in subtotals.items():
                for part, rows in zip(parts, _deal(pool.numbers, shards), strict=True):
                    part[blocks] = pool.rows(rows)
            columns = wanted if place in self._square else None
            for parcel, part, rows in zip(parcels, parts, _deal(wanted, shards), strict=True):
                parcel.orders[place] = _Order(part, wanted[rows], columns)
        return parcels


def _deal(numbers: np.ndarray, shards: int) -> list[np.ndarray]:
    """For each shard, the places of its numbers. Runs of 64 stay together, and so copy faster."""
    shard = (numbers >> 6) % shards
    return [np.flatnonzero(shard == number) for number in range(shards)]


def sum_shard(parcels: Sequence[Parcel]) -> list[Reply]:
    """Add up one shard's rows, from the groups in their order, and give each group its own."""
    orders: dict[Place, list[tuple[_Order, Reply]]] = defaultdict(list)
    replies = [Reply({}) for _ in parcels]
    for parcel, reply in zip(parcels, replies, strict=True):
        for place, order in parcel.orders.items():
            orders[place].append((order, reply))
    for place, senders in orders.items():
        total = add_all(list(join_subtotals([order.subtotals for order, _ in senders]).values()))
        for order, reply in senders:
            _, rows, columns = order
            own = total.at(rows) if columns is None else total.cut_to(rows, columns, columns)
            reply.totals[place] = own
    return replies


class Inbox:
    """The shards' replies to a run of blocks."""

    def __init__(self, replies: Sequence[Reply]) -> None:
        self._totals: dict[Place, Pool] = {}
        for place in replies[0].totals if replies else ():
            self._totals[place] = _stacked([reply.totals[place] for reply in replies])

    def deliver(self, state: object) -> object:
        """Gives the state with the totals in its pools."""

        def fill_pool(place: Place, request: Pool) -> Pool:
            totals, wanted = self._totals[place], request.numbers
            if request.own_numbers is None:
                return totals.at(wanted)
            return totals.cut_to(wanted, wanted, request.own_numbers)

        return _change_pools(state, fill_pool, is_summed=True)


def sum_pools(pools: PerBlock[Pool]) -> PerBlock[Any]:
    """Outside a chain: for each block, the totals that its pool wants."""
    if len(pools) == 1:
        return each(_own_values, pools)
    shards = math.ceil(math.sqrt(len(pools)))
    parcels = each(_send_pool, pools, by_block(range(len(pools))), shards)
    replies = each(sum_shard, exchange(parcels, shards))
    return each(_receive_totals, exchange(replies, len(pools)))


def _own_values(pool: Pool) -> Any:
    return pool.values


def _send_pool(pool: Pool, block: int, shards: int) -> list[Parcel]:
    outbox = Outbox()
    outbox.take(block, pooled(None, pool))
    return outbox.parcels(shards)


def _receive_totals(replies: list[Reply]) -> Any:
    return _stacked([pool for reply in replies for pool in reply.totals.values()]).values


def _stacked(parts: list[Pool]) -> Pool:
    """One pool from several that have no number in common."""
    if len(parts) == 1:
        return parts[0]
    numbers = np.concatenate([part.numbers for part in parts])
    stack = sp.vstack if sp.issparse(parts[0].values) else np.concatenate
    values = stack([part.values for part in parts])
    return replace(parts[0], numbers=numbers, values=values).rows(
        np.argsort(numbers, kind="stable")
    )


def _change_pools(
    state: object, change: Callable[[Place, Pool], Pool], is_summed: bool, place: Place = ()
) -> object:
    """The state with each pool changed that has yet to be summed."""
    if type(state) is tuple:  # the states of several chains
        return tuple(
            _change_pools(item, change, is_summed, (*place, number))
            for number, item in enumerate(state)
        )
    if not isinstance(state, Pooled) or state.is_summed:
        return state
    pools = tuple(change((*place, number), pool) for number, pool in enumerate(state.pools))
    return Pooled(state.state, pools, is_summed)
