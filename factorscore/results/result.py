"""What a run gives back."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import pandas as pd
import pyarrow as pa

from factorscore.corpus.blocks import Counts
from factorscore.results.displayable import Displayable
from factorscore.results.round import Round, defined, rounds_frame
from factorscore.results.tables import TableParts, whole_table

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Result(Displayable):
    """A run's aggregates, domains, rounds and scores. `score` and `load` make these.

    Printing it shows what the command line shows.

    Parameters
    ----------
    corpus : Counts
        The numbers of programs, paragraphs, columns and entries.
    rounds : list of Round
    uses_admitted, uses_explained : float
        The shares of all uses that the rounds together admit, and explain.
    overall_auc : float
        The held-out AUC of the rounds together; nan unless `overall` was asked for.
    settings : mapping
        How it was made, without credentials.
    fingerprint : str
        A hash of the matrix and its names, whatever the order of the input.
    timings : mapping of str to float
        The seconds that each step took.
    insight : mapping
        `owners` is the access that makes an owner: "store", "write", or None if they are unknown.
        `aggregates_undefined` says why there can be no aggregates, or is None.
    monitoring : mapping
        What its gates found: `status`, `passed`, `gates`, `alarms` and `comparison`. One that is
        stored has `created` and its folder's `history` too.
    tables : mapping
        The tables of the run as a whole.

    Examples
    --------
    >>> import factorscore as fs
    >>> fs.generate("planted", "planted")
    >>> result = fs.score("planted", [(4, 2), (2, 1)])
    >>> result.corpus.entries, [round_.factors for round_ in result.rounds]
    (68, [2, 1])
    """

    corpus: Counts
    rounds: list[Round]
    uses_admitted: float = math.nan
    uses_explained: float = math.nan
    overall_auc: float = math.nan
    settings: Mapping[str, Any] = field(default_factory=dict)
    fingerprint: str = ""
    timings: Mapping[str, float] = field(default_factory=dict, compare=False)
    insight: Mapping[str, Any] = field(default_factory=dict)
    monitoring: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)
    tables: Mapping[str, TableParts] = field(default_factory=dict, repr=False, compare=False)

    @property
    def outliers(self) -> pd.DataFrame:
        """The paragraphs that the rounds explain worst, with the fields that are to blame."""
        return self.table("outliers").to_pandas()

    @property
    def aggregates(self) -> pd.DataFrame:
        """A row for each aggregate, with its `name`, `kind`, `trust` and `domain`."""
        return self.table("aggregates").to_pandas()

    @property
    def aggregate_fields(self) -> pd.DataFrame:
        """A row for each column of the matrix that is in an aggregate."""
        return self.table("aggregate_fields").to_pandas()

    @property
    def aggregate_uses(self) -> pd.DataFrame:
        """A row for each aggregate and paragraph that uses it, with its `access`."""
        return self.table("aggregate_uses").to_pandas()

    @property
    def aggregate_programs(self) -> pd.DataFrame:
        """A row for each aggregate and program that uses it, with `access` and `is_owner`."""
        return self.table("aggregate_programs").to_pandas()

    @property
    def aggregate_factors(self) -> pd.DataFrame:
        """A row for each aggregate and factor that makes it."""
        return self.table("aggregate_factors").to_pandas()

    @property
    def domains(self) -> pd.DataFrame:
        """A row for each domain: the candidate services, the utilities and the unconnected."""
        return self.table("domains").to_pandas()

    @property
    def domain_programs(self) -> pd.DataFrame:
        """A row for each program, with its `domain`."""
        return self.table("domain_programs").to_pandas()

    @property
    def domain_fields(self) -> pd.DataFrame:
        """A row for each column that joins programs, with its `domain`."""
        return self.table("domain_fields").to_pandas()

    @property
    def domain_flows(self) -> pd.DataFrame:
        """A row for each aggregate or program that one domain uses of another."""
        return self.table("domain_flows").to_pandas()

    @property
    def domain_conflicts(self) -> pd.DataFrame:
        """A row for each service that owns an aggregate which another owns too."""
        return self.table("domain_conflicts").to_pandas()

    @property
    def decisions(self) -> pd.DataFrame:
        """A row for each decision of the config file, with whether it `matched`."""
        return self.table("decisions").to_pandas()

    def table(self, name: str) -> pa.Table:
        """One of the tables of the run as a whole.

        Parameters
        ----------
        name : str
            A key of `tables`, such as "aggregates", "columns" or "uses".

        Returns
        -------
        pyarrow.Table

        Examples
        --------
        >>> import factorscore as fs
        >>> fs.generate("planted", "planted")
        >>> len(fs.score("planted", [(4, 2)]).table("uses"))
        68
        """
        return whole_table(self.tables, name, "result")

    def to_frame(self) -> pd.DataFrame:
        """The scorecard.

        Returns
        -------
        pandas.DataFrame
            A row for each round, from 1, and a column for each score.

        Examples
        --------
        >>> import factorscore as fs
        >>> fs.generate("planted", "planted")
        >>> fs.score("planted", [(4, 2), (2, 1)]).to_frame()["factors"].to_dict()
        {1: 2, 2: 1}
        """
        return rounds_frame(self.rounds)

    def to_dict(self) -> dict[str, Any]:
        """The scorecard, as `factorscore score --json` prints it.

        Returns
        -------
        dict
            Plain values, with None for an undefined score.

        Examples
        --------
        >>> import factorscore as fs
        >>> fs.generate("planted", "planted")
        >>> fs.score("planted", [(4, 2)]).to_dict()["corpus"]["paragraphs"]
        14
        """
        return {
            "format_version": FORMAT_VERSION,
            "corpus": asdict(self.corpus),
            "rounds": [round_.to_dict() for round_ in self.rounds],
            "uses_admitted": defined(self.uses_admitted),
            "uses_explained": defined(self.uses_explained),
            "overall_auc": defined(self.overall_auc),
            "insight": dict(self.insight),
            "settings": dict(self.settings),
            "fingerprint": self.fingerprint,
        }
