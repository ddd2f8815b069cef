"""Find the groups of fields that legacy code uses together, and score how far to trust them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from factorscore.version import VERSION

__version__ = VERSION

# Imported on first use, so that `factorscore --help` need not wait for Dask and numba.
_HOMES = {
    "Comparison": "analysis.comparison",
    "Corpus": "corpus.corpus",
    "InputError": "errors",
    "Map": "analysis.maps",
    "NMF": "estimator",
    "Result": "analysis.results",
    "Round": "analysis.results",
    "RunError": "errors",
    "Sweep": "analysis.sweep",
    "compare": "analysis.comparison",
    "generate": "corpus.made.writing",
    "load": "store.loading",
    "make_map": "analysis.maps",
    "plot": "display.pictures",
    "read_corpus": "corpus.corpus",
    "related": "analysis.related",
    "score": "api",
    "score_factors": "api",
    "sweep": "api",
}

if TYPE_CHECKING:
    from factorscore.analysis.comparison import Comparison as Comparison
    from factorscore.analysis.comparison import compare as compare
    from factorscore.analysis.maps import Map as Map
    from factorscore.analysis.maps import make_map as make_map
    from factorscore.analysis.related import related as related
    from factorscore.analysis.results import Result as Result
    from factorscore.analysis.results import Round as Round
    from factorscore.analysis.sweep import Sweep as Sweep
    from factorscore.api import score as score
    from factorscore.api import score_factors as score_factors
    from factorscore.api import sweep as sweep
    from factorscore.corpus.corpus import Corpus as Corpus
    from factorscore.corpus.corpus import read_corpus as read_corpus
    from factorscore.corpus.made.writing import generate as generate
    from factorscore.display.pictures import plot as plot
    from factorscore.errors import InputError as InputError
    from factorscore.errors import RunError as RunError
    from factorscore.estimator import NMF as NMF
    from factorscore.store.loading import load as load


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'factorscore' has no attribute {name!r}")
    return getattr(import_module(f"factorscore.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(_HOMES)
