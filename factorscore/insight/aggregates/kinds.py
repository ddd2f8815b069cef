"""Telling the business's data from plumbing, by what programs do with it."""

from typing import NamedTuple

import pandas as pd

from factorscore.corpus.blocks import Counts

DATA, PLUMBING, DISMISSED = "data", "plumbing", "dismissed"
KEPT = 1 / 3  # of its fields lie in a file or table
READ_BACK = 0.5  # of its fields are ever read
LEAST_CROWD = 8  # programs: in a tiny estate, most programs touch any record


class _Facts(NamedTuple):
    programs: int
    stored_share: float
    kept_share: float
    is_output: bool


def crowd_of(counts: Counts) -> int:
    """The least number of programs that counts as most of them."""
    return max(counts.programs // 2 + 1, LEAST_CROWD)


def shares_of(data: pd.DataFrame) -> pd.DataFrame:
    """The shares of each aggregate's data that are stored, and that lie in any file."""
    named = data[~data["is_filler"]]
    stored = named["stores"] > 0
    flags = {
        "stored_share": stored,
        "kept_share": stored | (named["on_file"] > 0),
    }
    return pd.DataFrame(flags).groupby(named["aggregate"]).mean()


def only_written(data: pd.DataFrame, places: pd.DataFrame, sources: set[str] | None) -> pd.Series:
    """Whether nothing reads each aggregate back: by its files if known, else by its fields."""
    named = data[~data["is_filler"]]
    read_share = (named["reads"] > 0).groupby(named["aggregate"]).mean()
    if sources is None:
        return read_share < READ_BACK
    read = places[places["dataset"].isin(sources)]["aggregate"]
    return pd.Series(~read_share.index.isin(read), read_share.index)


def kinds_of(table: pd.DataFrame, counts: Counts) -> pd.DataFrame:
    """Each aggregate's `kind`, and the `evidence` for it in a sentence."""
    rows = table[list(_Facts._fields)].itertuples(index=False)
    verdicts = [_judge(_Facts(*row), counts) for row in rows]
    return pd.DataFrame(verdicts, table.index, ["kind", "evidence"])


def _judge(facts: _Facts, counts: Counts) -> tuple[str, str]:
    users = f"{facts.programs:,} of the {counts.programs:,} programs use it"
    if counts.has_store:
        return _judge_by_storage(facts, users)
    if facts.programs >= crowd_of(counts):
        return PLUMBING, f"Most programs touch it: {users}."
    return DATA, f"{users}, and the usage table does not say what is stored."


def _judge_by_storage(facts: _Facts, users: str) -> tuple[str, str]:
    if facts.kept_share < KEPT:
        how = "Little of it is" if facts.kept_share else "It is never"
        return PLUMBING, f"{how} stored in a file or table, and {users}."
    if facts.is_output:
        return PLUMBING, "It is written out and not read back, as a print line or a log is."
    if not facts.stored_share:
        return DATA, "It is read from a file or table that no program here stores."
    return DATA, f"Programs store {facts.stored_share:.0%} of its fields, and read it back."
