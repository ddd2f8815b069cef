"""The start's SVD on only the rows that can matter to it."""

from dataclasses import dataclass

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from support import usage_of_matrix

import factorscore as fs
from factorscore.corpus.blocks import Block
from factorscore.kernels.hashing import salt
from factorscore.models.linalg import screening
from factorscore.models.linalg.filters import Filter
from factorscore.models.linalg.svd import SvdGoal, problem_of
from factorscore.models.linalg.thinning import thinned, without_faint
from factorscore.models.views import View
from factorscore.runtime.chains import run_here
from factorscore.runtime.stages import Done


@dataclass(frozen=True)
class Values(SvdGoal):
    def next_stage(self, spectrum):
        return Done(spectrum.values[: self.k]) if spectrum.passes >= 12 else None


def uneven_blocks(seed, blocks=300):
    """A few large records among many small ones, and a column that joins some of them."""
    rng = np.random.default_rng(seed)
    sides = rng.lognormal(1, 0.6, (blocks, 2)).astype(int) + 1
    X = sp.block_diag([rng.random(side) < 0.85 for side in sides]).toarray()
    return np.column_stack([X, rng.random(len(X)) < 0.02]).astype(np.float32)


def screened_values(X, k):
    values, basis = run_here(
        screening.Screen(Values(View("fit", salt(0)), k)), Block.unnamed(sp.csr_array(X))
    )
    return values, len(basis.state.Y)


def exact_values(X, k):
    return np.sort(sp.linalg.svds(sp.csr_array(X), k, rng=0, return_singular_vectors=False))[::-1]


@given(st.integers(0, 2**32), st.integers(1, 6))
def test_the_leading_values_are_those_of_all_the_rows(seed, k):
    X = uneven_blocks(seed)
    assert screened_values(X, k)[0] == pytest.approx(exact_values(X, k), rel=0.01)


def test_most_rows_are_left_out_and_a_rash_guess_is_mended(monkeypatch):
    X = uneven_blocks(0)
    assert screened_values(X, 4)[1] < len(X) / 2
    monkeypatch.setattr(screening, "FIRST_GUESS", 8)
    assert screened_values(X, 4)[0] == pytest.approx(exact_values(X, 4), rel=0.01)


@pytest.mark.parametrize("block_entries", [10**6, 1500])
def test_the_fit_is_as_good_as_one_that_starts_from_every_row(monkeypatch, block_entries):
    usage = usage_of_matrix(uneven_blocks(1), programs=12)
    corpus = fs.read_corpus(usage, block_entries=block_entries)
    screened = fs.score(corpus, [(1, 4)]).rounds[0]
    monkeypatch.setattr(screening, "LEAST_SAVING", 2)
    assert screened.fidelity == pytest.approx(
        fs.score(corpus, [(1, 4)]).rounds[0].fidelity, abs=1e-4
    )


@given(st.floats(1e-3, 1e7), st.integers(1, 3))
def test_a_filter_knows_an_eigenvalue_from_its_growth(edge, degree):
    filter, eigenvalues = Filter(edge, degree), edge * np.array([1, 1.1, 3, 50])
    factors = [eigenvalues - filter.root(number) for number in range(degree)]
    growth = filter.scale() * np.prod(factors, axis=0)
    assert filter.eigenvalues(growth) == pytest.approx(eigenvalues)


@given(st.integers(0, 2**32))
def test_thinning_drops_most_entries_and_almost_none_of_the_squares(seed):
    rng = np.random.default_rng(seed)
    X = rng.choice([0, 0.001, 0.002, 1], (40, 30)) * rng.uniform(0.5, 1, (40, 30))
    problem = problem_of(Block.unnamed(sp.csr_array(X.astype(np.float32))), View("fit", salt(0)))
    thin = thinned(problem)
    assert thin.whole is problem and len(thin.X.data) < 0.5 * len(problem.X.data)
    assert np.square(thin.X.data).sum() >= 0.999 * np.square(problem.X.data).sum()
    assert (thin.X.matrix(30) != thin.XT.matrix(40).T).nnz == 0
    assert without_faint(sp.csr_array(X.astype(np.float32))).nnz == len(thin.X.data)


def test_the_last_iterations_fit_the_faint_entries_too():
    X = np.outer([1] * 5 + [0.005] * 40, np.linspace(0.5, 1, 12)) * np.linspace(1, 2, 45)[:, None]
    nmf = fs.NMF(1, random_state=0)
    assert nmf.fit_transform(X) @ nmf.components_ == pytest.approx(X, rel=1e-3)
