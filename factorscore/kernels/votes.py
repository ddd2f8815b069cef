"""Neighbour voting: paragraphs like this one say which columns it should use."""

import numpy as np

from factorscore.kernels.jit import loop
from factorscore.kernels.rows import Rows


def neighbour_votes(
    asking: Rows, own_row: np.ndarray, asked: Rows, voters: Rows, height: int
) -> tuple[np.ndarray, np.ndarray]:
    """The votes for each cell of `asked`, and all the votes that each of its rows could get.

    `asking` has unit rows, and `voters` unit columns, `height` of them. A vote is a cosine, cubed.
    Row r does not vote for itself, which is voter `own_row[r]`, or -1.
    """
    votes, totals = np.zeros(len(asked.indices)), np.zeros(len(own_row))
    cosine = np.zeros(height, np.float32)
    _vote(asking, own_row, asked, voters, cosine=cosine, votes=votes, totals=totals)
    return votes, totals


@loop
def _vote(
    asking: Rows,
    own_row: np.ndarray,
    asked: Rows,
    voters: Rows,
    cosine: np.ndarray,
    votes: np.ndarray,
    totals: np.ndarray,
) -> None:
    starts, voter, weight = voters
    for r in range(len(own_row)):
        visits = 0
        for e in range(asking.indptr[r], asking.indptr[r + 1]):
            c, x = asking.indices[e], asking.data[e]
            visits += starts[c + 1] - starts[c]
            for p in range(starts[c], starts[c + 1]):
                cosine[voter[p]] += x * weight[p]
        if own_row[r] >= 0:
            cosine[own_row[r]] = 0
        for e in range(asked.indptr[r], asked.indptr[r + 1]):
            c, total = asked.indices[e], 0.0
            for p in range(starts[c], starts[c + 1]):
                near = np.float64(cosine[voter[p]])
                total += near * near * near
            votes[e] = total
        # Add up the cosines and clear them: all of them, unless retracing the visits is quicker.
        total = 0.0
        if 8 * visits > len(cosine):
            for v in range(len(cosine)):
                near, cosine[v] = np.float64(cosine[v]), 0
                total += near * near * near
        else:
            for e in range(asking.indptr[r], asking.indptr[r + 1]):
                c = asking.indices[e]
                for p in range(starts[c], starts[c + 1]):
                    near, cosine[voter[p]] = np.float64(cosine[voter[p]]), 0
                    total += near * near * near
        totals[r] = total
