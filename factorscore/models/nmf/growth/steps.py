"""The limits within which a sweep may change H."""

import numpy as np

from factorscore.kernels.sparse_nmf import SparseStep
from factorscore.models.nmf.growth.plan import Plan
from factorscore.models.nmf.growth.state import Growing
from factorscore.models.nmf.schedule import Schedule


def floors(peaks: np.ndarray, schedule: Schedule) -> np.ndarray:
    """Each factor's least loading, from its largest. One that has just been planted has no H."""
    return np.where(peaks > 0, peaks, 1) * np.float32(schedule.floor)


def column_step(
    state: Growing, plan: Plan, floor: np.ndarray, columns: np.ndarray | slice
) -> SparseStep:
    limits = plan.column_limits(state.ground.column_uses[columns])
    return SparseStep(floor, state.problem.columns.scale[columns], *limits)
