"""Find the groups of fields that legacy code uses together, and score how far to trust them."""

from importlib import import_module
from typing import TYPE_CHECKING

from factorscore.results.displayable import Displayable, Form
from factorscore.version import VERSION

if TYPE_CHECKING:
    from factorscore.api.estimating import estimate
    from factorscore.api.exploring import export, show
    from factorscore.api.extracting import extract, read_corpus
    from factorscore.api.factors import score_factors
    from factorscore.api.scoring import score
    from factorscore.api.sweeping import sweep
    from factorscore.cobol.summary import Extraction
    from factorscore.corpus.corpus import Corpus
    from factorscore.datasets.writing import generate
    from factorscore.display.pictures import plot
    from factorscore.errors import GateError, InputError, RunError
    from factorscore.estimator.nmf import NMF
    from factorscore.insight.maps import Map, make_map
    from factorscore.insight.profiles.profile import Profile
    from factorscore.insight.related import related
    from factorscore.monitoring.comparison import Comparison, compare
    from factorscore.results.estimate import Estimate
    from factorscore.results.result import Result
    from factorscore.results.round import Round
    from factorscore.results.sweep import Sweep
    from factorscore.store.loading import load

__version__ = VERSION
__all__ = [
    "NMF",
    "Comparison",
    "Corpus",
    "Estimate",
    "Extraction",
    "GateError",
    "InputError",
    "Map",
    "Profile",
    "Result",
    "Round",
    "RunError",
    "Sweep",
    "compare",
    "estimate",
    "export",
    "extract",
    "generate",
    "load",
    "make_map",
    "plot",
    "read_corpus",
    "related",
    "score",
    "score_factors",
    "show",
    "sweep",
]

# Imported on first use, so that `factorscore --help` need not wait for Dask and numba.
_MODULES = {
    "Comparison": "monitoring.comparison",
    "Corpus": "corpus.corpus",
    "Estimate": "results.estimate",
    "Extraction": "cobol.summary",
    "GateError": "errors",
    "InputError": "errors",
    "Map": "insight.maps",
    "NMF": "estimator.nmf",
    "Profile": "insight.profiles.profile",
    "Result": "results.result",
    "Round": "results.round",
    "RunError": "errors",
    "Sweep": "results.sweep",
    "compare": "monitoring.comparison",
    "estimate": "api.estimating",
    "export": "api.exploring",
    "extract": "api.extracting",
    "generate": "datasets.writing",
    "load": "store.loading",
    "make_map": "insight.maps",
    "plot": "display.pictures",
    "read_corpus": "api.extracting",
    "related": "insight.related",
    "score": "api.scoring",
    "score_factors": "api.factors",
    "show": "api.exploring",
    "sweep": "api.sweeping",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'factorscore' has no attribute {name!r}")
    return getattr(import_module(f"factorscore.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


def _render(result: Displayable, form: Form) -> str:
    from factorscore.display.drawing import render

    return render(result, form)


Displayable.render = _render
