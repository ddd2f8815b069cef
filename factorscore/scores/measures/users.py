"""Which programs use each factor, and how strongly."""

import numpy as np
import pyarrow as pa

from factorscore.corpus.blocks import Block, Labels
from factorscore.io import names
from factorscore.kernels.rows import keep_cells, row_of_each
from factorscore.models.fits import Factors
from factorscore.runtime.graph import each, tree
from factorscore.scores.fitted import FittedRound, once

# A paragraph's loading, as a share of the factor's largest.
STRONG_USER = 0.5
USER = 0.1


@once
def find_users(fitted: FittedRound) -> pa.Table:
    """A row for each factor and program: its `users`, `strong_users`, and largest `share`."""
    runtime, blocks, labels = fitted.runtime, fitted.matrix.blocks, fitted.corpus.labels
    parts = each(_list_users, blocks, labels, fitted.fit.factors, fitted.peaks.W)
    users = runtime.fetch(tree(_merge_users, parts, "list-users-merge"))
    return users.sort_by(
        [("factor", "ascending"), ("share", "descending"), ("program", "ascending")]
    )


def _list_users(block: Block, labels: Labels, factors: Factors, peaks: np.ndarray) -> pa.Table:
    # Rounded like the top loadings, so that the last bit cannot decide a share of just a half.
    share = np.round(np.abs(factors.W.data) / peaks[factors.W.indices], 5)
    W, share = keep_cells(factors.W, share >= USER), share[share >= USER]
    table = {
        "factor": W.indices + 1,
        "program": labels.programs.take(block.layout.program_of_row[row_of_each(W)]),
        "users": np.ones(W.nnz, np.int64),
        "strong_users": (share >= STRONG_USER).astype(np.int64),
        "share": share,
    }
    return _merge_users([pa.table(table)])


def _merge_users(parts: list[pa.Table]) -> pa.Table:
    table = pa.concat_tables(parts)
    pair = table["factor"].to_numpy().astype(np.int64) << 32 | names.distinct(table["program"])
    return names.totals_by(
        table, pair, {"users": np.add, "strong_users": np.add, "share": np.maximum}
    )
