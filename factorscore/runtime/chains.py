"""Running a chain of stages. One block runs the loop inside its tasks; many run it as a graph."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from factorscore.runtime.base import Runtime
from factorscore.runtime.blas import one_blas_thread
from factorscore.runtime.graph import FAN_IN, Node, PerBlock, call, tree
from factorscore.runtime.sizes import Sized
from factorscore.runtime.stages import (
    Done,
    Link,
    Stage,
    StageFrom,
    State,
    advance_if_active,
    work_if_active,
)
from factorscore.runtime.sums import Subtotals, add_all, join_subtotals

TASK_SECONDS = 0.5  # a running task cannot be cancelled

Report = Callable[[str], None]  # takes the status of the stage that a chain has reached


class Outcome(NamedTuple):
    """How a chain ended. Only its last stage knows these types."""

    summary: Any
    states: PerBlock[Any]


def run_stages(
    runtime: Runtime, first: StageFrom[State], start: PerBlock[State], report: Report
) -> Outcome:
    """Run a chain to its end, from each block's first state. The last states are not kept yet."""
    if len(start) == 1:
        return _run_on_one_block(runtime, first, start[0], report)
    return _run_on_blocks(runtime, first, start, report)


def run_here(first: StageFrom[State], state: State) -> tuple[Any, Any]:
    """Run a chain on one block, in this thread. Gives its summary and the last state."""
    end = _fit(_Position(first, state), math.inf)
    assert isinstance(end.link, Done)
    return end.link.summary, end.state


@dataclass(frozen=True)
class _Position(Sized):
    """How far a chain has come on its one block."""

    link: Link
    state: object


def _run_on_one_block(runtime: Runtime, first: Link, start: Node, report: Report) -> Outcome:
    position = call(_Position, first, start, name="fit")
    while True:
        position = call(_fit, position, TASK_SECONDS)
        (position,), (status,) = runtime.keep_all([position], [call(_position_status, position)])
        latest = runtime.fetch(status)
        if isinstance(latest, Done):
            return Outcome(latest.summary, PerBlock([call(_fit_to_end, position)]))
        report(latest)


def _fit(position: _Position, seconds: float) -> _Position:
    """Go on to the end of the chain, or for about this long."""
    deadline = time.monotonic() + seconds
    link, state = position.link, position.state
    with one_blas_thread():
        while isinstance(link, Stage) and time.monotonic() < deadline:
            state, message = link.work(state)
            link = link.advance(message)
    return _Position(link, state)


def _fit_to_end(position: _Position) -> object:
    """The last state. A replay of the tasks before may have got less far in the same time."""
    return _fit(position, math.inf).state


def _position_status(position: _Position) -> Done | str:
    return _fit_status(position.link)


def _fit_status(link: Link) -> Done | str:
    return link if isinstance(link, Done) else link.status()


@dataclass(frozen=True)
class _BlockGroup(Sized):
    """The blocks that one worker thread runs in one task."""

    first_block: int
    states: list[object]
    messages: Subtotals  # of the last stage


def _run_on_blocks(runtime: Runtime, first: Stage, start: PerBlock, report: Report) -> Outcome:
    runs = _share_out(len(start), runtime.slots())
    groups = [
        call(_group_blocks, run[0], [start[block] for block in run], placement=run[0] / len(start))
        for run in runs
    ]
    link: Stage | Node[Link] = first
    while True:
        for _ in range(runtime.steps_per_trip):
            groups = [call(_fit_blocks, link, group, placement=group.placement) for group in groups]
            link = call(_fit_merge, link, _messages(groups), placement=first.merge_placement())
        assert isinstance(link, Node)
        status = call(_fit_status, link, placement=link.placement)
        groups, (link,), (status,) = runtime.keep_all(groups, [link], [status])
        latest = runtime.fetch(status)
        if isinstance(latest, Done):
            return Outcome(latest.summary, _states(groups, runs))
        report(latest)


def _share_out(blocks: int, threads: int) -> list[list[int]]:
    """A run of neighbouring blocks for each thread."""
    return [list(run) for _, run in groupby(range(blocks), lambda block: block * threads // blocks)]


def _messages(groups: Sequence[Node[_BlockGroup]]) -> list[Node[Subtotals]]:
    messages = [call(_fit_messages, group, placement=group.placement) for group in groups]
    return messages if len(messages) <= FAN_IN else [tree(join_subtotals, messages, "fit-sum")]


def _states(groups: Sequence[Node[_BlockGroup]], runs: list[list[int]]) -> PerBlock:
    blocks = sum(map(len, runs))
    states: PerBlock = PerBlock()
    for group, run in zip(groups, runs, strict=True):
        states += [call(_fitted, group, block, placement=block / blocks) for block in run]
    return states


def _group_blocks(first_block: int, states: list[object]) -> _BlockGroup:
    return _BlockGroup(first_block, states, {})


def _fit_blocks(link: Link, group: _BlockGroup) -> _BlockGroup:
    states = []
    messages: Subtotals = {}
    with one_blas_thread():
        for block, state in enumerate(group.states, group.first_block):
            next_state, message = work_if_active(link, state)
            states.append(next_state)
            messages = join_subtotals([messages, {(block, 1): message}])
    return _BlockGroup(group.first_block, states, messages)


def _fit_messages(group: _BlockGroup) -> Subtotals:
    return group.messages


def _fit_merge(link: Link, parts: Sequence[Subtotals]) -> Link:
    with one_blas_thread():
        return advance_if_active(link, add_all(list(join_subtotals(parts).values())))


def _fitted(group: _BlockGroup, block: int) -> object:
    return group.states[block - group.first_block]
