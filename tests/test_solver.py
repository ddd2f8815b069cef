"""The mathematics of the fit, and what may not change it."""

from itertools import pairwise
from pathlib import Path

import dask
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from support import ROUNDS, noisy_blocks, scores, small_estate, usage_of_matrix

import factorscore as fs
from factorscore.corpus.blocks import Block
from factorscore.kernels.hashing import salt
from factorscore.models.base import Shape
from factorscore.models.nmf.descent import UpdateW
from factorscore.models.nmf.model import Nmf
from factorscore.models.nmf.reseeding import find_surplus
from factorscore.models.views import View
from factorscore.runtime.stages import Done
from factorscore.runtime.sums import add_all, join_subtotals


@given(st.integers(0, 2**32), st.integers(1, 12))
def test_the_loss_never_rises_and_is_what_the_solver_believes(seed, k):
    X = sp.csr_array(noisy_blocks(6, seed, noise=0.3).astype(np.float32))
    stage, state, losses = (
        Nmf().first_stage(k, View("fit", salt(seed)), Shape.of(X)),
        Block.unnamed(X),
        [],
    )
    while not isinstance(stage, Done):
        if type(stage) is UpdateW and stage.descent.schedule.explained:
            descent = stage.descent
            W, H = descent.accepted(state).W, descent.accepted(state).block_H
            rebuilt = W.matrix(descent.k) @ H.matrix(descent.k).T
            losses.append(
                ((state.state.problem.X.matrix(H.height) - rebuilt).data.astype(float) ** 2).sum()
            )
            believed = X.nnz - descent.schedule.explained[-1]
            assert losses[-1] == pytest.approx(believed, abs=1e-5 * X.nnz)
        state, message = stage.work(state)
        stage = stage.advance(message)
    assert len(losses) > 2 and np.diff(losses).max() <= 2e-6 * X.nnz
    assert ((X - state.W @ state.H.T).data ** 2).sum() <= losses[
        -1
    ] + 1e-5 * X.nnz  # merged and unmerged agree


@pytest.mark.parametrize("iterations", [1, 3, 12])
def test_split_iterates_equal_those_of_one_block(estate, iterations):
    rounds = [
        fs.score(fs.read_corpus(estate, block_entries=size), [(2, 6)], max_iter=iterations).rounds[
            0
        ]
        for size in (10**6, 500)
    ]
    for side, keys in (("W", ["factor", "program", "paragraph"]), ("H", ["factor", "field"])):
        whole, split = (
            getattr(r, side).astype(dict.fromkeys(keys[1:], str)).set_index(keys)["loading"]
            for r in rounds
        )
        assert whole.sub(split, fill_value=0).abs().max() < 1e-3 * whole.max()
    whole, split = rounds
    assert (
        split.auc_no_factors == whole.auc_no_factors
    )  # so the hidden cells and their partners are the same
    assert (split.auc, split.auc_anywhere, split.stability) == pytest.approx(
        (whole.auc, whole.auc_anywhere, whole.stability), abs=2e-3
    )


@pytest.mark.parametrize("block_entries", [10**6, 1200])
def test_order_repeats_files_and_threads_change_nothing(tmp_path, block_entries):
    usage, classes = small_estate()

    def scored(table, members=classes, threads=2):
        with dask.config.set(num_workers=threads):
            result = fs.score(
                fs.read_corpus(table, members, block_entries=block_entries),
                [(4, 6), (2, "per-program")],
            )
        return (
            scores(result),
            result.rounds[0].top_fields.to_dict(),
            result.outliers.astype(str).to_dict(),
        )

    messy = pd.concat([usage, usage.iloc[:2500]]).sample(frac=1, random_state=0)
    for i in range(7):
        messy.iloc[i::7].to_parquet(tmp_path / f"part{i}.parquet")
    assert scored(usage) == scored(tmp_path, classes.iloc[::-1], threads=1)


@pytest.mark.parametrize("block_entries", [10**6, 700])
@pytest.mark.parametrize("k", [30, "per-program"])
def test_thirty_equal_blocks_give_thirty_exact_factors(k, block_entries):
    """Their singular values are equal, so the start mixes them and factors must be reseeded."""
    path = Path(__file__).parent / "data" / "equal-blocks.csv"
    round_ = fs.score(fs.read_corpus(path, block_entries=block_entries), [(1, k)]).rounds[0]
    assert round_.factors == 30 and round_.converged
    assert (round_.fidelity, round_.stability) == pytest.approx((0, 1), abs=1e-3)


@given(st.integers(0, 2**32))
def test_freeing_dead_and_duplicate_factors_keeps_the_product(seed):
    rng = np.random.default_rng(seed)
    W, H = (rng.random((40, 6)) * (rng.random((40, 6)) < 0.4) for _ in range(2))
    W[:, 1], H[:, 3], W[:, 5] = 2 * W[:, 0], H[:, 2] / 3, 0
    surplus = find_surplus(W.T @ W, H.T @ H)
    assert surplus.free.tolist() == [1, 3, 5]
    new_W, new_H = W @ surplus.W_map, H @ surplus.H_map
    assert new_W @ new_H.T == pytest.approx(W @ H.T, abs=1e-5)
    assert not new_W[:, surplus.free].any() and not new_H[:, surplus.free].any()


def test_another_seed_hides_other_cells(estate):
    assert (
        fs.score(estate, ROUNDS, seed=1).rounds[0].auc
        != fs.score(estate, ROUNDS, seed=2).rounds[0].auc
    )


def test_one_huge_program_is_cut_and_scores_as_if_whole():
    usage = usage_of_matrix(noisy_blocks(5, seed=1))
    whole, cut = (fs.read_corpus(usage, block_entries=size) for size in (10**6, 300))
    assert cut.matrix.numblocks[0] >= 4 and cut.counts == whole.counts
    expected, found = (
        fs.score(corpus, [(2, 5)]).to_frame().select_dtypes("float").iloc[0]
        for corpus in (whole, cut)
    )
    assert found.to_dict() == pytest.approx(expected.to_dict(), abs=2e-3)


@given(st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=40), st.sets(st.integers(1, 39)))
def test_any_grouping_of_blocks_adds_up_to_the_same_bits(values, cuts):
    parts = [{(i, 1): value} for i, value in enumerate(values)]
    edges = [0, *sorted(cut for cut in cuts if cut < len(parts)), len(parts)]
    grouped = join_subtotals([join_subtotals(parts[a:b]) for a, b in pairwise(edges)])
    assert (
        add_all(list(grouped.values()))
        == add_all(list(join_subtotals(parts).values()))
        == pytest.approx(sum(values), abs=1e-3)
    )
