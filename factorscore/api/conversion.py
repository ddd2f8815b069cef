"""From what callers pass to what the pipeline takes, and back."""

from dataclasses import replace
from typing import Any

from factorscore.api.extracting import read_corpus
from factorscore.corpus.corpus import Corpus
from factorscore.results.round import Round
from factorscore.results.tables import LOADINGS, in_memory


def as_corpus(corpus: object, storage_options: dict[str, Any] | None = None) -> Corpus:
    if isinstance(corpus, Corpus):
        return corpus
    return read_corpus(corpus, storage_options=storage_options)


def detached(round_: Round, loadings: bool) -> Round:
    """The round with its tables in this machine's memory, so that it holds nothing on a cluster."""
    wanted = [name for name in round_.tables if loadings or name not in LOADINGS]
    return replace(round_, tables={name: in_memory(round_.table(name)) for name in wanted})
