"""fs.NMF, on matrices in memory and on Dask arrays."""

import dask
import dask.array as da
import numpy as np
import pytest
import scipy.sparse as sp
import sparse
from sklearn import decomposition
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import noisy_blocks

import factorscore as fs
from factorscore.estimator import chunked

X = noisy_blocks(6, seed=2).astype(float)


def in_chunks(convert=sparse.COO.from_numpy, chunks=(25, -1)):
    return da.from_array(X, chunks=chunks).map_blocks(convert)


def error(W, H):
    return np.linalg.norm(X - np.asarray(W) @ H)


@parametrize_with_checks([fs.NMF()])
def test_it_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


def test_it_matches_scikit_learn_transforms_and_is_searchable():
    ours, theirs = fs.NMF(6, random_state=0), decomposition.NMF(6, init="nndsvda")
    our_error, their_error = (error(m.fit_transform(X), m.components_) for m in (ours, theirs))
    assert our_error <= 1.001 * their_error
    assert ours.score(X) == pytest.approx(1 - our_error**2 / X.sum(), abs=1e-3)
    W = np.random.default_rng(0).random((3, 6))
    assert ours.transform(sp.csr_array(ours.inverse_transform(W))) == pytest.approx(W, abs=1e-3)
    search = GridSearchCV(fs.NMF(), {"n_components": [1, 6]}, cv=2)
    assert search.fit(X).best_params_ == {"n_components": 6}


@pytest.mark.parametrize("matrix", [X, in_chunks()], ids=["in memory", "chunked"])
def test_a_fit_that_is_cut_short_warns(matrix):
    with pytest.warns(ConvergenceWarning, match="2 iterations"):
        fs.NMF(6, max_iter=2).fit(matrix)


@pytest.mark.parametrize("output", ["polars", "pandas"])
def test_the_score_does_not_depend_on_the_output(output):
    nmf = fs.NMF(6, random_state=0).set_output(transform=output).fit(X)
    assert list(nmf.transform(X).columns) == [f"nmf{i}" for i in range(6)]
    assert nmf.score(X) == fs.NMF(6, random_state=0).fit(X).score(X)


@pytest.mark.parametrize(
    "matrix",
    [
        in_chunks(),
        in_chunks(sp.csr_array, chunks=(40, 30)),
        in_chunks(np.asarray, chunks=-1),
        in_chunks(np.asarray, chunks=((50, 0, len(X) - 50), -1)),
        in_chunks(np.asarray)[da.ones(len(X), chunks=25) > 0],
    ],
    ids=["sparse.COO", "SciPy in tiles", "one dense chunk", "an empty chunk", "unknown heights"],
)
def test_a_dask_array_gives_the_fit_of_the_same_matrix_in_memory(matrix):
    here, there = fs.NMF(6, random_state=0), fs.NMF(6, random_state=0)
    W, chunked_W = here.fit_transform(X), there.fit_transform(matrix)
    assert there.components_ == pytest.approx(here.components_, abs=2e-3)
    assert isinstance(chunked_W, da.Array) and chunked_W.compute() == pytest.approx(W, abs=1e-2)
    transformed = there.transform(matrix)
    assert isinstance(transformed, da.Array) and transformed.shape[1] == 6
    assert transformed.compute() == pytest.approx(there.transform(X), abs=1e-3)
    assert there.score(matrix) == pytest.approx(here.score(X), abs=1e-5)


def test_a_dask_array_is_never_gathered(monkeypatch):
    heights, join_chunks = set(), chunked.join_chunks

    def recording(chunks):
        heights.add(join_chunks(chunks).shape[0])
        return join_chunks(chunks)

    def no_compute(*_, **__):
        raise AssertionError("a stray compute")

    monkeypatch.setattr(chunked, "join_chunks", recording)
    with dask.config.set(scheduler=no_compute):
        nmf = fs.NMF(6).fit(in_chunks())
        nmf.inverse_transform(nmf.transform(in_chunks()))
    assert max(heights) == 25


def test_bad_dask_arrays_are_refused():
    with pytest.raises(fs.InputError, match="negative values"):
        fs.NMF().fit(da.from_array(X - 1, chunks=25))
    with pytest.raises(fs.InputError, match="takes a matrix"):
        fs.NMF().fit(da.ones(5))
    with pytest.raises(ValueError, match="features"):
        fs.NMF().fit(X).transform(da.ones((5, 3)))


def test_a_corpus_matrix_is_fitted_and_scored_on_its_cluster(estate, cluster):
    corpus = fs.read_corpus(estate, block_entries=3000, client=cluster.client)
    nmf = fs.NMF(6, random_state=0)
    W = nmf.fit_transform(corpus.matrix)
    assert len(cluster.client.futures_of(W)) == corpus.matrix.numblocks[0] > 1
    on_threads = fs.NMF(6, random_state=0).fit(fs.read_corpus(estate, block_entries=3000).matrix)
    assert np.array_equal(nmf.components_, on_threads.components_)
    for loadings in (W, nmf.transform(corpus.matrix)):
        round_ = fs.score_factors(corpus, loadings, nmf.components_)
        assert round_.variance_explained == pytest.approx(nmf.score(corpus.matrix), abs=1e-3)


def test_it_works_in_a_dask_ml_pipeline_and_search():
    from dask_ml import model_selection, preprocessing

    pipeline = make_pipeline(fs.NMF(6, random_state=0), preprocessing.StandardScaler())
    standardised = pipeline.fit(in_chunks()).transform(in_chunks())
    assert isinstance(standardised, da.Array)
    assert standardised.std(axis=0).compute() == pytest.approx(1, abs=0.01)
    search = model_selection.GridSearchCV(fs.NMF(), {"n_components": [1, 6]}, cv=2)
    assert search.fit(in_chunks()).best_params_ == {"n_components": 6}
