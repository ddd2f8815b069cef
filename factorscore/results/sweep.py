"""What a sweep gives back."""

from dataclasses import asdict, dataclass, field
from typing import Any

import pandas as pd

from factorscore.corpus.blocks import Counts
from factorscore.results.result import FORMAT_VERSION, displayed
from factorscore.results.round import Round, rounds_frame


@dataclass(frozen=True)
class Recommendation:
    min_occurrences: int
    k: int | None
    why: str


@dataclass(frozen=True)
class Sweep:
    """A first round for each threshold and k, and the k to use at each threshold."""

    corpus: Counts
    points: list[Round]
    recommended: list[Recommendation]
    settings: dict[str, Any] = field(default_factory=dict)
    fingerprint: str = ""

    def to_frame(self) -> pd.DataFrame:
        return rounds_frame(self.points).reset_index(drop=True)

    def to_dict(self) -> dict[str, Any]:
        points = [point.to_dict() for point in self.points]
        rest = {
            "recommended": list(map(asdict, self.recommended)),
            "settings": self.settings,
            "fingerprint": self.fingerprint,
        }
        return {
            "format_version": FORMAT_VERSION,
            "corpus": asdict(self.corpus),
            "points": points,
            **rest,
        }

    def __str__(self) -> str:
        return displayed(self, "text")

    def _repr_html_(self) -> str:
        return displayed(self, "html")
