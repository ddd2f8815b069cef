"""What a run gives back."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from importlib import import_module
from typing import Any

import pandas as pd
import pyarrow as pa

from factorscore.corpus.blocks import Counts
from factorscore.errors import InputError

FORMAT_VERSION = 1
LOADINGS = ("fields", "paragraphs")  # the tables of H and W, which may be large

TableParts = Callable[[], Iterable[pa.Table]]  # a table that may be large, a part at a time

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
    facts: Mapping[str, Any] = field(default_factory=dict)  # what only some models, or ways to choose k, report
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
        values = {item.name: getattr(self, item.name) for item in fields(self) if item.name != "tables"}
        return {name: defined(value) for name, value in values.items()}


SCORES = tuple(item.name for item in fields(Round) if item.default is _NAN)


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
            **{name: defined(getattr(self, name)) for name in ("uses_admitted", "uses_explained", "overall_auc")},
            "settings": dict(self.settings),
            "fingerprint": self.fingerprint,
        }

    def __str__(self) -> str:
        return displayed(self, "text")

    def _repr_html_(self) -> str:
        return displayed(self, "html")


def rounds_frame(rounds: Sequence[Round]) -> pd.DataFrame:
    plain = [item.name for item in fields(Round) if item.name not in ("facts", "undefined", "tables")]
    rows = [[getattr(round_, name) for name in plain] for round_ in rounds]
    return pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1, name="round"), plain)


def displayed(result: object, form: str) -> str:
    """The one call that goes up through the layers: a result that is displayed asks to be drawn."""
    return import_module("factorscore.display.terminal").export(result, form)


def whole_table(tables: Mapping[str, TableParts], name: str, owner: str) -> pa.Table:
    if name not in tables:
        raise InputError(
            f"This {owner} has no table {name!r}. It has: {', '.join(tables) or 'none, for lack of factors'}."
        )
    return pa.concat_tables(tables[name]())


def defined(value: Any) -> Any:
    return None if isinstance(value, float) and math.isnan(value) else value


def in_memory(table: pa.Table) -> TableParts:
    return [table].copy  # a callable that can be pickled
