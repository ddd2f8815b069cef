"""What a run gives back."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from importlib import import_module
from typing import Any

import pandas as pd

from factorscore.corpus.blocks import Counts
from factorscore.results.round import Round, defined, rounds_frame
from factorscore.results.tables import TableParts, whole_table

FORMAT_VERSION = 1
_NAN = math.nan


@dataclass(frozen=True)
class Result:
    corpus: Counts
    rounds: list[Round]
    uses_admitted: float = _NAN
    uses_explained: float = _NAN
    overall_auc: float = _NAN  # only on request
    settings: Mapping[str, Any] = field(default_factory=dict)
    fingerprint: str = ""
    timings: Mapping[str, float] = field(default_factory=dict, compare=False)
    tables: Mapping[str, TableParts] = field(default_factory=dict, repr=False, compare=False)

    @property
    def outliers(self) -> pd.DataFrame:
        """The paragraphs that all rounds together explain worst, with their unexpected and their missing fields."""
        return whole_table(self.tables, "outliers", "result").to_pandas()

    def to_frame(self) -> pd.DataFrame:
        """The scorecard, with a row for each round."""
        return rounds_frame(self.rounds)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "format_version": FORMAT_VERSION,
            "corpus": asdict(self.corpus),
            "rounds": [round_.to_dict() for round_ in self.rounds],
            **{
                name: defined(getattr(self, name))
                for name in ("uses_admitted", "uses_explained", "overall_auc")
            },
            "settings": dict(self.settings),
            "fingerprint": self.fingerprint,
        }

    def __str__(self) -> str:
        return displayed(self, "text")

    def _repr_html_(self) -> str:
        return displayed(self, "html")


def displayed(result: object, form: str) -> str:
    """The one call that goes up through the layers: a result that is displayed asks to be drawn."""
    return import_module("factorscore.display.terminal").export(result, form)
