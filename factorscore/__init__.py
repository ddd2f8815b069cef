"""Find the groups of fields that legacy code uses together, and score how far to trust them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from factorscore.version import VERSION

__version__ = VERSION

# Imported on first use, so that `factorscore --help` need not wait for Dask and numba.
_HOMES = {
    "Comparison": "monitoring.comparison",
    "Corpus": "corpus.corpus",
    "GateError": "errors",
    "InputError": "errors",
    "Map": "insight.maps",
    "NMF": "estimator",
    "Result": "results.result",
    "Round": "results.round",
    "RunError": "errors",
    "Sweep": "results.sweep",
    "compare": "monitoring.comparison",
    "generate": "datasets.writing",
    "load": "store.loading",
    "make_map": "insight.maps",
    "plot": "display.pictures",
    "read_corpus": "corpus.corpus",
    "related": "insight.related",
    "score": "api.scoring",
    "score_factors": "api.factors",
    "sweep": "api.sweeping",
}

if TYPE_CHECKING:
    from factorscore.api.factors import score_factors as score_factors
    from factorscore.api.scoring import score as score
    from factorscore.api.sweeping import sweep as sweep
    from factorscore.corpus.corpus import Corpus as Corpus
    from factorscore.corpus.corpus import read_corpus as read_corpus
    from factorscore.datasets.writing import generate as generate
    from factorscore.display.pictures import plot as plot
    from factorscore.errors import GateError as GateError
    from factorscore.errors import InputError as InputError
    from factorscore.errors import RunError as RunError
    from factorscore.estimator import NMF as NMF
    from factorscore.insight.maps import Map as Map
    from factorscore.insight.maps import make_map as make_map
    from factorscore.insight.related import related as related
    from factorscore.monitoring.comparison import Comparison as Comparison
    from factorscore.monitoring.comparison import compare as compare
    from factorscore.results.result import Result as Result
    from factorscore.results.round import Round as Round
    from factorscore.results.sweep import Sweep as Sweep
    from factorscore.store.loading import load as load


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'factorscore' has no attribute {name!r}")
    return getattr(import_module(f"factorscore.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(_HOMES)
