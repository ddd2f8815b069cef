"""A result's domains and aggregates, in the order in which the page lists them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from factorscore.display.report.data.columns import NONE, Column
from factorscore.insight.aggregates.factors import TRUSTED
from factorscore.insight.aggregates.kinds import DATA
from factorscore.insight.domains.tables import SERVICE
from factorscore.results.result import Result
from factorscore.results.tables import whole_table


@dataclass(frozen=True)
class Findings:
    domains: pd.DataFrame  # the services in the order of migration, then those set apart
    aggregates: pd.DataFrame
    users: pd.DataFrame  # a row for each aggregate and program
    flows: pd.DataFrame
    conflicts: pd.DataFrame

    @classmethod
    def of(cls, result: Result) -> "Findings | None":
        """None for a result of format version 1."""
        if "aggregates" not in result.tables:
            return None

        def frame(name: str) -> pd.DataFrame:
            return whole_table(result.tables, name, "result").to_pandas()

        return cls(
            domains=frame("domains").sort_values("order", kind="stable", ignore_index=True),
            aggregates=frame("aggregates"),
            users=frame("aggregate_programs"),
            flows=frame("domain_flows"),
            conflicts=frame("domain_conflicts"),
        )

    @property
    def services(self) -> pd.DataFrame:
        return self.domains[self.domains["kind"] == SERVICE]

    @property
    def data(self) -> pd.DataFrame:
        """The aggregates that are not plumbing, and not dismissed."""
        return self.aggregates[self.aggregates["kind"] == DATA]

    @property
    def trusted(self) -> pd.DataFrame:
        return self.data[self.data["trust"] >= TRUSTED]

    @property
    def contested(self) -> pd.DataFrame:
        return self.aggregates[self.aggregates["aggregate"].isin(self.conflicts["aggregate"])]

    def domain_column(self, numbers: ArrayLike) -> Column:
        return Column(_rows(self.domains["domain"], numbers), table="domains")

    def aggregate_column(self, numbers: ArrayLike) -> Column:
        return Column(_rows(self.aggregates["aggregate"], numbers), table="aggregates")


def _rows(numbers: pd.Series, wanted: ArrayLike) -> np.ndarray:
    return pd.Index(numbers).get_indexer(pd.Series(wanted).fillna(NONE).to_numpy(int))
