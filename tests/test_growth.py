"""The parts of `k="all"`: the sparse sweep, the test for noise, and the sparse matching."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from factorscore.kernels import nmf, sparse_nmf
from factorscore.kernels.growth import overlap_statistics
from factorscore.kernels.rows import Rows
from factorscore.scores.measures import matching

SEEDS = st.integers(0, 2**32)
HEIGHT, WIDTH, K = 30, 25, 12


def sparse(rng, shape, density):
    return sp.csr_array((rng.random(shape) * (rng.random(shape) < density)).astype(np.float32))


def arguments(X, F, A, most=K, overlap=1.0):
    step = sparse_nmf.SparseStep(
        floor=np.zeros(K, np.float32),
        scale=np.ones(HEIGHT, np.float32),
        most=most,
        overlap=np.full(HEIGHT, overlap, np.float32),
    )
    gram = sparse_nmf.hash_gram(Rows.of((F.T @ F).tocsr()))
    return Rows.of(X), Rows.of(F), gram, Rows.of(A), step


def sweep(*args, **kwargs):
    A, explained = sparse_nmf.update(*arguments(*args, **kwargs))
    return A.matrix(K), explained


@given(SEEDS, st.sampled_from([1.0, 0.4]))
def test_from_zero_the_sparse_sweep_is_the_dense_one(seed, overlap):
    rng = np.random.default_rng(seed)
    X, F = sparse(rng, (HEIGHT, WIDTH), 0.3), sparse(rng, (WIDTH, K), 0.2)
    zero = sp.csr_array((HEIGHT, K), dtype=np.float32)
    G = (F.T @ F).toarray() * np.where(np.eye(K), 1, overlap).astype(np.float32)
    step = nmf.Step(np.zeros(K, np.float32), np.ones(HEIGHT, np.float32), 1.0)
    dense, _ = nmf.update(Rows.of(X), Rows.of(X.T.tocsr()), Rows.of(F), G, Rows.of(zero), step)
    ours, _ = sweep(X, F, zero, overlap=overlap)
    assert ours.toarray() == pytest.approx(dense.matrix(K).toarray(), rel=1e-3, abs=1e-4)


@given(SEEDS, st.integers(1, K))
def test_a_sparse_sweep_keeps_its_limit_and_knows_its_loss(seed, most):
    rng = np.random.default_rng(seed)
    X, F = sparse(rng, (HEIGHT, WIDTH), 0.3), sparse(rng, (WIDTH, K), 0.2)
    start = sparse(rng, (HEIGHT, K), 0.4)
    A, explained = sweep(X, F, start, most)
    assert np.diff(A.indptr).max() <= most and A.has_sorted_indices and (A.data > 0).all()
    loss = (X - A @ F.T).power(2).sum()
    assert explained == pytest.approx(X.power(2).sum() - loss, rel=1e-3, abs=1e-3)
    if most == K:
        assert loss <= (X - start @ F.T).power(2).sum()


@given(SEEDS, st.integers(1, 3))
def test_factors_that_are_no_candidates_among_some_change_no_sweep_of_all(seed, most):
    """So a block may keep them to itself."""
    rng = np.random.default_rng(seed)
    X, F = sparse(rng, (HEIGHT, WIDTH), 0.3), sparse(rng, (WIDTH, K), 0.2)
    is_open = rng.random(K) < 0.3
    start = sp.csr_array(sparse(rng, (HEIGHT, K), 0.4).toarray() * is_open)
    *given_, step = arguments(X, F, start, most)

    def without(factors):
        return step._replace(floor=np.where(factors, np.inf, 0).astype(np.float32))

    is_sent = is_open | sparse_nmf.candidates(*given_, without(is_open))
    whole, _ = sparse_nmf.update(*given_, step)
    shortlisted, _ = sparse_nmf.update(*given_, without(~is_sent))
    assert (whole.matrix(K) != shortlisted.matrix(K)).nnz == 0


@given(SEEDS)
def test_the_sparse_product_is_scipys(seed):
    rng = np.random.default_rng(seed)
    X, F = sparse(rng, (HEIGHT, WIDTH), 0.3), sparse(rng, (WIDTH, K), 0.2)
    product = sparse_nmf.times(Rows.of(X), Rows.of(F), K).matrix(K)
    assert product.toarray() == pytest.approx((X @ F).toarray(), abs=1e-5)


@given(SEEDS, st.floats(0.1, 0.6))
def test_independent_cells_have_a_dispersion_near_one_and_two_records_do_not(seed, density):
    rng = np.random.default_rng(seed)
    noise = rng.random((30, 120)) < density
    records = np.kron(np.eye(2), np.ones((15, 60))) * (rng.random((30, 120)) < 0.7)
    X = Rows.of(sp.csr_array(np.vstack([noise, records])))
    overlap, dispersion, most_used = overlap_statistics(X, *np.array([[0, 30], [30, 60]]), 120).T
    assert overlap[0] == pytest.approx((noise @ noise.T.astype(int))[np.triu_indices(30, 1)].mean())
    assert 0.7 < dispersion[0] < 1.5 and dispersion[1] > 5
    assert noise[:, int(most_used[0])].sum() == noise.sum(axis=0).max()


@given(seed=SEEDS, width=st.integers(0, 60))
def test_the_sparse_matching_has_the_largest_total(seed, width):
    cosines = sparse(np.random.default_rng(seed), (50, width), 0.04)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(matching, "DENSE_FACTORS", 1)
        matched = matching.match_factors(cosines)
    large = cosines.toarray() * (cosines.toarray() >= matching.LEAST_COSINE)
    best = large[linear_sum_assignment(large, maximize=True)].sum()
    assert matched.sum() == pytest.approx(best, abs=2e-5)


@given(seed=SEEDS, width=st.integers(1, 30), decimals=st.sampled_from([1, 7]))
def test_few_factors_are_matched_on_every_cosine_ties_and_all(seed, width, decimals):
    cosines = (np.random.default_rng(seed).random((20, width)) ** 20).round(decimals)
    best = cosines[linear_sum_assignment(cosines, maximize=True)].sum()
    assert matching.match_factors(sp.csr_array(cosines)).sum() == pytest.approx(best, abs=2e-5)


def test_a_chain_of_near_ties_is_matched_whole():
    """The last row's only column moves every earlier row along by one."""
    k = 50_000
    chain = sp.diags_array([0.9, 0.9 - 1e-6], offsets=[0, 1], shape=(k - 1, k))
    cosines = sp.vstack([chain, 0.9 * sp.eye_array(1, k)], format="csr")
    row, column = matching.matching(cosines)
    assert np.array_equal(row, np.arange(k))
    assert np.array_equal(column, (row + 1) % k)
