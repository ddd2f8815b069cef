"""Programs whose paragraphs agree no more than chance would have them.

Any few paragraphs of a dense program share many fields, so a factor can always be fitted to them.
If its cells look independent, the program has one factor to give: how often it uses each field.
"""

import numpy as np
import scipy.sparse as sp

from factorscore.corpus.blocks import Layout
from factorscore.kernels.growth import overlap_statistics
from factorscore.kernels.rows import Rows

ANY_COLUMN = -1
LEAST_PARAGRAPHS = 8  # fewer cannot show that they are noise
MOST_PARAGRAPHS = 200  # the test visits every pair
LEAST_OVERLAP = 1.0  # nor can paragraphs that mostly share no field
MOST_DISPERSION = 1.75  # independent cells give 0.8 to 1.5, and real programs mostly 3 to 50


def only_seeds(X: sp.csr_array, layout: Layout) -> np.ndarray:
    """For each paragraph, the one column from which it may seed a factor, or ANY_COLUMN."""
    program, programs = layout.program_of_row, len(layout.program_hash)
    starts = np.searchsorted(program, np.arange(programs + 1))
    paragraphs = np.bincount(program[np.diff(X.indptr) > 0], minlength=programs)
    is_tested = (paragraphs >= LEAST_PARAGRAPHS) & (np.diff(starts) <= MOST_PARAGRAPHS)
    tested = np.flatnonzero(is_tested & (not layout.cut))
    statistics = overlap_statistics(Rows.of(X), starts[tested], starts[tested + 1], X.shape[1])
    overlap, dispersion, most_used = statistics.T
    is_noise = (overlap >= LEAST_OVERLAP) & (dispersion < MOST_DISPERSION)
    seeds = np.full(programs, ANY_COLUMN, np.int32)
    seeds[tested[is_noise]] = most_used[is_noise]
    return seeds[program]
