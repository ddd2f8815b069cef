"""Scoring a corpus."""

import logging
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from factorscore.api.conversion import as_corpus, detached_result
from factorscore.corpus.corpus import Corpus
from factorscore.errors import GateError
from factorscore.insight.decisions import Decisions
from factorscore.insight.interpreting import unmatched
from factorscore.io.locations import Location
from factorscore.job import Job
from factorscore.monitoring.levels import AUC_DROP, COUNT_DROP
from factorscore.monitoring.watch import first_few
from factorscore.pipeline.settings import K, Settings, default_rounds
from factorscore.results.result import Result
from factorscore.runtime.choice import runtime_for

if TYPE_CHECKING:
    from distributed import Client


def score(
    corpus: Corpus | Any,
    rounds: Sequence[tuple[int, K]] | None = None,
    *,
    model: Any = "nmf",
    solver: str = "alternating",
    seed: int = 42,
    max_iter: int = 500,
    overall: bool = False,
    loadings: bool = True,
    decisions: Mapping[str, Any] | None = None,
    out: Location | None = None,
    require: str | Sequence[str] = (),
    against: Location | None = None,
    accept: bool = False,
    count_drop: float = COUNT_DROP,
    auc_drop: float = AUC_DROP,
    storage_options: dict[str, Any] | None = None,
    client: "Client | None" = None,
) -> Result:
    """Find a corpus's factors, aggregates, owners and domains, and score how far to trust them.

    Parameters
    ----------
    corpus : Corpus, or anything that `read_corpus` takes
    rounds : list of (min_occurrences, k), optional
        A round admits the columns that so many paragraphs use, and fits what earlier rounds leave.
        k is "all", a number of factors, "auto" or "per-program". The default is [(2, "all")], or
        with another model than NMF, [(4, 30), (2, 10)].
    model : "nmf", "pca", "word2vec" or a scikit-learn estimator, default "nmf"
        For the last round.
    solver : "alternating" or "sgd", default "alternating"
        For PCA.
    seed : int, default 42
        Decides the hidden entries and the samples.
    max_iter : int, default 500
        The most iterations of one fit.
    overall : bool, default False
        Also compute `overall_auc`, one AUC for all rounds together. It fits each round once more.
    loadings : bool, default True
        False leaves out of the result W, H and the tables `uses`, `columns` and `class_members`.
        `out` stores them all the same.
    decisions : dict, optional
        The decisions that `rename`, `merge`, `dismiss` or `pin`, as in
        `{"rename": [{"field": "ACCT-ID", "name": "Account"}]}`. `Result.decisions` reports on them.
    out : str or path, optional
        A folder or fsspec URL to store the result in. A run that was cut short resumes from it.
    require : str or list of str, optional
        Requirements, such as "auc>=0.85", or "2:auc>=0.6" for round 2.
    against : str or path, optional
        A results folder, usually `out`. The run is compared with the last one there that passed.
    accept : bool, default False
        Accept what changed: the run becomes the reference in `out`, if it meets `require`.
    count_drop, auc_drop : float, default 0.05 and 0.02
        How far the counts and the AUC may fall before `against` raises an alarm, as in `compare`.
    storage_options : dict, optional
        For the file systems of `corpus`, `out` and `against`, such as credentials.
    client : distributed.Client, optional
        Where to run. The default is the current client, or this machine's threads.

    Returns
    -------
    Result
        With a `Round` for each of `rounds`.

    Raises
    ------
    GateError
        If a requirement is not met, or there is an alarm. It has the result, which is stored too.
    InputError
        If the arguments or the input are wrong.
    RunError
        If the run could not finish, but a rerun may.

    Examples
    --------
    >>> import factorscore as fs
    >>> fs.generate("planted", "corpus")
    >>> result = fs.score("corpus", [(4, 2)], out="scores", against="scores", require="auc>=0.85")
    >>> result.rounds[0].auc
    1.0
    """
    rounds = default_rounds(model) if rounds is None else rounds
    settings = Settings.checked(
        rounds, model=model, solver=solver, seed=seed, max_iter=max_iter, overall=overall
    )
    corpus = as_corpus(corpus, storage_options)
    job = Job(
        corpus,
        settings,
        out=out,
        require=[require] if isinstance(require, str) else list(require or ()),
        against=against,
        accept=accept,
        count_drop=count_drop,
        auc_drop=auc_drop,
        decisions=Decisions.parse(decisions),
        storage_options=storage_options,
    )
    with job, runtime_for(client or corpus.client) as runtime:
        outcome = job.run(runtime)
        result = detached_result(outcome.result, loadings)
    judgement = outcome.judgement
    if not judgement.passed:
        failures = judgement.unmet + ([] if accept else judgement.alarms)
        raise GateError("\n".join(first_few(failures)), failures, result, judgement.comparison)
    for notice in [*outcome.notices(), *unmatched(result)]:
        logging.getLogger("factorscore").warning(notice)
    return result
