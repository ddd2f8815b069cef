"""The AUC of neighbour voting, the strongest simple rival of the factors.

A cell scores the share of the other paragraphs that use its column, each weighted by the cube of
its TF-IDF cosine with the cell's paragraph. Only the shown entries count. A paragraph visits all
that share a column with it, so a large round is scored on a sample of its paragraphs.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from factorscore.corpus.blocks import Block
from factorscore.kernels.hashing import below, find_hashes, mix, salt
from factorscore.kernels.rows import Rows
from factorscore.kernels.votes import neighbour_votes
from factorscore.models.base import Shape
from factorscore.models.views import Holdout
from factorscore.runtime.graph import PerBlock, call, each, tree
from factorscore.runtime.pools import Pool, sum_pools
from factorscore.runtime.sums import add_all
from factorscore.scores.base import Score, Source
from factorscore.scores.fitted import FittedRound
from factorscore.scores.measures.holdout import NO_PARTNER, Probe, held_out
from factorscore.scores.measures.ranking import merged_auc, sort_keys

LEAST_VISITS, VISITS_PER_ENTRY = 5e7, 20  # the work that is allowed
LEAST_PARAGRAPHS, MOST_PARAGRAPHS = 500, 60_000  # in the sample, which goes to every block


class _Questions(NamedTuple):
    """Some paragraphs, and their cells that are to be scored. Columns are given by their hashes."""

    paragraph: np.ndarray  # the hash of each
    uses: np.ndarray  # how many each has
    used_column: np.ndarray
    used_value: np.ndarray
    cells: np.ndarray  # how many each has
    cell_column: np.ndarray
    cell_is_hidden: np.ndarray


def _auc_neighbours(fitted: FittedRound) -> float:
    runtime, matrix, probes = fitted.runtime, fitted.matrix, held_out(fitted).probes
    blocks, view = matrix.blocks, matrix.holdout
    users = each(_count_users, blocks, view)
    users = runtime.keep(each(_all_users, users, sum_pools(each(_shared_users, blocks, users))))
    share = _sample_share(runtime.total(each(_count_visits, blocks, users)), matrix.shape)
    unit = each(_unit_rows, blocks, view, users, matrix.shape.paragraphs).inline()
    parts = each(_ask, blocks, unit, probes, view, share)
    questions = call(_join_questions, tree(add_all, parts, "ask-sum"))
    votes = tree(add_all, each(_vote, blocks, unit, questions), "vote-sum")
    keys = PerBlock([call(_keys_of_votes, questions, votes)])
    return merged_auc(runtime, *runtime.keep_all(keys.part(0), keys.part(1))).value


def _count_users(block: Block, view: Holdout) -> np.ndarray:
    """How many of the block's paragraphs are shown to use each column."""
    return np.bincount(view.shown(block).indices, minlength=block.X.shape[1]).astype(float)


def _shared_users(block: Block, users: np.ndarray) -> Pool:
    return Pool(block.layout.shared_ids, users[: block.layout.shared])


def _all_users(users: np.ndarray, shared: np.ndarray) -> np.ndarray:
    return np.concatenate([shared, users[len(shared) :]])


def _count_visits(block: Block, users: np.ndarray) -> float:
    return float(np.square(users[block.layout.owned]).sum())


def _sample_share(visits: float, shape: Shape) -> float:
    affordable = (LEAST_VISITS + VISITS_PER_ENTRY * shape.entries) / max(visits, 1)
    paragraphs = np.clip(affordable * shape.paragraphs, LEAST_PARAGRAPHS, MOST_PARAGRAPHS)
    return float(paragraphs / shape.paragraphs)


def _unit_rows(block: Block, view: Holdout, users: np.ndarray, paragraphs: int) -> sp.csr_array:
    X = view.shown(block)
    data = X.data * np.log1p(paragraphs / (1 + users)).astype(np.float32).take(X.indices)
    squares = sp.csr_array((data**2, X.indices, X.indptr), X.shape).sum(axis=1)
    data /= np.repeat(np.sqrt(squares), np.diff(X.indptr))
    return sp.csr_array((data, X.indices, X.indptr), X.shape)


def _ask(
    block: Block, unit: sp.csr_array, probe: Probe, view: Holdout, share: float
) -> list[_Questions]:
    layout = block.layout
    is_sampled = below(mix(mix(layout.row_hash, view.salt), salt("neighbours")), share)
    row, column = map(np.concatenate, zip(probe.hidden, probe.partners, strict=True))
    cells = np.flatnonzero(is_sampled[row])
    cells = cells[np.argsort(row[cells], kind="stable")]
    rows, cell_counts = np.unique(row[cells], return_counts=True)
    asking = unit[rows]
    questions = _Questions(
        paragraph=layout.row_hash[rows],
        uses=np.diff(asking.indptr),
        used_column=layout.column_hash[asking.indices],
        used_value=asking.data,
        cells=cell_counts,
        cell_column=layout.column_hash[column[cells]],
        cell_is_hidden=cells < len(probe.hidden.row),
    )
    return [questions]


def _join_questions(parts: list[_Questions]) -> _Questions:
    return _Questions(*map(np.concatenate, zip(*parts, strict=True)))


def _vote(block: Block, unit: sp.csr_array, questions: _Questions) -> tuple[np.ndarray, np.ndarray]:
    layout, (height, width) = block.layout, unit.shape

    def rows_of(counts: np.ndarray, hashes: np.ndarray, values: np.ndarray) -> Rows:
        """A column that this block lacks becomes one more, which nobody uses."""
        column = find_hashes(layout.column_hash, hashes) % (width + 1)
        indptr = np.append(0, np.cumsum(counts))
        return Rows(indptr.astype(np.uint32), column.astype(np.uint32), values)

    asking = rows_of(questions.uses, questions.used_column, questions.used_value)
    asked = rows_of(questions.cells, questions.cell_column, np.zeros(0, np.float32))
    voters = Rows.of(Rows.of(unit).matrix(width + 1).T.tocsr())
    own_row = find_hashes(layout.row_hash, questions.paragraph)
    return neighbour_votes(asking, own_row, asked, voters, height)


def _keys_of_votes(questions: _Questions, sums: tuple[np.ndarray, np.ndarray]) -> list[np.ndarray]:
    votes, totals = sums
    share = votes / np.repeat(totals, questions.cells).clip(1e-30)
    return [sort_keys(share[questions.cell_is_hidden]), sort_keys(share[~questions.cell_is_hidden])]


AUC_NEIGHBOURS = Score(
    key="auc_neighbours",
    label="AUC of neighbours",
    meaning="The AUC of letting similar paragraphs vote on the fields, with no factors.",
    compute=_auc_neighbours,
    source=Source.HOLDOUT,
    why_undefined=NO_PARTNER,
    good="below the AUC",
)
