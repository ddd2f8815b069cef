"""Each kernel against a slow twin, on small random matrices."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse as sp
import twins
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from factorscore.io import names
from factorscore.kernels import factors, hashing, nmf, products, programs, rows, stochastic, svd
from factorscore.kernels.rows import Rows
from factorscore.kernels.scratch import reusing_scratch, scratch_dense

rngs = st.integers(0, 2**32).map(np.random.default_rng)
CLOSE = {"rtol": 2e-4, "atol": 2e-4}


def sparse(rng, height, width):
    values = rng.uniform(0.2, 1, (height, width)) * (
        rng.random((height, width)) < rng.choice([0.03, 0.3, 1])
    )
    return values.astype(np.float32)


def packed(dense):
    return Rows.of(sp.csr_array(dense))


def triple(rng):
    height, width = rng.integers(1, 40, 2)
    k = rng.integers(1, rng.choice([20, 200]))  # within one vector of factors, or over several
    return sparse(rng, height, width), sparse(rng, height, k), sparse(rng, width, k)


def ones(count):
    return np.ones(count, np.float32)


@given(rngs, st.sampled_from([1.0, 1.5]))
def test_update_is_one_sweep_of_coordinate_descent_and_lowers_the_loss(rng, relaxation):
    X, A, F = triple(rng)
    k = A.shape[1]
    step = nmf.Step(0 * ones(k), ones(len(X)), relaxation)
    updated, agreement = nmf.update(packed(X), packed(X.T), packed(F), F.T @ F, packed(A), step)
    new = updated.matrix(k).toarray()
    assert_allclose(
        new,
        twins.sweep_once(X.astype(float), F.astype(float), A.astype(float), relaxation),
        **CLOSE,
    )
    assert agreement == pytest.approx(np.vdot(new, X @ F), rel=1e-3, abs=1e-2)
    assert np.linalg.norm(X - new @ F.T) <= np.linalg.norm(X - A @ F.T) + 1e-4


@given(rngs)
def test_products_and_grams(rng):
    X, W, H = triple(rng)
    k, (row, column) = W.shape[1], np.indices(X.shape).reshape(2, -1)
    assert_allclose(
        products.times_sparse(packed(X), packed(H), k).matrix(k).toarray(), X @ H, **CLOSE
    )
    assert_allclose(products.times_dense(packed(X.T), W), X.T @ W, **CLOSE)
    assert_allclose(
        rows.product_at(sp.csr_array(W), sp.csr_array(H), row, column), (W @ H.T).ravel(), **CLOSE
    )
    assert_array_equal(rows.values_at(sp.csr_array(X), row, column), X.ravel())
    assert_allclose(factors.cross_gram(packed(W), packed(X), k, X.shape[1]), W.T @ X, **CLOSE)
    gram, peaks = nmf.gram_and_peaks(packed(W), 2 * ones(len(W)), k)
    assert_allclose(gram, W.T @ W, **CLOSE)
    assert_allclose(peaks, W.max(axis=0) / 2)


@given(rngs)
def test_power_pass_takes_the_shared_rows_as_given(rng):
    X, Q, Z = triple(rng)
    shared = rng.integers(0, len(Z) + 1)
    expected = X @ np.vstack([Z[:shared], (X.T @ Q)[shared:]]) - 0.5 * Q
    assert_allclose(
        products.power_pass(packed(X), packed(X.T), Q, Z[:shared], 0.5), expected, **CLOSE
    )


@given(rngs)
def test_nndsvd_keeps_the_larger_half_of_each_pair(rng):
    U, V = (rng.normal(size=(height, 3)).astype(np.float32) for height in (9, 14))
    (U_squares, U_peaks), (V_squares, V_peaks) = (
        svd.signed_parts(U, ones(9)),
        svd.signed_parts(V, ones(14)),
    )
    W_gain, H_gain, W_peaks, _ = svd.choose_halves(U_squares, V_squares, U_peaks, V_peaks)
    W, H = (
        svd.large_parts(A, g, 0 * g, ones(len(A))).matrix(3).toarray()
        for A, g in ((U, W_gain), (V, H_gain))
    )
    for t in range(3):
        halves = [np.outer((sign * U[:, t]).clip(0), (sign * V[:, t]).clip(0)) for sign in (1, -1)]
        assert_allclose(np.outer(W[:, t], H[:, t]), max(halves, key=np.linalg.norm), **CLOSE)
    assert_allclose(W_peaks, W.max(axis=0), **CLOSE)


@given(rngs)
def test_equal_rows_and_only_they_share_a_group(rng):
    X = sparse(rng, 5, 4)[rng.integers(0, 5, 30)]
    group, leaders = rows.group_equal_rows(packed(X), packed(X).data.view(np.uint32))
    assert_array_equal(X[leaders][group], X)
    assert len(leaders) == len(np.unique(X, axis=0))


@given(rngs)
def test_only_keeps_the_chosen_cells(rng):
    X = sp.csr_array(triple(rng)[0])
    assert_array_equal(
        rows.keep_cells(X, X.data > 0.6).toarray(), X.toarray() * (X.toarray() > 0.6)
    )


@given(rngs)
def test_top_rows_settle_ties_by_order(rng):
    A = rng.integers(0, 4, (60, 3)).astype(np.float32)
    found, _ = factors.top_rows(packed(A), np.arange(60), A.max(axis=0), 20)
    assert [list(best[best >= 0]) for best in found] == [list(twins.top(column)) for column in A.T]


@given(rngs)
def test_expected_squares_keep_to_the_programs_columns(rng):
    X, W, H = triple(rng)
    program, holds = (
        np.sort(rng.integers(0, 12, len(X))).astype(np.int32),
        sparse(rng, 12, X.shape[1]),
    )
    expected = ((W @ H.T) ** 2 * (holds > 0)[program]).sum(axis=1)
    assert_allclose(
        factors.expected_squares(packed(W), packed(H), packed(holds), program, W.shape[1]),
        expected,
        **CLOSE,
    )


@given(rngs)
def test_a_programs_spectrum_and_its_rank_one_fit_are_the_svds(rng):
    X = rng.uniform(0.1, 1, (6, 9)).astype(np.float32)
    bounds, (U, values, VT) = (np.array([0, 6]), np.array([0, 9])), np.linalg.svd(X)
    one = programs.Programs(packed(X), packed(X.T), *bounds, ones(6), ones(9))
    found, vectors = programs.row_spectra(one)
    assert_allclose(found, values, **CLOSE)
    W, H, _ = programs.fit_programs(one, vectors, np.array([1]), programs.Limits(0.0, 1e-6, 9))
    assert_allclose(np.outer(W, H), values[0] * np.outer(U[:, 0], VT[0]), **CLOSE)


def test_a_pca_epoch_on_a_full_matrix_is_one_damped_step_a_cell():
    rng = np.random.default_rng(0)
    X, Z, W = (rng.uniform(0.2, 1, shape).astype(np.float32) for shape in ((4, 5), (4, 2), (5, 2)))
    epoch = stochastic.Epoch(packed(X), np.arange(4), np.arange(4, dtype=np.uint64), 0.1)
    found = stochastic.pca_epoch(epoch, X.mean(axis=0), ones(5), Z, W)
    for r, c in np.ndindex(X.shape):
        error = X[r, c] - X[:, c].mean() - Z[r] @ W[c]
        step = 0.1 * error / (1 + 0.1 * (Z[r] @ Z[r] + W[c] @ W[c] + abs(error)))
        Z[r], W[c] = Z[r] + step * W[c], W[c] + step * Z[r]
    assert_allclose(np.vstack(found), np.vstack([Z, W]), **CLOSE)


def test_a_cbow_epoch_predicts_each_field_from_the_mean_of_the_others():
    X, old = (
        np.ones((1, 4), np.float32),
        np.random.default_rng(0).normal(size=(4, 2, 3)).astype(np.float32),
    )
    epoch = stochastic.Epoch(packed(X), np.arange(1), np.ones(1, np.uint64), 0.1)
    found = stochastic.cbow_epoch(epoch, np.zeros(1, np.int32), packed(X), old, 5)
    expected = old.copy()
    for c in range(4):
        others = np.arange(4) != c
        context = old[others, 0].mean(axis=0)
        step = 0.1 * (1 - 1 / (1 + np.exp(-context @ old[c, 1])))
        expected[c, 1] += step * context
        expected[others, 0] += step * old[c, 1] / 3
    assert_allclose(found, expected, **CLOSE)


@given(st.lists(st.text(), unique=True, min_size=2))
def test_names_hash_apart_wherever_they_stand_and_sort_by_code_point(texts):
    array = names.texts(texts)
    assert len(set(names.hashes(array))) == len(texts)
    assert_array_equal(names.hashes(array[1:]), names.hashes(array)[1:])
    assert [texts[i] for i in names.name_order(array)] == sorted(texts)


@given(*[st.lists(st.integers(0, 30) | st.integers(0, 2**64 - 1))] * 2)
def test_a_hash_is_found_where_it_first_stands(known, wanted):
    places = hashing.find_hashes(np.array(known, np.uint64), np.array(wanted, np.uint64))
    assert places.tolist() == [known.index(one) if one in known else -1 for one in wanted]


def test_scratch_is_reused_only_within_its_block_and_its_thread():
    with reusing_scratch(), ThreadPoolExecutor(1) as other:
        first = scratch_dense(8, 16)
        assert np.shares_memory(first, scratch_dense(2, 16))
        assert not np.shares_memory(first, other.submit(scratch_dense, 2, 16).result())
    assert not np.shares_memory(first, scratch_dense(2, 16))


def test_hashed_choices_are_even():
    hashes = hashing.mix(
        names.hashes(names.texts([f"F{i}" for i in range(100_000)])), hashing.salt(1)
    )
    assert hashing.below(hashes, 0.1).mean() == pytest.approx(0.1, abs=0.003)
    assert_allclose(np.bincount(hashing.pick(hashes, 7)), 100_000 / 7, rtol=0.03)
    vectors = hashing.random_rows(hashes, np.arange(100_000, dtype=np.int32), ones(100_000), 3)
    assert_allclose(np.cov(vectors.T), np.eye(3) / 3, atol=0.005)


@given(rngs)
def test_scattered_cells_stay_distinct(rng):
    X = sp.csr_array(triple(rng)[0])
    columns = hashing.scatter_cells(
        X.indptr, rng.integers(0, 2**63, X.shape[0]).astype(np.uint64), X.shape[1]
    )
    assert rows.ones_at(rows.row_of_each(X), columns, X.shape).nnz == X.nnz
