"""The hidden entries, the empty cells that they are ranked against, and the refit's scores."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from factorscore.corpus.blocks import Block, Layout
from factorscore.kernels.hashing import mix, pick, salt
from factorscore.kernels.rows import keep_cells, product_at, reorder_columns, row_of_each, values_at
from factorscore.models.fits import Factors, Fit
from factorscore.models.views import Holdout
from factorscore.runtime.graph import PerBlock, each
from factorscore.runtime.sizes import Sized
from factorscore.scores.fitted import FittedRound, once
from factorscore.scores.measures.ranking import sort_keys

PARTNER_TRIES = 8
NO_PARTNER = "no hidden entry has an empty cell in its program to be ranked against"


class Cells(NamedTuple):
    row: np.ndarray
    column: np.ndarray


@dataclass(frozen=True)
class Probe(Sized):
    """A block's hidden entries, and their partners."""

    hidden: Cells
    partners: Cells
    has_partner: np.ndarray  # for each hidden entry


@dataclass(frozen=True)
class HeldOut:
    refit: Fit
    probes: PerBlock[Probe]
    hidden_keys: PerBlock[np.ndarray]  # the refit's scores, as `sort_keys`
    partner_keys: PerBlock[np.ndarray]


@once
def held_out(fitted: FittedRound) -> HeldOut:
    refit = fitted.refits[0]()
    probes = each(make_probe, fitted.matrix.blocks, fitted.matrix.holdout)
    keys = each(_score_probe, probes, refit.factors)
    return HeldOut(refit, *fitted.runtime.keep_all(probes, keys.part(0), keys.part(1)))


def make_probe(block: Block, view: Holdout) -> Probe:
    entries, layout = keep_cells(block.X, view.hidden(block)), block.layout
    hidden = Cells(row_of_each(entries), entries.indices)
    hashes = layout.cell_hashes(hidden.row, hidden.column, view.salt)
    program, indptr = layout.program_of_row[hidden.row], layout.program_columns.indptr
    first, count = indptr[program], np.diff(indptr)[program]
    choices = _program_columns_by_name(layout)
    partner, seeking = np.full(len(hashes), -1, np.int32), np.arange(len(hashes))
    for attempt in range(PARTNER_TRIES):
        picks = pick(mix(hashes[seeking], salt("partner", attempt)), count[seeking])
        column = choices[first[seeking] + picks]
        is_empty = values_at(block.X, hidden.row[seeking], column) == 0
        partner[seeking[is_empty]] = column[is_empty]
        seeking = seeking[~is_empty]
    found = partner >= 0
    return Probe(hidden, Cells(hidden.row[found], partner[found]), found)


def _program_columns_by_name(layout: Layout) -> np.ndarray:
    """Each program's columns, in name order."""
    if not layout.shared:
        return layout.program_columns.indices
    order = np.argsort(layout.name_rank)
    return order[reorder_columns(layout.program_columns, order).indices]


def _score_probe(probe: Probe, factors: Factors) -> list[np.ndarray]:
    factors = factors.predictive()
    both = (probe.hidden, probe.partners)
    return [sort_keys(product_at(factors.W, factors.H, *cells)) for cells in both]
