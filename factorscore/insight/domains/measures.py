"""How well each domain holds together, and whether a sample of the corpus finds it again."""

import numpy as np
import scipy.sparse as sp

from factorscore.insight.domains.evidence import Evidence
from factorscore.insight.domains.graph import Labels
from factorscore.kernels.rows import row_of_each


def cohesion(evidence: Evidence, graph: sp.csr_array, labels: Labels, services: int) -> np.ndarray:
    """For each service, the share of its programs' and its data's ties that stay inside it.

    Ties to utilities do not count. A service with no tie in the graph is judged by its aggregates.
    """
    nodes = np.concatenate(labels)
    shares = _share_inside(nodes[row_of_each(graph)], nodes[graph.indices], graph.data, services)
    uses = evidence.uses.matrix().tocoo()
    ends = labels.programs[uses.row], labels.aggregates[uses.col]
    both_ways = np.concatenate(ends), np.concatenate(ends[::-1]), np.tile(uses.data, 2)
    by_aggregates = np.nan_to_num(_share_inside(*both_ways, services), nan=1.0)
    return np.where(np.isnan(shares), by_aggregates, shares)


def _share_inside(
    start: np.ndarray, end: np.ndarray, weights: np.ndarray, services: int
) -> np.ndarray:
    counted = (start >= 0) & (end >= 0)
    total = np.bincount(start[counted], weights[counted], services)
    inside = np.bincount(start[counted], (weights * (start == end))[counted], services)
    return np.divide(inside, total, out=np.full(services, np.nan), where=total > 0)


def stability(found: np.ndarray, samples: list[np.ndarray], services: int) -> np.ndarray:
    """For each service, the mean over the samples of its best Jaccard index (Hennig, 2007).

    The arrays have a label for each member. Those that are in no service in `found` are left
    out, and a service that has no others scores 1.
    """
    counted = found >= 0
    sizes = np.bincount(found[counted], minlength=services)
    best = np.zeros((len(samples), services))
    for scores, sample in zip(best, samples, strict=True):
        both = counted & (sample >= 0)
        sample_sizes = np.bincount(sample[both], minlength=1)
        shape = (services, len(sample_sizes))
        common = sp.coo_array((np.ones(both.sum()), (found[both], sample[both])), shape)
        common.sum_duplicates()
        either = sizes[common.row] + sample_sizes[common.col] - common.data
        np.maximum.at(scores, common.row, common.data / either)
    return np.where(sizes > 0, best.mean(axis=0), 1.0)
