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

from factorscore.runtime.base import Runtime
from factorscore.runtime.blas import one_blas_thread
from factorscore.runtime.graph import FAN_IN, Node, PerBlock, call, tree
from factorscore.runtime.pools import Inbox, Outbox, Parcel, Reply, sum_shard
from factorscore.runtime.sizes import Sized
from factorscore.runtime.stages import Link, Stage, advance_if_active, work_if_active
from factorscore.runtime.sums import Subtotals, add_all, join_subtotals


@dataclass(frozen=True)
class _Group(Sized):
    """The blocks that one worker thread runs in one task, and what their last stage sends."""

    first_block: int
    states: list[object]
    messages: Subtotals
    parcels: list[Parcel]  # for each shard


@dataclass(frozen=True)
class Front:
    """The tasks that a chain's graph has reached."""

    link: Stage | Node[Link]
    runs: list[list[int]]  # the blocks of each group
    groups: Sequence[Node[_Group]]
    shards: Sequence[Node[list[Reply]]]
    merge_placement: float | None

    @classmethod
    def starting(cls, first: Stage, start: PerBlock, threads: int) -> "Front":
        blocks = len(start)
        runs = [list(run) for _, run in groupby(range(blocks), lambda b: b * threads // blocks)]
        groups = []
        for run in runs:
            states = [start[block] for block in run]
            groups.append(call(_group_blocks, run[0], states, placement=run[0] / blocks))
        return cls(first, runs, groups, [], first.merge_placement())

    def after_a_stage(self) -> "Front":
        # Each group and shard exchange two tasks, so there are fewer shards than groups.
        count = math.ceil(math.sqrt(len(self.groups)))
        groups = []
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

    def kept(self, runtime: Runtime, status: Node) -> tuple["Front", Node]:
        """Start the graph so far, with one more task."""
        assert isinstance(self.link, Node)
        groups, shards, (link, status) = runtime.keep_all(
            self.groups, self.shards, [self.link, status]
        )
        return replace(self, link=link, groups=groups, shards=shards), status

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
    return _Group(first_block, states, {}, [])


def _fit_blocks(link: Link, group: _Group, replies: list[Reply], shards: int) -> _Group:
    inbox, outbox = Inbox(replies), Outbox()
    states = []
    messages: Subtotals = {}
    with one_blas_thread():
        for block, state in enumerate(group.states, group.first_block):
            next_state, message = work_if_active(link, inbox.deliver(state))
            states.append(outbox.take(block, next_state))
            messages = join_subtotals([messages, {(block, 1): message}])
    return _Group(group.first_block, states, messages, outbox.parcels(shards))


def _fit_messages(group: _Group) -> Subtotals:
    return group.messages


def _fit_parcel(group: _Group, shard: int) -> Parcel:
    return group.parcels[shard]


def _fit_merge(link: Link, parts: Sequence[Subtotals]) -> Link:
    with one_blas_thread():
        return advance_if_active(link, add_all(list(join_subtotals(parts).values())))


def _fitted(group: _Group, block: int) -> object:
    return group.states[block - group.first_block]
