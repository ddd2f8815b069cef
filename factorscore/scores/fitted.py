"""A fitted round: all that a score may look at."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, TypeVar

from factorscore.corpus.blocks import Blocks
from factorscore.models.base import Model
from factorscore.models.fits import Fit, Peaks
from factorscore.models.round_matrix import RoundMatrix
from factorscore.runtime.base import Runtime
from factorscore.runtime.graph import Node

T = TypeVar("T")

PendingFit = Callable[[], Fit]  # waits for a fit that runs in the background


@dataclass(frozen=True)
class FittedRound:
    """A round whose own fit is done. One with no entries has a fit of no factors."""

    runtime: Runtime
    corpus: Blocks
    matrix: RoundMatrix
    model: Model
    fit: Fit
    peaks: Node[Peaks]
    agreement: float  # ⟨X, W H⟩
    explained: float  # Σ min(1, Σ W H) over the corpus's ones, by this round and the earlier ones
    refits: Sequence[PendingFit] = ()  # the hold-out's, then each sample's
    measured: dict[object, Any] = field(default_factory=dict, repr=False)
    locks: dict[object, threading.Lock] = field(
        default_factory=lambda: defaultdict(threading.Lock), repr=False
    )


def once(measure: Callable[[FittedRound], T]) -> Callable[[FittedRound], T]:
    """Run a measure once for each round, however many scores and threads ask for it."""

    @wraps(measure)
    def remembered(fitted: FittedRound) -> T:
        with fitted.locks[measure]:
            if measure not in fitted.measured:
                fitted.measured[measure] = measure(fitted)
        return fitted.measured[measure]

    return remembered
