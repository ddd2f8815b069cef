"""Telling the business's data from plumbing, by what programs do with it."""

import math
from typing import NamedTuple

import pandas as pd

from factorscore.corpus.blocks import Counts

DATA, PLUMBING, DISMISSED = "data", "plumbing", "dismissed"
KEPT = 1 / 3  # of its fields lie in a file or table
READ_BACK = 0.25  # of its fields are ever read
SIGHTED = 0.4  # of the programs use stored data, if the corpus shows how data is stored
LEAST_CROWD = 8  # programs: in a tiny estate, most programs touch any record


class _Facts(NamedTuple):
    programs: int
    owners: int
    stored_share: float
    kept_share: float
    is_unread: bool
    is_crowded: bool  # most programs use one of its concepts; merging does not make it so


def crowd_of(counts: Counts) -> int:
    """The least number of programs that counts as most of them."""
    return max(counts.programs // 2 + 1, LEAST_CROWD)


def shares_of(data: pd.DataFrame, counts: Counts) -> pd.DataFrame:
    """The shares of each aggregate's data that are stored, and that lie in any file."""
    named = data[~data["is_filler"]]
    stored = named["stores"] > 0
    flags = {
        "stored_share": stored,
        "kept_share": stored | (named["on_file"] > 0),
    }
    shares = pd.DataFrame(flags).groupby(named["aggregate"]).mean()
    return shares if counts.has_store else shares.assign(stored_share=math.nan)


def only_written(data: pd.DataFrame, places: pd.DataFrame, sources: set[str] | None) -> pd.Series:
    """Whether nothing reads each aggregate back: by its files if known, else by its fields."""
    named = data[~data["is_filler"]]
    is_unread = (named["reads"] > 0).groupby(named["aggregate"]).mean() < READ_BACK
    if sources is not None:
        filed = places[places["dataset"] != ""]
        is_unread.update(~filed["dataset"].isin(sources).groupby(filed["aggregate"]).any())
    return is_unread


def kinds_of(table: pd.DataFrame, programs: pd.DataFrame, counts: Counts) -> pd.DataFrame:
    """Each aggregate's `kind`, and the `evidence` for it in a sentence."""
    blind = _why_blind(table, programs, counts)
    rows = table[list(_Facts._fields)].itertuples(index=False)
    verdicts = [_judge(_Facts(*row), counts, blind) for row in rows]
    return pd.DataFrame(verdicts, table.index, ["kind", "evidence"])


def _why_blind(table: pd.DataFrame, programs: pd.DataFrame, counts: Counts) -> str:
    """Why it says nothing of a record that no program stores it. Blank if it does say something.

    Some estates reach their database through a routine whose source is not in the corpus.
    """
    if not counts.has_store:
        return "the usage table does not say what is stored"
    is_kept = (table["kept_share"] >= KEPT) & ~table["is_unread"]
    users = programs["program"][programs["aggregate"].isin(table.index[is_kept])]
    if users.nunique() < SIGHTED * programs["program"].nunique():
        return "the corpus shows too little of what is stored to say whether it is"
    return ""


def _judge(facts: _Facts, counts: Counts, blind: str) -> tuple[str, str]:
    users = f"{facts.programs:,} of the {counts.programs:,} programs use it"
    if counts.has_store and facts.kept_share >= KEPT:
        return _judge_stored(facts)
    if not blind:
        how = "Little of it is" if facts.kept_share else "It is never"
        return PLUMBING, f"{how} stored in a file or table, and {users}."
    if facts.is_crowded:
        return PLUMBING, f"Most programs touch it: {users}."
    return DATA, f"{users}, and {blind}."


def _judge_stored(facts: _Facts) -> tuple[str, str]:
    # A record that few of its programs store is more than output, even if one exports it.
    if facts.is_unread and (not facts.owners or 4 * facts.owners >= facts.programs):
        return PLUMBING, "It is written out and not read back, as a print line or a log is."
    if not facts.stored_share:
        return DATA, "It is read from a file or table that no program here stores."
    return DATA, f"Programs store {facts.stored_share:.0%} of its fields in a file or table."
