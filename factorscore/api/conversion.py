"""From what callers pass to what the pipeline takes, and back."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from factorscore.api.extracting import read_corpus
from factorscore.corpus.corpus import Corpus
from factorscore.results.result import Result
from factorscore.results.round import Round
from factorscore.results.tables import INVENTORY, LOADINGS, TableParts, in_memory


def as_corpus(corpus: object, storage_options: dict[str, Any] | None = None) -> Corpus:
    if isinstance(corpus, Corpus):
        return corpus
    return read_corpus(corpus, storage_options=storage_options)


def detached(round_: Round, loadings: bool) -> Round:
    """The round with its tables in this machine's memory, so that it holds nothing on a cluster."""
    return replace(round_, tables=_fetched(round_, () if loadings else LOADINGS))


def detached_result(result: Result, loadings: bool) -> Result:
    """The same for a whole result. Without `loadings`, its longest lists are left behind too."""
    rounds = [detached(round_, loadings) for round_ in result.rounds]
    return replace(result, rounds=rounds, tables=_fetched(result, () if loadings else INVENTORY))


def _fetched(owner: Result | Round, unwanted: Collection[str]) -> dict[str, TableParts]:
    return {name: in_memory(owner.table(name)) for name in owner.tables if name not in unwanted}
