"""Scoring a range of k."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from factorscore.api.conversion import as_corpus
from factorscore.pipeline.sweep import SweepPlan, run_sweep
from factorscore.results.sweep import Sweep
from factorscore.runtime.choice import runtime_for

if TYPE_CHECKING:
    from distributed import Client


def sweep(
    corpus: object,
    k: int | Iterable[int],
    min_occurrences: int | Iterable[int] = 4,
    *,
    model: object = "nmf",
    solver: str = "alternating",
    variance: float | None = None,
    seed: int = 42,
    max_iter: int = 500,
    client: "Client | None" = None,
) -> Sweep:
    """Score a first round at each k and threshold, and recommend a k.

    Parameters
    ----------
    corpus : Corpus
        Or anything that `read_corpus` takes.
    k : iterable of int
        The numbers of factors to try.
    min_occurrences : int or iterable of int, default 4
        The thresholds to try.
    model : {"nmf", "pca", "word2vec"} or estimator
    solver : {"alternating", "sgd"}
        For PCA.
    variance : float, optional
        For PCA: recommend the smallest k that explains this share of the variance.
    seed : int, default 42
    max_iter : int, default 500
        The most iterations of one fit.
    client : distributed.Client, optional
        By default the current client, or this machine's threads if there is none.

    Returns
    -------
    Sweep

    Examples
    --------
    >>> import factorscore as fs
    >>> fs.generate("planted", "planted")
    >>> fs.sweep("planted", k=range(1, 5)).recommended[0].k
    2
    """
    plan = SweepPlan.checked(
        _as_list(k),
        _as_list(min_occurrences),
        variance,
        model=model,
        solver=solver,
        seed=seed,
        max_iter=max_iter,
    )
    opened = as_corpus(corpus)
    with runtime_for(client or opened.client) as runtime:
        return run_sweep(runtime, opened, plan)


def _as_list(values: int | Iterable[int]) -> list[int]:
    return list(values) if isinstance(values, Iterable) else [values]
