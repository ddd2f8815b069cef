"""What a sweep gives back."""

from dataclasses import asdict, dataclass, field
from typing import Any

import pandas as pd

from factorscore.corpus.blocks import Counts
from factorscore.results.displayable import Displayable
from factorscore.results.result import FORMAT_VERSION
from factorscore.results.round import Round, rounds_frame


@dataclass(frozen=True)
class Recommendation:
    min_occurrences: int
    k: int | None
    why: str


@dataclass(frozen=True)
class Sweep(Displayable):
    """A first round for each threshold and k. `sweep` makes these.

    Parameters
    ----------
    corpus : Counts
        The numbers of programs, paragraphs, columns and entries.
    points : list of Round
        Their scores, without their tables.
    recommended : list of Recommendation
        For each threshold: `min_occurrences`, the `k` to use, and `why`.
    settings : dict
        How it was made, without credentials.
    fingerprint : str
        A hash of the matrix by name.

    Examples
    --------
    >>> import factorscore as fs
    >>> fs.generate("planted", "planted")
    >>> [point.k for point in fs.sweep("planted", [1, 2]).points]
    [1, 2]
    """

    corpus: Counts
    points: list[Round]
    recommended: list[Recommendation]
    settings: dict[str, Any] = field(default_factory=dict)
    fingerprint: str = ""

    def to_frame(self) -> pd.DataFrame:
        """The scores.

        Returns
        -------
        pandas.DataFrame
            A row for each threshold and k.

        Examples
        --------
        >>> import factorscore as fs
        >>> fs.generate("planted", "planted")
        >>> fs.sweep("planted", [1, 2]).to_frame()["k"].tolist()
        [1, 2]
        """
        return rounds_frame(self.points).reset_index(drop=True)

    def to_dict(self) -> dict[str, Any]:
        """The sweep, as `factorscore sweep --json` prints it.

        Returns
        -------
        dict

        Examples
        --------
        >>> import factorscore as fs
        >>> fs.generate("planted", "planted")
        >>> fs.sweep("planted", [1, 2]).to_dict()["recommended"][0]["k"]
        2
        """
        return {
            "format_version": FORMAT_VERSION,
            "corpus": asdict(self.corpus),
            "points": [point.to_dict() for point in self.points],
            "recommended": [asdict(recommendation) for recommendation in self.recommended],
            "settings": self.settings,
            "fingerprint": self.fingerprint,
        }
