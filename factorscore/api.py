"""Scoring from Python. Each function runs on `client`, else on the current Dask client, else on threads."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp

from factorscore.analysis.results import LOADINGS, Result, Round, in_memory
from factorscore.analysis.run import run
from factorscore.analysis.settings import DEFAULT_ROUNDS, K, RoundSpec, Settings
from factorscore.analysis.sweep import Sweep, SweepPlan, run_sweep
from factorscore.corpus.corpus import Corpus, read_corpus
from factorscore.corpus.tables.files import Location
from factorscore.errors import InputError
from factorscore.job import Job
from factorscore.models.outside import Given
from factorscore.runtime.choice import runtime_for

if TYPE_CHECKING:
    from distributed import Client


def score(
    corpus: Corpus | Any,
    rounds: Sequence[tuple[int, K]] = DEFAULT_ROUNDS,
    *,
    model: Any = "nmf",
    solver: str = "alternating",
    seed: int = 42,
    max_iter: int = 500,
    overall: bool = False,
    loadings: bool = True,
    out: Location | None = None,
    storage_options: dict[str, Any] | None = None,
    client: "Client | None" = None,
) -> Result:
    """Factorise a corpus in rounds of (min_occurrences, k), and score each round.

    `corpus` is a Corpus, or anything that `read_corpus` takes. k is a number, "auto" or "per-program". `model`, for
    the last round, is "nmf", "pca", "word2vec" or a scikit-learn estimator. `overall` adds `overall_auc`. `out` stores
    the result, and resumes a run that was cut short. `loadings=False` spares this machine W and H.
    """
    settings = Settings.checked(rounds, model=model, solver=solver, seed=seed, max_iter=max_iter, overall=overall)
    corpus = _as_corpus(corpus, storage_options)
    with (
        Job(corpus, settings, out, storage_options=storage_options) as job,
        runtime_for(client or corpus.client) as runtime,
    ):
        result = job.run(runtime).result
        return replace(result, rounds=[_detached(round_, loadings) for round_ in result.rounds])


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
    ks, thresholds = (list(values) if isinstance(values, Iterable) else [values] for values in (k, min_occurrences))
    plan = SweepPlan.checked(ks, thresholds, variance, model=model, solver=solver, seed=seed, max_iter=max_iter)
    corpus = _as_corpus(corpus)
    with runtime_for(client or corpus.client) as runtime:
        return run_sweep(runtime, corpus, plan)


def score_factors(corpus: Corpus | Any, W: Any, H: Any, *, client: "Client | None" = None) -> Round:
    """The scores that need no refit, for a factorisation of your own.

    W is paragraphs × k, and H is k × columns, in the order of `corpus.matrix`. H may have only the columns that some
    threshold admits; its width says which.
    """
    corpus = _as_corpus(corpus)
    W, H = (side if sp.issparse(side) else np.asarray(side) for side in (W, H))
    with runtime_for(client or corpus.client) as runtime:
        blocks = corpus.blocks(runtime)
        widths = blocks.admitted_columns(runtime)
        if W.ndim != 2 or H.ndim != 2 or W.shape != (blocks.counts.paragraphs, H.shape[0]) or H.shape[1] not in widths:
            raise InputError(
                f"W has shape {W.shape} and H {H.shape}. "
                f"W must be {blocks.counts.paragraphs} × k, and H k × the columns "
                f"that a threshold admits: {', '.join(map(str, list(widths)[:6]))} for the lowest ones."
            )
        settings = Settings((RoundSpec(widths[H.shape[1]], H.shape[0]),), Given(1, W, H))
        return _detached(run(runtime, corpus, settings, blocks=blocks).rounds[0], loadings=True)


def _as_corpus(corpus: Corpus | Any, storage_options: dict[str, Any] | None = None) -> Corpus:
    return corpus if isinstance(corpus, Corpus) else read_corpus(corpus, storage_options=storage_options)


def _detached(round_: Round, loadings: bool) -> Round:
    """The round with its tables in this machine's memory, so that it holds nothing on a cluster."""
    wanted = [name for name in round_.tables if loadings or name not in LOADINGS]
    return replace(round_, tables={name: in_memory(round_.table(name)) for name in wanted})
