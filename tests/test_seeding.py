"""The start of a fit with very many factors, most of which are seeded from paragraphs."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from support import usage_of_matrix

import factorscore as fs
from factorscore.models.nmf import nndsvd
from factorscore.models.nmf.reseeding import Seed, column_squares, find_seeds, find_surplus


@given(st.integers(0, 2**32))
def test_a_seeds_gain_is_what_its_row_would_explain(seed):
    rng = np.random.default_rng(seed)
    R = (rng.random((30, 40)) * (rng.random((30, 40)) < 0.15)).astype(np.float32)
    gains = np.square(R @ R.T).sum(axis=1) / np.square(R).sum(axis=1).clip(1e-30)
    seeds = find_seeds(sp.csr_array(R), column_squares(sp.csr_array(R)), block=0, most=5)
    assert seeds[0].gain == pytest.approx(gains.max(), rel=1e-4)
    assert [seed.gain for seed in seeds] == pytest.approx(
        gains[[seed.row for seed in seeds]], rel=1e-4
    )


def test_a_seed_replaces_only_a_weaker_factor():
    seeds = [Seed(gain, 0, 0) for gain in (9, 5, 4)]
    surplus = find_surplus(np.diag([8.0, 0, 3, 6]), np.eye(4), seeds)
    assert surplus.free.tolist() == [1, 2]


@pytest.mark.parametrize("block_entries", [10**6, 4000])
def test_the_factors_are_the_largest_records(block_entries):
    """The paragraphs are shuffled, so that each record lies in several blocks."""
    rng, k = np.random.default_rng(0), nndsvd.MOST_VECTORS + 24
    sides = rng.integers(2, 10, (400, 2))
    X = rng.permutation(sp.block_diag([np.ones(side) for side in sides]).toarray())
    corpus = fs.read_corpus(usage_of_matrix(X, programs=12), block_entries=block_entries)
    round_ = fs.score(corpus, [(1, k)]).rounds[0]
    left = np.sort(sides.prod(axis=1))[:-k].sum()
    assert round_.factors == k
    assert round_.fidelity**2 == pytest.approx(left / X.sum(), abs=0.005)
