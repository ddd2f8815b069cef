"""Scoring a range of k."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from factorscore.api.conversion import as_corpus
from factorscore.corpus.corpus import Corpus
from factorscore.pipeline.sweep import SweepPlan, run_sweep
from factorscore.results.sweep import Sweep
from factorscore.runtime.choice import runtime_for

if TYPE_CHECKING:
    from distributed import Client


def sweep(
    corpus: Corpus | Any,
    k: Iterable[int],
    min_occurrences: int | Iterable[int] = 4,
    *,
    model: Any = "nmf",
    solver: str = "alternating",
    variance: float | None = None,
    seed: int = 42,
    max_iter: int = 500,
    client: "Client | None" = None,
) -> Sweep:
    """Score a first round at each k and threshold, and recommend a k. For PCA, `variance` is the share to reach."""
    ks, thresholds = (
        list(values) if isinstance(values, Iterable) else [values]
        for values in (k, min_occurrences)
    )
    plan = SweepPlan.checked(
        ks, thresholds, variance, model=model, solver=solver, seed=seed, max_iter=max_iter
    )
    corpus = as_corpus(corpus)
    with runtime_for(client or corpus.client) as runtime:
        return run_sweep(runtime, corpus, plan)
