"""Running an iterative algorithm over blocks.

An algorithm is a chain of stages. Each works on every block, the blocks' messages are added up, and the total
decides the next stage. One block runs that loop inside its tasks; many blocks run it as a graph.
"""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from factorscore.runtime.base import Runtime
from factorscore.runtime.blas import one_blas_thread
from factorscore.runtime.graph import FAN_IN, Node, PerBlock, call, tree
from factorscore.runtime.sizes import Sized
from factorscore.runtime.sums import Subtotals, add_all, join_subtotals

TASK_SECONDS = 0.5  # a running task cannot be cancelled


class Stage(Sized, ABC):
    """What all blocks are told. Neither it nor a state is ever changed: a lost worker's steps are replayed."""

    def merge_placement(self) -> float | None:
        """Where the chain that this stage starts merges: None if that is so slow that any free worker is better."""
        return 0

    @abstractmethod
    def work(self, state: Any) -> tuple[Any, Any]:
        """Give a block's next state, and its message."""

    @abstractmethod
    def advance(self, total: Any) -> "Stage | Done":
        """Give the next stage, from the sum of the messages."""

    def words(self) -> str:
        return "starting"


@dataclass(frozen=True)
class Done:
    """The end of a chain, with what the client is to know. The blocks' last states are the rest of the result."""

    summary: Any


Outcome = tuple[Any, PerBlock]  # a chain's summary, and its blocks' last states
Note = Callable[[str], None]


def run_stages(runtime: Runtime, first: Stage, start: PerBlock, note: Note) -> Outcome:
    """Run a chain to its end, from each block's first state. The last states are not kept yet."""
    return (
        _run_whole(runtime, first, start[0], note)
        if len(start) == 1
        else _run_split(runtime, first, start, note)
    )


def run_here(
    stage: Stage | Done, state: Any, seconds: float = math.inf
) -> tuple[Stage | Done, Any]:
    """Run a chain on one block, to its end or for about this long."""
    deadline = time.monotonic() + seconds
    with one_blas_thread():
        while isinstance(stage, Stage) and time.monotonic() < deadline:
            state, message = stage.work(state)
            stage = stage.advance(message)
    return stage, state


def _run_whole(runtime: Runtime, stage: Stage, start: Node, note: Note) -> Outcome:
    pair: Node = call(run_here, stage, start, TASK_SECONDS, name="fit")
    while True:
        (pair,), (status,) = runtime.keep_all([pair], [call(_pair_status, pair)])
        if isinstance(report := runtime.fetch(status), Done):
            # A replay may get less far in the same time, so this last task runs on to the end.
            return report.summary, PerBlock([call(_resume, pair, math.inf, name="fit").part(1)])
        note(report)
        pair = call(_resume, pair, TASK_SECONDS, name="fit")


def _resume(pair: tuple[Stage | Done, Any], seconds: float) -> tuple[Stage | Done, Any]:
    return run_here(*pair, seconds)


def _pair_status(pair: tuple[Stage | Done, Any]) -> Done | str:
    return _status(pair[0])


def _status(stage: Stage | Done) -> Done | str:
    return stage if isinstance(stage, Done) else stage.words()


@dataclass(frozen=True)
class _Crew(Sized):
    """The blocks that one worker thread runs in one task: their states, and their last messages."""

    first: int
    states: list[Any]
    messages: Subtotals


def _run_split(runtime: Runtime, first: Stage, start: PerBlock, note: Note) -> Outcome:
    blocks, slots = len(start), runtime.slots()
    members = [
        list(group) for _, group in groupby(range(blocks), lambda block: block * slots // blocks)
    ]
    crews: list[Node] = [
        call(_muster, group[0], [start[block] for block in group], placement=group[0] / blocks)
        for group in members
    ]
    stage: Any = first
    while True:
        for _ in range(runtime.steps_per_trip):
            crews = [call(_fit_blocks, stage, crew, placement=crew.placement) for crew in crews]
            messages = [call(_fit_messages, crew, placement=crew.placement) for crew in crews]
            parts = (
                messages if len(crews) <= FAN_IN else [tree(join_subtotals, messages, "fit-sum")]
            )
            stage = call(_fit_merge, stage, parts, placement=first.merge_placement())
        *crews, stage, status = runtime.keep(
            [*crews, stage, call(_status, stage, name="fit-status", placement=stage.placement)]
        )
        if isinstance(report := runtime.fetch(status), Done):
            break
        note(report)
    places = [(crew, block) for crew, group in zip(crews, members, strict=True) for block in group]
    return report.summary, PerBlock(
        call(_fitted, crew, block, placement=block / blocks) for crew, block in places
    )


def _muster(first: int, states: list[Any]) -> _Crew:
    return _Crew(first, states, {})


def _fit_blocks(stage: Stage | Done, crew: _Crew) -> _Crew:
    states = []
    messages: Subtotals = {}
    with one_blas_thread():
        for block, before in enumerate(crew.states, crew.first):
            after, message = _work(stage, before)
            states.append(after)
            messages = join_subtotals([messages, {(block, 1): message}])
    return _Crew(crew.first, states, messages)


def _work(stage: Stage | Done, state: Any) -> tuple[Any, Any]:
    return (state, None) if isinstance(stage, Done) or state is None else stage.work(state)


def _fit_messages(crew: _Crew) -> Subtotals:
    return crew.messages


def _fit_merge(stage: Stage | Done, parts: Sequence[Subtotals]) -> Stage | Done:
    with one_blas_thread():
        return (
            stage
            if isinstance(stage, Done)
            else stage.advance(add_all(list(join_subtotals(parts).values())))
        )


def _fitted(crew: _Crew, block: int) -> Any:
    return crew.states[block - crew.first]


@dataclass(frozen=True)
class Together(Stage):
    """Several chains in step, as one. A block's state has an item for each: None where it takes no part."""

    chains: tuple[Stage | Done, ...]
    then: Callable[[list[Any]], Stage | Done]  # takes their summaries

    def work(self, state: tuple) -> tuple[tuple, tuple]:
        states, messages = zip(*map(_work, self.chains, state), strict=True)
        return states, messages

    def advance(self, total: tuple) -> Stage | Done:
        chains = tuple(
            stage if isinstance(stage, Done) else stage.advance(part)
            for stage, part in zip(self.chains, total, strict=True)
        )
        ended = [stage.summary for stage in chains if isinstance(stage, Done)]
        return self.then(ended) if len(ended) == len(chains) else Together(chains, self.then)

    def merge_placement(self) -> float | None:
        return next(
            (stage.merge_placement() for stage in self.chains if isinstance(stage, Stage)), 0
        )

    def words(self) -> str:
        return next(stage.words() for stage in self.chains if isinstance(stage, Stage))


@dataclass(frozen=True)
class Fork(Together):
    """Several chains from one state. By default it ends with the list of their summaries."""

    then: Callable[[list[Any]], Stage | Done] = Done

    def work(self, state: Any) -> tuple[tuple, tuple]:
        return super().work((state,) * len(self.chains))
