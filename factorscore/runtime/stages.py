"""Iterative algorithms over blocks, as chains of stages.

A stage works on every block, the blocks' messages are added up, and the total decides the next
stage. `runtime.chains` runs them. Messages must be small: sums with a row for each column, or for
each of very many factors, go from one stage's state to the next's as `runtime.pools`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeAlias, TypeVar

from factorscore.runtime.sizes import Sized

State = TypeVar("State")
Taken = TypeVar("Taken", contravariant=True)
NextState = TypeVar("NextState")
Message = TypeVar("Message")
Summary = TypeVar("Summary")


@dataclass(frozen=True)
class Done(Generic[Summary]):
    """The end of a chain, with what the client is to know. The blocks keep their last states."""

    summary: Summary


class Stage(Sized, ABC, Generic[Taken, NextState, Message]):
    """What all blocks are told to do next.

    `Stage[A, B, M]` turns a block's state from an A into a B, and sends an M. The stage after it
    must therefore take a B. A message is anything that `runtime.sums.add` can add, most often a
    NamedTuple. Never change a stage or a state in place: a lost worker's steps are replayed.
    """

    @abstractmethod
    def work(self, state: Taken) -> tuple[NextState, Message]:
        """Give a block's next state, and its message."""

    @abstractmethod
    def advance(self, total: Message) -> "StageFrom[NextState] | Done[Any]":
        """Give the next stage, from the sum of the messages."""

    def status(self) -> str:
        """A few words for the progress display."""
        return "starting"

    def merge_placement(self) -> float | None:
        """Where the chain that starts here merges. None suits a slow merge: any free worker."""
        return 0


StageFrom: TypeAlias = Stage[State, Any, Any]  # any stage that takes this state
Link: TypeAlias = Stage[Any, Any, Any] | Done[Any]  # where a chain stands


def status_of(link: Link) -> Done[Any] | str:
    return link if isinstance(link, Done) else link.status()


def work_if_active(link: Link, state: object) -> tuple[object, object]:
    """A chain that has ended, or a block that takes no part in it, sends nothing."""
    if isinstance(link, Done) or state is None:
        return state, None
    return link.work(state)


def advance_if_active(link: Link, total: object) -> Link:
    return link if isinstance(link, Done) else link.advance(total)


@dataclass(frozen=True)
class Together(Stage[Any, tuple[object, ...], tuple[object, ...]]):
    """Several chains in step. A block's state has an item for each: None where it takes no part."""

    chains: tuple[Link, ...]
    then: Callable[[list[Any]], Link]  # takes the chains' summaries

    def work(self, state: Sequence[object]) -> tuple[tuple[object, ...], tuple[object, ...]]:
        states, messages = zip(*map(work_if_active, self.chains, state), strict=True)
        return states, messages

    def advance(self, total: tuple[object, ...]) -> Link:
        chains = tuple(map(advance_if_active, self.chains, total))
        summaries = [link.summary for link in chains if isinstance(link, Done)]
        if len(summaries) == len(chains):
            return self.then(summaries)
        return Together(chains, self.then)

    def status(self) -> str:
        return next(link.status() for link in self.chains if isinstance(link, Stage))

    def merge_placement(self) -> float | None:
        return next((link.merge_placement() for link in self.chains if isinstance(link, Stage)), 0)


@dataclass(frozen=True)
class Fork(Together):
    """Several chains from one state. By default it ends with the list of their summaries."""

    then: Callable[[list[Any]], Link] = Done

    def work(self, state: object) -> tuple[tuple[object, ...], tuple[object, ...]]:
        return super().work((state,) * len(self.chains))
