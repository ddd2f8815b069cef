"""From communities to domains: where each program, aggregate and field goes."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from factorscore.insight.domains.evidence import Evidence
from factorscore.insight.domains.graph import NOWHERE, Labels
from factorscore.kernels import ascending
from factorscore.kernels.rows import row_of_each

UTILITIES = -2  # a label, as NOWHERE is; those of the services start at 0
SEVERAL = 3  # services


class Vote(NamedTuple):
    """For each row of a matrix, how its weight falls among the services."""

    winner: np.ndarray  # NOWHERE if it has none in any
    share: np.ndarray  # the winner's
    services: np.ndarray  # how many have some


def vote(weights: sp.sparray, labels: np.ndarray) -> Vote:
    """`labels` has one for each column. Columns that are in no service do not count."""
    cells = weights.tocoo()
    counted = labels[cells.col] >= 0
    places = (cells.row[counted], labels[cells.col[counted]])
    rows = weights.shape[0]
    tally = sp.csr_array((cells.data[counted], places), (rows, labels.max(initial=0) + 1))
    services = np.diff(tally.indptr)
    voted = services > 0
    best = np.lexsort([-tally.data, row_of_each(tally)])[tally.indptr[:-1][voted]]
    winner = np.full(rows, NOWHERE)
    winner[voted] = tally.indices[best]
    share = np.zeros(rows)
    share[voted] = tally.data[best] / tally.sum(axis=1)[voted]
    return Vote(winner, share, services)


def or_else(labels: np.ndarray, others: np.ndarray | int) -> np.ndarray:
    return np.where(labels == NOWHERE, others, labels)


def place_loose_programs(evidence: Evidence, found: Labels) -> np.ndarray:
    """A program with no tie in the graph follows its aggregates, of which it holds copies."""
    uses = evidence.uses.matrix()
    programs = or_else(found.programs, vote(uses, vote(uses.T, found.programs).winner).winner)
    left = np.flatnonzero((programs == NOWHERE) & (np.diff(uses.indptr) > 0))
    if len(left):
        among_them = sp.block_array([[None, uses[left]], [uses[left].T, None]])
        _, group = sp.csgraph.connected_components(among_them, directed=False)
        programs[left] = np.concatenate(found).max() + 1 + group[: len(left)]
    return programs


def find_utilities(evidence: Evidence, programs: np.ndarray) -> np.ndarray:
    """The programs that several services call, or that share only plumbing with most services.

    A program that works on a stored aggregate is never one.
    """
    services = len(ascending.distinct(programs[programs >= 0]))
    if services < 2:
        return np.zeros(len(programs), bool)
    several = min(SEVERAL, services)
    most = max(several, services / 2)

    calls = evidence.calls.matrix()
    called_widely = _is_spread(calls.T, programs, several)
    other_calls = calls[:, ~called_widely]
    dispatches = _is_spread(other_calls, programs[~called_widely], several)
    has_home = _has_any(calls.T) | (_has_any(other_calls) & ~dispatches)

    data = sp.hstack([evidence.set_users, evidence.files.matrix().sign()], format="csr")
    data = data[:, data.sum(axis=0) > 1]
    has_home |= _has_any(data[:, ~_is_spread(data.T, programs, most)])
    uses = evidence.uses.matrix()
    has_home |= _has_any(uses)

    on_stored_data = _has_any(uses[:, evidence.is_stored()])
    return (programs >= 0) & ~on_stored_data & (called_widely | ~has_home)


def _is_spread(weights: sp.sparray, labels: np.ndarray, least_services: float) -> np.ndarray:
    """The rows whose weight lies in so many services, and not mostly in one."""
    tally = vote(weights, labels)
    mostly = np.where(tally.services == 2, 2 / 3, 1 / 2)  # one of two always has half
    return (tally.services >= least_services) & (tally.share <= mostly)


def _has_any(matrix: sp.sparray) -> np.ndarray:
    return matrix.sum(axis=1) > 0


def place_data(evidence: Evidence, before: Labels, programs: np.ndarray) -> Labels:
    """Field sets, files and aggregates, once the programs have moved from where they were."""
    sets = _stay_or_follow(before.sets, evidence.set_users, before.programs, programs)
    files = _stay_or_follow(before.files, evidence.files.matrix(), before.programs, programs)
    by_owners = _with_owners(evidence, programs)
    by_fields = vote(evidence.aggregate_sets(), sets).winner
    aggregates = np.where(evidence.is_stored(), by_owners, or_else(by_fields, by_owners))
    aggregates = np.where(evidence.is_data, or_else(aggregates, UTILITIES), UTILITIES)
    return Labels(programs, sets, files, aggregates)


def _with_owners(evidence: Evidence, programs: np.ndarray) -> np.ndarray:
    """For each aggregate, the service with most of its owners, or without any of its users.

    A program that stores aggregates of several other services is a loader, and a mere user.
    """
    owners = evidence.owners().matrix()
    users = evidence.uses.matrix().sign()
    users /= 1 + users.sum()  # so that they only settle a draw
    homes = vote((owners + users).T, programs).winner
    is_loader = vote(owners, homes).services > SEVERAL
    return vote((owners.multiply(~is_loader[:, None]) + users).T, programs).winner


def dissolve_remnants(evidence: Evidence, labels: Labels) -> Labels:
    """A community with neither two programs nor an aggregate is no service.

    Its program joins the service that it shares most with, or else the utilities.
    """
    if not evidence.is_data.any():
        return labels
    communities, sizes = np.unique(labels.programs, return_counts=True)
    standing = [*communities[sizes > 1], *labels.aggregates, UTILITIES]
    rest = Labels(*(np.where(np.isin(part, standing), part, NOWHERE) for part in labels))
    calls = evidence.calls.matrix()
    ties = sp.hstack([calls + calls.T, evidence.set_users, evidence.files.matrix()])
    set_homes = or_else(rest.sets, vote(evidence.set_users.T, rest.programs).winner)
    nearest = vote(ties, np.concatenate([rest.programs, set_homes, rest.files])).winner
    is_left = rest.programs != labels.programs
    programs = np.where(is_left, or_else(nearest, UTILITIES), rest.programs)
    return place_data(evidence, rest, programs)


def _stay_or_follow(
    data: np.ndarray, users: sp.csr_array, before: np.ndarray, after: np.ndarray
) -> np.ndarray:
    """Data follows its users if it has no service, or if those it had in its service have left.

    A community of data alone stays. It is a service that lies buried in broad programs.
    """
    cells = users.tocoo()

    def has_user(which: np.ndarray) -> np.ndarray:
        return np.bincount(cells.col[which], minlength=len(data)) > 0

    had_user = has_user(before[cells.row] == data[cells.col])
    keeps_user = has_user(after[cells.row] == data[cells.col])
    apart = np.where(has_user(after[cells.row] == UTILITIES), UTILITIES, NOWHERE)
    follows = (data < 0) | (had_user & ~keeps_user)
    return np.where(follows, or_else(vote(users.T, after).winner, apart), data)
