"""The graph of programs and their data, and its communities.

Its nodes are the programs, the field sets, the files and the aggregates, in that order. Each thing
that programs share has one vote, split among them, so what everyone uses ties nobody closely.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from factorscore.insight.domains.evidence import Evidence
from factorscore.insight.domains.sums import Pairs, Sample, add_parts
from factorscore.kernels.hashing import salt
from factorscore.kernels.rows import ones_at
from factorscore.runtime.sizes import Sized

NOWHERE = -1  # the label of a node with no tie
RESOLUTION = 0.8  # at the usual 1, a domain of many records falls apart too readily
MOST_FROM_PAIRS = 0.9  # of the fields' ties, so that broad programs still follow their data
MOSTLY_COPIES = 0.5  # of the uses of aggregates: above this, the classes are too few to go by


class Labels(NamedTuple):
    """A community, or later a domain, for each node."""

    programs: np.ndarray
    sets: np.ndarray
    files: np.ndarray
    aggregates: np.ndarray


@dataclass(frozen=True)
class Communities(Sized):
    graph: sp.csr_array
    labels: Labels


def find_communities(
    evidence: Evidence, ties: list[sp.coo_array], pairs: list[Pairs], sample: Sample, seed: int
) -> Communities:
    graph = _build_graph(evidence, add_parts(ties), pairs, sample)
    sizes = [*evidence.set_users.shape, evidence.files.shape[1]]
    labels = _louvain(graph, int(salt(seed, "domains", sample)) % 2**32)
    return Communities(graph, Labels(*np.split(labels, np.cumsum(sizes))))


def _build_graph(
    evidence: Evidence, ties: sp.csr_array, pairs: list[Pairs], sample: Sample
) -> sp.csr_array:
    patterns = np.arange(len(evidence.set_of_pattern))
    shape = (len(patterns), evidence.set_users.shape[1])
    sets = ones_at(patterns, evidence.set_of_pattern, shape)
    fields = _one_for_each_program(_votes(ties.sqrt()) @ sets)

    # The more of the corpus lies in broad programs, the more their paragraphs speak for them.
    all_uses = max(sum(part.all_uses for part in pairs), 1)
    share = min(sum(part.uses for part in pairs) / all_uses, MOST_FROM_PAIRS)
    together = sets.T @ _cosines(add_parts([part.products for part in pairs])) @ sets
    together = _scaled(together, 2 * share * fields.sum())
    fields = fields * (1 - share)

    calls = _votes(evidence.calls.in_sample(sample).matrix(), least_users=1)
    files = _one_for_each_program(_votes(evidence.files.in_sample(sample).matrix()))
    aggregates = sp.csr_array(evidence.uses.shape)
    if _is_mostly_copies(evidence):
        aggregates = _one_for_each_program(_votes(evidence.uses.in_sample(sample).matrix()))
    layers = [
        [calls + calls.T, fields, files, aggregates],
        [fields.T, together, None, None],
        [files.T, None, None, None],
        [aggregates.T, None, None, None],
    ]
    graph = sp.block_array(layers, format="csr")
    graph.eliminate_zeros()
    graph.sort_indices()
    return graph


def _votes(uses: sp.csr_array, least_users: int = 2) -> sp.csr_array:
    """Each column scaled to a sum of one, or left out if it has too few users."""
    users = np.bincount(uses.indices, minlength=uses.shape[1])
    totals = np.bincount(uses.indices, uses.data, uses.shape[1])
    votes = uses.astype(np.float64)
    votes.data *= (users >= least_users)[votes.indices] / totals[votes.indices]
    votes.eliminate_zeros()
    return votes


def _one_for_each_program(votes: sp.csr_array) -> sp.csr_array:
    """Scale one kind of evidence, so that no kind outvotes another by its mere number."""
    return _scaled(votes, int(np.count_nonzero(np.diff(votes.indptr))))


def _scaled(matrix: sp.csr_array, total: float) -> sp.csr_array:
    return matrix * (total / matrix.sum()) if matrix.nnz else matrix


def _cosines(products: sp.csr_array) -> sp.csr_array:
    """Between different patterns."""
    lengths = np.sqrt(products.diagonal())
    cells = products.tocoo()
    cosines = (cells.row != cells.col) * cells.data / (lengths[cells.row] * lengths[cells.col])
    matrix = sp.csr_array((cosines, (cells.row, cells.col)), products.shape)
    matrix.eliminate_zeros()
    return matrix


def _is_mostly_copies(evidence: Evidence) -> bool:
    """Whether most uses of aggregates are of private copies, which only the aggregates join.

    Otherwise the aggregates stay out of the graph, which then does not hang on the fit.
    """
    uses = evidence.uses.matrix()
    is_shared = np.bincount(evidence.set_users.indices, minlength=evidence.set_users.shape[1]) > 1
    joined = evidence.set_users[:, is_shared] @ evidence.aggregate_sets()[:, is_shared].T
    return uses.nnz - uses.multiply(joined).nnz > MOSTLY_COPIES * uses.nnz


def _louvain(graph: sp.csr_array, seed: int) -> np.ndarray:
    """The library's Leiden draws from C's `rand`, which no seed reaches, so it would not repeat."""
    labels = np.full(graph.shape[0], NOWHERE)
    tied = np.flatnonzero(np.diff(graph.indptr))
    if len(tied):
        from sknetwork.clustering import Louvain  # slow to import, and often not needed

        louvain = Louvain(
            resolution=RESOLUTION,
            modularity="newman",
            tol_optimization=_tolerance(graph.nnz),
            shuffle_nodes=True,
            random_state=seed,
            return_probs=False,
            return_aggregate=False,
        )
        labels[tied] = louvain.fit_predict(sp.csr_matrix(graph[tied][:, tied]))
    return labels


def _tolerance(ties: int) -> float:
    """The gain in modularity under which Louvain stops sweeping, and merges what it has.

    A larger graph takes more sweeps to settle, so at one tolerance time would outgrow the ties.
    """
    return float(np.clip(ties * 1.5e-8, 0.001, 0.05))
