"""Scoring from Python."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from factorscore.analysis.results import Result, Round, in_memory
from factorscore.analysis.run import run
from factorscore.analysis.settings import DEFAULT_ROUNDS, K, Settings
from factorscore.corpus.corpus import Corpus, read_corpus
from factorscore.runtime.choice import runtime_for

if TYPE_CHECKING:
    from distributed import Client

LOADINGS = ("fields", "paragraphs")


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
    client: "Client | None" = None,
) -> Result:
    """Factorise a corpus in rounds of (min_occurrences, k), and score each round.

    `corpus` is a Corpus, or anything that `read_corpus` takes. k is a number, "auto" or "per-program". `overall` adds
    `overall_auc`. `loadings=False` leaves out W and H, which are otherwise brought to this machine. It runs on
    `client`, else on the current Dask client, else on threads.
    """
    settings = Settings.checked(rounds, model=model, solver=solver, seed=seed, max_iter=max_iter, overall=overall)
    corpus = as_corpus(corpus)
    with runtime_for(client or corpus.client) as runtime:
        result = run(runtime, corpus, settings)
        return replace(result, rounds=[detached(round_, loadings) for round_ in result.rounds])


def as_corpus(corpus: Corpus | Any) -> Corpus:
    return corpus if isinstance(corpus, Corpus) else read_corpus(corpus)


def detached(round_: Round, loadings: bool) -> Round:
    """The round with its tables in this machine's memory, so that it holds nothing on a cluster."""
    wanted = [name for name in round_.tables if loadings or name not in LOADINGS]
    return replace(round_, tables={name: in_memory(round_.table(name)) for name in wanted})
