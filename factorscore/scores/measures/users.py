"""Which programs use each factor, and how strongly."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from factorscore.corpus.blocks import Block, Labels
from factorscore.io import names
from factorscore.kernels.rows import keep_cells, row_of_each
from factorscore.models.fits import Factors, Peaks
from factorscore.models.ranges import by_range, factor_ranges, place_in
from factorscore.runtime.graph import PerBlock, by_block, call, each
from factorscore.scores.fitted import FittedRound, once

# A paragraph's loading, as a share of the factor's largest.
STRONG_USER = 0.5
USER = 0.1


class Users(NamedTuple):
    # By range, a row for each factor and program: its `users`, `strong_users` and largest `share`.
    table: PerBlock[pa.Table]
    programs: np.ndarray  # how many use each factor
    strong_programs: np.ndarray
    reached: int  # programs that use any factor


@once
def find_users(fitted: FittedRound) -> Users:
    runtime, blocks, labels = fitted.runtime, fitted.matrix.blocks, fitted.corpus.labels
    k = fitted.fit.summary.factors
    listed = each(_list_users, blocks, labels, fitted.fit.factors, fitted.peaks)
    table = each(_ranked_users, by_range(listed, k))
    counts = each(_count_programs, table, by_block(factor_ranges(k)))
    reached = call(_count_reached, list(each(_programs_in, listed)))
    table, counts, (reached,) = runtime.keep_all(table, counts, [reached])
    programs, strong_programs = np.hstack(runtime.fetch_all(counts))
    return Users(table, programs, strong_programs, runtime.fetch(reached))


def _list_users(block: Block, labels: Labels, factors: Factors, peaks: Peaks) -> pa.Table:
    # Rounded like the top loadings, so that the last bit cannot decide a share of just a half.
    share = np.round(np.abs(factors.W.data) / peaks.W[factors.W.indices], 5)
    W, share = keep_cells(factors.W, share >= USER), share[share >= USER]
    table = {
        "factor": W.indices + 1,
        "program": labels.programs.take(block.layout.program_of_row[row_of_each(W)]),
        "users": np.ones(W.nnz, np.int64),
        "strong_users": (share >= STRONG_USER).astype(np.int64),
        "share": share,
    }
    return _merge_users([pa.table(table)])


def _ranked_users(parts: list[pa.Table]) -> pa.Table:
    order = [("factor", "ascending"), ("share", "descending"), ("program", "ascending")]
    return _merge_users(parts).sort_by(order)


def _count_programs(users: pa.Table, factors: range) -> np.ndarray:
    place, is_strong = place_in(factors, users), users["strong_users"].to_numpy() > 0
    return np.array([np.bincount(at, minlength=len(factors)) for at in (place, place[is_strong])])


def _programs_in(users: pa.Table) -> pa.Array:
    return users["program"].unique()


def _count_reached(programs: list[pa.Array]) -> int:
    """A program that is cut is in several blocks."""
    return len(pa.chunked_array(programs).unique())


def _merge_users(parts: list[pa.Table]) -> pa.Table:
    table = pa.concat_tables(parts)
    pair = table["factor"].to_numpy().astype(np.int64) << 32 | names.distinct(table["program"])
    return names.totals_by(
        table, pair, {"users": np.add, "strong_users": np.add, "share": np.maximum}
    )
