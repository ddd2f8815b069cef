"""Neighbour voting: paragraphs like this one say which columns it should use."""

import numpy as np

from factorscore.kernels.jit import kernel
from factorscore.kernels.rows import Rows
from factorscore.kernels.sparse_nmf import gather


@kernel
def neighbour_votes(
    asking: Rows, own_row: np.ndarray, asked: Rows, voters: Rows, height: int
) -> tuple[np.ndarray, np.ndarray]:
    """The votes for each cell of `asked`, and all the votes that each of its rows could get.

    `asking` has unit rows, and `voters` unit columns, `height` of them. A vote is a cosine, cubed.
    Row r does not vote for itself, which is voter `own_row[r]`, or -1.
    """
    votes, totals = np.zeros(len(asked.indices)), np.zeros(len(own_row))
    cosine, near = np.zeros(height, np.float32), np.empty(height + 1, np.uint32)
    for r in range(len(own_row)):
        count = gather(asking, voters, r, cosine, near)
        if own_row[r] >= 0:
            cosine[own_row[r]] = 0
        for e in range(asked.indptr[r], asked.indptr[r + 1]):
            c = asked.indices[e]
            for p in range(voters.indptr[c], voters.indptr[c + 1]):
                votes[e] += np.float64(cosine[voters.indices[p]]) ** 3
        for i in range(count):
            totals[r] += np.float64(cosine[near[i]]) ** 3
            cosine[near[i]] = 0
    return votes, totals
