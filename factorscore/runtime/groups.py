"""A chain of stages on many blocks, as a graph.

Each worker thread has a group of neighbouring blocks. In a stage, the groups' messages go to one
merge, and their pools to a few shards:

    groups ─┬─► merge ──► the next stage ─┬─► groups
            └─► shards ─► totals ─────────┘
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from factorscore.runtime.base import Runtime
from factorscore.runtime.blas import one_blas_thread
from factorscore.runtime.graph import FAN_IN, Node, PerBlock, call, tree
from factorscore.runtime.pools import Inbox, Outbox, Parcel, Reply, sum_shard
from factorscore.runtime.sizes import Sized, size_of
from factorscore.runtime.stages import (
    Done,
    Link,
    Stage,
    advance_if_active,
    status_of,
    work_if_active,
)
from factorscore.runtime.sums import Subtotals, add_all, join_subtotals

BYTES_WORTH_TWO_TASKS = 100_000  # a shard adds these up while the scheduler handles two tasks


@dataclass(frozen=True)
class _Group(Sized):
    """The blocks that one worker thread runs in one task, and what their last stage sends."""

    first_block: int
    states: list[object]
    messages: Subtotals
    parcels: list[Parcel]  # for each shard
    most_sent: int  # bytes of parcels, in any stage so far


class News(NamedTuple):
    """What the client hears of a chain after each graph."""

    status: Done | str
    most_sent: int  # by the first group


@dataclass(frozen=True)
class Front:
    """The tasks that a chain's graph has reached."""

    link: Stage | Node[Link]
    runs: list[list[int]]  # the blocks of each group
    groups: Sequence[Node[_Group]]
    shards: Sequence[Node[list[Reply]]]
    merge_placement: float | None
    shard_count: int  # for the stages to come

    @classmethod
    def starting(cls, first: Stage, start: PerBlock, threads: int) -> "Front":
        blocks = len(start)
        runs = [list(run) for _, run in groupby(range(blocks), lambda b: b * threads // blocks)]
        groups = []
        for run in runs:
            states = [start[block] for block in run]
            groups.append(call(_group_blocks, run[0], states, placement=run[0] / blocks))
        return cls(first, runs, groups, [], first.merge_placement(), math.ceil(len(runs) ** 0.5))

    def suited_to(self, news: News) -> "Front":
        """With as many shards as suits the size of the pools.

        More shards each add up less, in parallel. But each costs the scheduler two tasks for every
        group, one after another. The sum of the two times is least at this square root.
        """
        best = round(math.sqrt(news.most_sent / BYTES_WORTH_TWO_TASKS))
        return replace(self, shard_count=min(max(best, 2), len(self.groups)))

    def after_a_stage(self) -> "Front":
        count, groups = self.shard_count, []
        for number, group in enumerate(self.groups):
            replies = [shard.part(number) for shard in self.shards]
            groups.append(
                call(_fit_blocks, self.link, group, replies, count, placement=group.placement)
            )
        shards = []
        for shard in range(count):
            parcels = [call(_fit_parcel, g, shard, placement=g.placement) for g in groups]
            shards.append(call(sum_shard, parcels, name="fit-shard", placement=shard / count))
        link = call(_fit_merge, self.link, _messages(groups), placement=self.merge_placement)
        return replace(self, link=link, groups=groups, shards=shards)

    def kept(
        self,
        runtime: Runtime,
    ) -> tuple["Front", Node[News]]:
        """Start the graph so far."""
        assert isinstance(self.link, Node)
        news = call(_fit_news, self.link, self.groups[0], placement=0)
        groups, shards, (link, news) = runtime.keep_all(self.groups, self.shards, [self.link, news])
        return replace(self, link=link, groups=groups, shards=shards), news

    def states(self) -> PerBlock:
        blocks = sum(map(len, self.runs))
        states: PerBlock = PerBlock()
        for group, run in zip(self.groups, self.runs, strict=True):
            states += [call(_fitted, group, block, placement=block / blocks) for block in run]
        return states


def _messages(groups: Sequence[Node[_Group]]) -> list[Node[Subtotals]]:
    messages = [call(_fit_messages, group, placement=group.placement) for group in groups]
    return messages if len(messages) <= FAN_IN else [tree(join_subtotals, messages, "fit-sum")]


def _group_blocks(first_block: int, states: list[object]) -> _Group:
    return _Group(first_block, states, {}, [], most_sent=0)


def _fit_blocks(link: Link, group: _Group, replies: list[Reply], shards: int) -> _Group:
    inbox, outbox = Inbox(replies), Outbox()
    states = []
    messages: Subtotals = {}
    with one_blas_thread():
        for block, state in enumerate(group.states, group.first_block):
            next_state, message = work_if_active(link, inbox.deliver(state))
            states.append(outbox.take(block, next_state))
            messages = join_subtotals([messages, {(block, 1): message}])
    parcels = outbox.parcels(shards)
    most_sent = max(group.most_sent, size_of(parcels))
    return _Group(group.first_block, states, messages, parcels, most_sent)


def _fit_news(link: Link, group: _Group) -> News:
    return News(status_of(link), group.most_sent)


def _fit_messages(group: _Group) -> Subtotals:
    return group.messages


def _fit_parcel(group: _Group, shard: int) -> Parcel:
    return group.parcels[shard]


def _fit_merge(link: Link, parts: Sequence[Subtotals]) -> Link:
    with one_blas_thread():
        return advance_if_active(link, add_all(list(join_subtotals(parts).values())))


def _fitted(group: _Group, block: int) -> object:
    return group.states[block - group.first_block]
