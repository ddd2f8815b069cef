"""Which factors make each aggregate, and how far they can be trusted."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.sparse as sp

from factorscore.corpus.blocks import Layout
from factorscore.insight.aggregates.groups import heaviest
from factorscore.kernels.rows import row_of_each
from factorscore.models.fits import Factors
from factorscore.pipeline.held import held_parts, send_table
from factorscore.pipeline.run import Scored
from factorscore.runtime.graph import Node, PerBlock, by_block, call, each

TRUSTED = 0.5
EXPLAINED = 0.25  # of a column's uses, for a factor to stand for it
# A factor makes an aggregate if so much of it lies there, or it does so much of the explaining.
INSIDE, MAKES = 0.25, 0.1
CAUTION = 1.28  # standard errors: nine times in ten, the true AUC is above the bound


class Loadings(NamedTuple):
    """A block's H, for all rounds at once. Factors are numbered from 0 throughout."""

    column: np.ndarray
    factor: np.ndarray
    square: np.ndarray  # of the loading: each factor's add up to 1
    explained: np.ndarray  # about how many of the column's uses
    counted: np.ndarray


def factor_list(scored: Scored) -> Node[pd.DataFrame]:
    """A row for each factor of each round, with its own evidence and its leading program."""
    parts: list[Node[pd.DataFrame]] = []
    for number in scored.fits:
        round_ = scored.result.rounds[number - 1]
        numbers, users = (held_parts(round_.tables[name]) for name in ("factors", "programs"))
        parts += each(_list_factors, number, numbers, users)
    return call(stacked, parts)


def _list_factors(round_: int, numbers: pa.Table, programs: pa.Table) -> pd.DataFrame:
    table = numbers.to_pandas().assign(round=round_)
    if "auc" not in table:  # signed factors have no hidden entries of their own
        table = table.assign(auc=np.nan, hidden=0)
    if "stability" not in table:  # factors that the user gave were never refitted
        table = table.assign(stability=np.nan)
    users = programs.select(["factor", "program", "share"]).to_pandas()
    leads = users.sort_values("share", kind="stable").drop_duplicates("factor", keep="last")
    table = table[["round", "factor", "strength", "stability", "auc", "hidden"]]
    return table.merge(leads[["factor", "program"]].astype({"program": "str"}), "left")


