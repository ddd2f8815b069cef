"""Find the groups of fields that legacy code uses together, and score how far to trust them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Imported on first use, so that `factorscore --help` need not wait for Dask and numba.
_HOMES = {
    "Corpus": "corpus.corpus",
    "InputError": "errors",
    "Result": "analysis.results",
    "Round": "analysis.results",
    "RunError": "errors",
    "generate": "corpus.made.writing",
    "read_corpus": "corpus.corpus",
    "score": "api",
}
__all__ = ["Corpus", "InputError", "Result", "Round", "RunError", "generate", "read_corpus", "score"]

if TYPE_CHECKING:
    from factorscore.analysis.results import Result, Round
    from factorscore.api import score
    from factorscore.corpus.corpus import Corpus, read_corpus
    from factorscore.corpus.made.writing import generate
    from factorscore.errors import InputError, RunError


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'factorscore' has no attribute {name!r}")
    return getattr(import_module(f"factorscore.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
