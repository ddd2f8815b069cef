"""One round's scorecard and factors."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import pandas as pd
import pyarrow as pa

from factorscore.results.tables import TableParts, whole_table
from factorscore.scores.registry import SCORES

_NAN = math.nan


@dataclass(frozen=True)
class Round:
    """One round's scorecard and factors. An undefined score is nan, and `undefined` says why."""

    min_occurrences: int
    k: int | str
    factors: int
    columns: int
    entries: int
    explained_by_earlier: float = _NAN
    iterations: int = 0
    converged: bool = True
    auc: float = _NAN
    auc_anywhere: float = _NAN
    fidelity: float = _NAN
    coverage: float = _NAN
    stability: float = _NAN
    distinctness: float = _NAN
    focus: float = _NAN
    reach: float = _NAN
    median_programs: float = _NAN
    class_share: float = _NAN
    auc_error: float = _NAN
    auc_no_factors: float = _NAN
    usage_reach: float = _NAN
    programs_reached: float = _NAN
    uses_admitted: float = _NAN
    uses_explained: float = _NAN
    variance_explained: float = _NAN
    model: str = "nmf"
    facts: Mapping[str, Any] = field(
        default_factory=dict
    )  # what only some models, or ways to choose k, report
    undefined: Mapping[str, str] = field(default_factory=dict)
    tables: Mapping[str, TableParts] = field(default_factory=dict, repr=False, compare=False)

    def table(self, name: str) -> pa.Table:
        """One of `tables`, whole."""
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
        return self.table("top_fields").to_pandas()

    @property
    def top_paragraphs(self) -> pd.DataFrame:
        return self.table("top_paragraphs").to_pandas()

    def to_dict(self) -> dict[str, Any]:
        """As in JSON: an undefined score is None."""
        values = {
            item.name: getattr(self, item.name) for item in fields(self) if item.name != "tables"
        }
        return {name: defined(value) for name, value in values.items()}

    @classmethod
    def from_dict(cls, values: Mapping[str, Any], tables: Mapping[str, TableParts]) -> "Round":
        known = {item.name: values[item.name] for item in fields(cls) if item.name in values}
        known |= {key: math.nan for key in SCORES if known.get(key) is None}
        return cls(**known, tables=tables)


def rounds_frame(rounds: Sequence[Round]) -> pd.DataFrame:
    plain = [
        item.name for item in fields(Round) if item.name not in ("facts", "undefined", "tables")
    ]
    rows = [[getattr(round_, name) for name in plain] for round_ in rounds]
    return pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1, name="round"), plain)


def defined(value: Any) -> Any:
    return None if isinstance(value, float) and math.isnan(value) else value