def stacked(parts: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(parts, ignore_index=True)


def block_loadings(scored: Scored) -> PerBlock[Loadings]:
    fits, blocks = list(scored.fits.values()), range(len(scored.corpus.layouts))
    factors = pa.table({"strength": np.concatenate([one.fit.summary.strength for one in fits])})
    (strength,) = scored.runtime.keep([call(_strength_of, send_table(scored.runtime, factors))])
    return each(
        _block_loadings,
        by_block([round_.fit.factors[block] for round_ in fits] for block in blocks),
        by_block([round_.columns[block] for round_ in fits] for block in blocks),
        strength,
    ).inline()


def _strength_of(factors: pa.Table) -> np.ndarray:
    return factors["strength"].to_numpy()


def _block_loadings(
    rounds: list[Factors], columns: list[np.ndarray], strength: np.ndarray
) -> Loadings:
    firsts = np.cumsum([0, *(part.H.shape[1] for part in rounds)])
    factor = np.concatenate([part.H.indices + at for part, at in zip(rounds, firsts, strict=False)])
    square = np.concatenate([part.H.data for part in rounds]).astype(float) ** 2
    column = [at[row_of_each(part.H)] for part, at in zip(rounds, columns, strict=True)]
    return Loadings(
        column=np.concatenate(column),
        factor=factor,
        square=square,
        explained=square * strength[factor] ** 2,
        counted=np.concatenate([part.counted for part in rounds]),
    )


def factor_of_columns(loadings: Loadings, layout: Layout) -> np.ndarray:
    """The factor that explains most of each column, or -1 if none explains much."""
    much = loadings.explained >= EXPLAINED * layout.occurrences[loadings.column]
    column, factor = loadings.column[much], loadings.factor[much]
    best = heaviest(column, loadings.explained[much], factor)
    chosen = np.full(len(layout.occurrences), -1, np.int64)
    chosen[column[best]] = factor[best]
    return chosen


def count_shares(
    loadings: Loadings, layout: Layout, aggregate_of_column: np.ndarray, shape: tuple[int, int]
) -> sp.csr_array:
    """Aggregates × factors: the share of the factor that lies in the aggregate's columns.

    Those that join no programs go to the second half of the columns.
    """
    aggregate = aggregate_of_column[loadings.column]
    inside = loadings.counted & (aggregate > 0)
    place = loadings.factor + shape[1] * ~layout.joins[loadings.column]
    cells = (aggregate[inside], place[inside])
    return sp.csr_array((loadings.square[inside], cells), shape=(shape[0], 2 * shape[1]))


def makers(shares: sp.csr_array, factors: pd.DataFrame) -> pd.DataFrame:
    """A row for each aggregate and factor that makes it, with the factor's evidence."""
    cells = shares.tocoo()
    is_copy, place = np.divmod(cells.col, len(factors))
    rows = pd.DataFrame(
        {
            "aggregate": cells.row,
            "place": place,
            "share": cells.data,
            "copied": cells.data * is_copy,
        }
    )
    table = rows.groupby(["aggregate", "place"]).sum().reset_index().join(factors, on="place")
    table["explained"] = table["share"] * table["strength"] ** 2
    in_all = table.groupby("aggregate")["explained"].transform("sum")
    matters = (table["share"] >= INSIDE) | (table["explained"] >= MAKES * in_all)
    # A faint loading explains less than one use.
    return table[matters & (table["explained"] >= 1)]


def clone_groups(made_by: pd.DataFrame) -> pd.DataFrame:
    """The `round`, `factor` and `group` of each clone, with groups from 1 by first member.

    Clones have one leading aggregate, but lie in different copies of it that no class joins.
    """
    ranked = made_by.sort_values(["place", "share"], ascending=[True, False], kind="stable")
    members = ranked[ranked["share"] >= INSIDE].drop_duplicates("place")
    copy = members["program"].where(2 * members["copied"] > members["share"], "")
    members = members[copy.groupby(members["aggregate"]).transform("nunique") > 1]
    return members[["round", "factor"]].assign(group=pd.factorize(members["aggregate"])[0] + 1)


def trust_of(made_by: pd.DataFrame) -> pd.DataFrame:
    """Each aggregate's `trust`, and the `stability`, `auc` and `hidden` entries behind it."""
    aggregate = made_by["aggregate"]
    hidden = (made_by["hidden"] * made_by["share"]).where(made_by["auc"].notna(), 0)

    def mean(values: pd.Series, weight: pd.Series) -> pd.Series:
        return (values * weight).groupby(aggregate).sum() / weight.groupby(aggregate).sum()

    table = pd.DataFrame(
        {
            "stability": mean(made_by["stability"], made_by["explained"]),
            "auc": mean(made_by["auc"], hidden),
            "hidden": hidden.groupby(aggregate).sum(),
        }
    )
    better_than_chance = 2 * _lower_bound(table["auc"].clip(0, 1), table["hidden"]) - 1
    trust = (table["stability"] * better_than_chance).clip(0, 1).fillna(0)
    return table.assign(trust=trust, hidden=table["hidden"].round().astype(int))


def _lower_bound(share: pd.Series, trials: pd.Series) -> pd.Series:
    """Wilson's bound, so that a few lucky entries prove little."""
    doubt = CAUTION**2 / trials
    spread = np.sqrt(doubt * share * (1 - share) + doubt**2 / 4)
    return (share + doubt / 2 - spread) / (1 + doubt)
