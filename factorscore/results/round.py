"""One round's scorecard and factors."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import pyarrow as pa

from factorscore.models.base import Ability
from factorscore.models.registry import DEFAULT_MODEL, abilities_of
from factorscore.results.tables import TableParts, whole_table
from factorscore.scores.registry import SCORES

# What a round says of itself, beside its scores.
_PLAIN = (
    "min_occurrences",
    "k",
    "model",
    "factors",
    "columns",
    "entries",
    "iterations",
    "converged",
)


@dataclass(frozen=True, kw_only=True)
class Round:
    """One round's scorecard and factors. `score` and `load` make these.

    Each score is an attribute, such as `auc`. An undefined score is nan.

    Parameters
    ----------
    min_occurrences : int
        The round admits the columns that at least this many paragraphs use.
    k : int or str
        The number of factors asked for, or the rule by which the model chose it.
    model : str
        The model's name.
    factors, columns, entries : int
        The number of factors found, and the size of the round's matrix.
    iterations : int
        How many the fit took.
    converged : bool
        False if the fit was stopped by `max_iter`.
    scores : mapping of str to float
        The scores that are defined.
    undefined : mapping of str to str
        Why each of the others is not.
    facts : mapping
        What only some models, or ways to choose k, report.
    tables : mapping
        The tables that `table` gives.

    Examples
    --------
    >>> import factorscore as fs
    >>> fs.generate("planted", "planted")
    >>> first = fs.score("planted", [(4, 2)]).rounds[0]
    >>> first.factors, first.auc
    (2, 1.0)
    """

    min_occurrences: int
    k: int | str
    model: str = DEFAULT_MODEL
    factors: int
    columns: int
    entries: int
    iterations: int = 0
    converged: bool = True
    scores: Mapping[str, float] = field(default_factory=dict)
    undefined: Mapping[str, str] = field(default_factory=dict)
    facts: Mapping[str, Any] = field(default_factory=dict)
    tables: Mapping[str, TableParts] = field(default_factory=dict, repr=False, compare=False)

    def __getattr__(self, name: str) -> float:
        if name not in SCORES:
            raise AttributeError(f"A Round has no attribute or score {name!r}")
        return self.scores.get(name, math.nan)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *SCORES]

    def model_can(self, ability: Ability) -> bool:
        """Whether the round's model has an ability."""
        return ability in abilities_of(self.model)

    @property
    def has_factors(self) -> bool:
        """Whether it has any factors that read as groups of fields, which word2vec's do not."""
        return self.factors > 0 and self.model_can(Ability.FACTORS)

    def table(self, name: str) -> pa.Table:
        """One of the round's tables, whole.

        Parameters
        ----------
        name : str
            Such as "factors", "fields" or "programs". docs/results.md lists them.

        Returns
        -------
        pyarrow.Table

        Examples
        --------
        >>> import factorscore as fs
        >>> fs.generate("planted", "planted")
        >>> fs.score("planted", [(4, 2)]).rounds[0].table("factors").num_rows
        2
        """
        return whole_table(self.tables, name, "round")

    @property
    def W(self) -> pd.DataFrame:
        """`factor`, `program`, `paragraph` and `loading`, for every loading that is not zero."""
        return self.table("paragraphs").to_pandas()

    @property
    def H(self) -> pd.DataFrame:
        """`factor`, `field`, `is_class` and `loading`, for every loading that is not zero."""
        return self.table("fields").to_pandas()

    @property
    def factor_table(self) -> pd.DataFrame:
        """A row for each factor, strongest first."""
        return self.table("factors").to_pandas()

    @property
    def top_fields(self) -> pd.DataFrame:
        """The rows of `H` for each factor's twenty largest loadings, in order."""
        return self.table("top_fields").to_pandas()

    @property
    def top_paragraphs(self) -> pd.DataFrame:
        """The rows of `W` for each factor's twenty largest loadings, in order."""
        return self.table("top_paragraphs").to_pandas()

    def to_dict(self) -> dict[str, Any]:
        """The round as it stands in the scorecard's JSON.

        Returns
        -------
        dict
            An undefined score is None.

        Examples
        --------
        >>> import factorscore as fs
        >>> fs.generate("planted", "planted")
        >>> fs.score("planted", [(4, 2)]).rounds[0].to_dict()["factors"]
        2
        """
        plain = {name: getattr(self, name) for name in _PLAIN}
        scores = {key: self.scores.get(key) for key in SCORES}
        return plain | scores | {"facts": dict(self.facts), "undefined": dict(self.undefined)}

    @classmethod
    def from_dict(cls, values: Mapping[str, Any], tables: Mapping[str, TableParts]) -> "Round":
        """The inverse of `to_dict`, for the store."""
        absent = [key for key in SCORES if key not in values]
        why_absent = dict.fromkeys(absent, "the release that stored this result did not have it")
        return cls(
            **{name: values[name] for name in _PLAIN},
            scores={key: values[key] for key in SCORES if values.get(key) is not None},
            undefined=values["undefined"] | why_absent,
            facts=values["facts"],
            tables=tables,
        )


def rounds_frame(rounds: Sequence[Round]) -> pd.DataFrame:
    columns = [*_PLAIN, *SCORES]
    rows = [[getattr(round_, name) for name in columns] for round_ in rounds]
    return pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1, name="round"), columns)


def defined(value: Any) -> Any:
    """As in JSON, which has null for nan."""
    return None if isinstance(value, float) and math.isnan(value) else value
