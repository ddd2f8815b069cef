"""Running a chain of stages. One block runs the loop inside its tasks; many run it as a graph."""

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from factorscore.kernels.scratch import reusing_scratch
from factorscore.runtime.base import Runtime
from factorscore.runtime.blas import one_blas_thread
from factorscore.runtime.graph import Node, PerBlock, call
from factorscore.runtime.groups import Front, News
from factorscore.runtime.sizes import Sized
from factorscore.runtime.stages import Done, Link, Stage, StageFrom, State, status_of

TASK_SECONDS = 0.5  # a running task cannot be cancelled

Report = Callable[[str], None]  # takes the status of the stage that a chain has reached


class Outcome(NamedTuple):
    """How a chain ended. Only its last stage knows these types."""

    summary: Any
    states: PerBlock[Any]


def run_stages(
    runtime: Runtime,
    first: StageFrom[State],
    start: PerBlock[State],
    report: Report,
    placement: float | None = None,
) -> Outcome:
    """Run a chain to its end, from each block's first state. The last states are not kept yet.

    `placement` is for a chain on one block. Dask would run all of those where the block lies.
    """
    if len(start) == 1:
        return _run_on_one_block(runtime, first, start[0], report, placement)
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


def _run_on_one_block(
    runtime: Runtime, first: Link, start: Node, report: Report, placement: float | None
) -> Outcome:
    position = call(_Position, first, start, name="fit", placement=placement)
    while True:
        position = call(_fit, position, TASK_SECONDS, placement=placement)
        (position,), (status,) = runtime.keep_all([position], [call(_position_status, position)])
        latest = runtime.fetch(status)
        if isinstance(latest, Done):
            return Outcome(latest.summary, PerBlock([call(_fit_to_end, position)]))
        report(latest)


def _fit(position: _Position, seconds: float) -> _Position:
    """Go on to the end of the chain, or for about this long."""
    deadline = time.monotonic() + seconds
    link, state = position.link, position.state
    with one_blas_thread(), reusing_scratch():
        while isinstance(link, Stage) and time.monotonic() < deadline:
            state, message = link.work(state)
            link = link.advance(message)
    return _Position(link, state)


def _fit_to_end(position: _Position) -> object:
    """The last state. A replay of the tasks before may have got less far in the same time."""
    return _fit(position, math.inf).state


def _position_status(position: _Position) -> Done | str:
    return status_of(position.link)


def _run_on_blocks(runtime: Runtime, first: Stage, start: PerBlock, report: Report) -> Outcome:
    front = Front.starting(first, start, runtime.slots())
    awaited: deque[Node[News]] = deque()  # of the graphs that are under way
    while True:
        while len(awaited) < runtime.trips_at_once:
            for _ in range(runtime.steps_per_trip):
                front = front.after_a_stage()
            front, news = front.kept(runtime)
            awaited.append(news)
        latest = runtime.fetch(awaited.popleft())
        if isinstance(latest.status, Done):
            return Outcome(latest.status.summary, front.states())
        report(latest.status)
        front = front.suited_to(latest)
