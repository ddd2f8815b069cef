"""Which of a block's closed factors the shared columns' owners need to hear of.

A factor of any program that uses a class touches the class's column, yet an update tries only the
column's few best candidates. A block has all the sums of its closed factors, so it can rank them as
the owner would. Those that are not among its own best cannot be among the owner's.
"""

from dataclasses import replace

import numpy as np

from factorscore.kernels import sparse_nmf
from factorscore.kernels.growth import mark_columns, power_sums
from factorscore.kernels.rows import Rows, keep_cells
from factorscore.kernels.sparse_nmf import HashedGram
from factorscore.models.nmf import sharing
from factorscore.models.nmf.growth.known import Known
from factorscore.models.nmf.growth.plan import Plan
from factorscore.models.nmf.growth.state import Growing
from factorscore.models.nmf.growth.steps import column_step, floors
from factorscore.models.nmf.schedule import Schedule


def opened_for(XtW: Rows, state: Growing, plan: Plan, schedule: Schedule) -> Known:
    """With those factors open that the next update of the shared columns may try."""
    known, problem, (_, H, shared_H) = state.known, state.problem, state.loadings
    if known.is_open.take(XtW.indices).all():
        return known
    peaks = sparse_nmf.largest_loadings(H, problem.private_scale, state.k)
    floor = np.where(known.is_open, np.float32(np.inf), floors(peaks, schedule))
    step = column_step(state, plan, floor, slice(problem.shared))
    identity = sharing.identity(problem.shared)
    is_tried = sparse_nmf.candidates(identity, XtW, _partial_gram(state), shared_H, step)
    return replace(known, is_open=known.is_open | is_tried)


def _partial_gram(state: Growing) -> HashedGram:
    """The diagonal of the block's WᵀW, and its rows for the factors that load on shared columns."""
    W, k = state.loadings.W, state.k
    is_loaded = np.zeros(k, bool)
    mark_columns(state.loadings.shared_H, is_marked=is_loaded)
    loaded = keep_cells(W.matrix(k), is_loaded.take(W.indices))
    rows = sparse_nmf.times(Rows.of(loaded.T.tocsr()), W, k)
    ones = np.ones(W.height, np.float32)
    diagonal = power_sums(W, ones, ones, k)[0].astype(np.float32)
    return sparse_nmf.hash_gram(rows)._replace(diagonal=diagonal)
