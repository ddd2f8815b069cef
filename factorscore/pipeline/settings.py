"""What a run is asked to do, checked before it starts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from numbers import Integral
from typing import Any, Literal, NamedTuple

from factorscore.errors import InputError

AUTO, PER_PROGRAM = "auto", "per-program"
MODELS = ("nmf", "pca", "word2vec")
SOLVERS = ("alternating", "sgd")
MOST_FACTORS = 2048
MOST_ROUNDS = 16

K = int | Literal["auto", "per-program"]
DEFAULT_ROUNDS: tuple[tuple[int, K], ...] = ((4, 30), (2, 10))


class RoundSpec(NamedTuple):
    min_occurrences: int
    k: K


@dataclass(frozen=True)
class Settings:
    rounds: tuple[RoundSpec, ...]
    model: Any = "nmf"  # of the last round
    seed: int = 42
    max_iter: int = 500
    solver: str = "alternating"  # of PCA
    overall: bool = False

    @classmethod
    def checked(cls, rounds: Sequence[tuple[int, K]], **options: Any) -> "Settings":
        try:
            pairs = [(threshold, k) for threshold, k in rounds]
        except (TypeError, ValueError):
            raise InputError(
                "Rounds are (min_occurrences, k) pairs, as in rounds=[(4, 30), (2, 10)]."
            ) from None
        if not 1 <= len(pairs) <= MOST_ROUNDS:
            raise InputError(f"A run has 1 to {MOST_ROUNDS} rounds, not {len(pairs)}.")
        specs = tuple(
            RoundSpec(whole_number(threshold, "--min-occurrences", 1), checked_k(k))
            for threshold, k in pairs
        )
        if any(
            later.min_occurrences > earlier.min_occurrences for earlier, later in pairwise(specs)
        ):
            thresholds = " ".join(str(spec.min_occurrences) for spec in specs)
            raise InputError(
                f"--min-occurrences {thresholds} rises from one round to the next. Put the highest first."
            )
        given = cls(specs, **options)
        given._check_model()
        return replace(
            given,
            seed=whole_number(given.seed, "--seed", 0),
            max_iter=whole_number(given.max_iter, "--max-iter", 1),
        )

    def _check_model(self) -> None:
        if self.model not in MODELS and (
            isinstance(self.model, str | type) or not hasattr(self.model, "fit_transform")
        ):
            raise InputError(
                f"The model is {', '.join(MODELS)}, or in Python an estimator with "
                f"fit_transform and components_; not {self.model!r}."
            )
        if self.solver not in SOLVERS or (self.solver == "sgd" and self.model != "pca"):
            raise InputError(f"--solver is {' or '.join(SOLVERS)}, and applies to --model pca.")
        if self.model != "nmf" and self.rounds[-1].k == PER_PROGRAM:
            raise InputError(
                f"--k {PER_PROGRAM} is an NMF round, and --model applies to the last round. Give that a number."
            )

    def to_dict(self) -> dict[str, Any]:
        return {
            "min_occurrences": [spec.min_occurrences for spec in self.rounds],
            "k": [spec.k for spec in self.rounds],
            "model": self.model if isinstance(self.model, str) else type(self.model).__name__,
            "solver": self.solver,
            "seed": self.seed,
            "max_iter": self.max_iter,
            "overall": self.overall,
        }


def whole_number(value: Any, name: str, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} takes a whole number of {least} or more, not {value!r}.")
    return int(value)


def checked_k(k: Any) -> K:
    if k in (AUTO, PER_PROGRAM):
        return k
    if isinstance(k, str):
        raise InputError(f"--k takes a number, '{AUTO}' or '{PER_PROGRAM}', not {k!r}.")
    if whole_number(k, "--k", 1) > MOST_FACTORS:
        raise InputError(
            f"--k is at most {MOST_FACTORS:,}, not {k:,}. For many small factors use --k {PER_PROGRAM}."
        )
    return int(k)
