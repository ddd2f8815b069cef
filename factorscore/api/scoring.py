"""Scoring a corpus."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from factorscore.api.conversion import as_corpus, detached
from factorscore.corpus.corpus import Corpus
from factorscore.io.locations import Location
from factorscore.job import Job
from factorscore.pipeline.settings import DEFAULT_ROUNDS, K, Settings
from factorscore.results.result import Result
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
    settings = Settings.checked(
        rounds, model=model, solver=solver, seed=seed, max_iter=max_iter, overall=overall
    )
    corpus = as_corpus(corpus, storage_options)
    with (
        Job(corpus, settings, out, storage_options=storage_options) as job,
        runtime_for(client or corpus.client) as runtime,
    ):
        result = job.run(runtime).result
        return replace(result, rounds=[detached(round_, loadings) for round_ in result.rounds])
