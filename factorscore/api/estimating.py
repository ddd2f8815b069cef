"""A dry run."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from factorscore.api.conversion import as_corpus
from factorscore.corpus.corpus import Corpus
from factorscore.pipeline.estimating import estimate_run
from factorscore.pipeline.settings import K, Settings, default_rounds
from factorscore.results.estimate import Estimate
from factorscore.runtime.choice import runtime_for

if TYPE_CHECKING:
    from distributed import Client


def estimate(
    corpus: Corpus | Any,
    rounds: Sequence[tuple[int, K]] | None = None,
    *,
    model: Any = "nmf",
    storage_options: dict[str, Any] | None = None,
    client: "Client | None" = None,
) -> Estimate:
    """Count a corpus, and say what memory and what cluster `score` would need for it.

    It reads the tables once, a part at a time, so it can size a corpus that this machine could
    not score.

    Parameters
    ----------
    corpus : Corpus, or anything that `read_corpus` takes
    rounds : list of (min_occurrences, k), optional
        As for `score`.
    model : "nmf", "pca", "word2vec" or a scikit-learn estimator, default "nmf"
        For the last round.
    storage_options : dict, optional
        For the file system of `corpus`, such as credentials.
    client : distributed.Client, optional
        Where to count, and the cluster that `Estimate.here` describes. The default is the current
        client, or this machine's threads.

    Returns
    -------
    Estimate

    Examples
    --------
    >>> import factorscore as fs
    >>> fs.generate("planted", "planted")
    >>> found = fs.estimate("planted")
    >>> found.uses, found.blocks
    (68, 1)
    """
    settings = Settings.checked(default_rounds(model) if rounds is None else rounds, model=model)
    opened = as_corpus(corpus, storage_options)
    with runtime_for(client or opened.client) as runtime:
        return estimate_run(runtime, opened, settings)
