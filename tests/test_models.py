"""One suite for all models, then what is particular to each."""

import math

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn import decomposition
from support import noisy_blocks, scores, usage_of, usage_of_matrix

import factorscore as fs

MODELS = {
    "nmf": {},
    "pca": {"model": "pca"},
    "sgd": {"model": "pca", "solver": "sgd"},
    "word2vec": {"model": "word2vec", "max_iter": 25},
    "custom": {"model": decomposition.TruncatedSVD()},
}
X = noisy_blocks(6, seed=2)
USAGE = usage_of_matrix(X, programs=4)


@pytest.fixture(params=MODELS)
def model(request):
    return MODELS[request.param]


def test_each_model_finds_structure_and_gives_reasons_for_what_it_cannot_score(model):
    result = fs.score(USAGE, [(2, 6)], **model)
    round_ = result.rounds[0]
    assert round_.auc > 0.8 and 0.3 < round_.stability <= 1 and round_.class_share > 0.9
    assert (
        round_.auc_no_factors == fs.score(USAGE, [(2, 1)]).rounds[0].auc_no_factors
    )  # the same hidden cells
    assert {key for key, value in round_.to_dict().items() if value is None} == set(
        round_.undefined
    )
    assert math.isnan(round_.fidelity) == (round_.model == "word2vec")
    nearest = set(fs.related(result, "F0000", top=3)["field"])
    same_record = {f"F{j:04d}" for j in np.flatnonzero(np.corrcoef(X.T)[0] > 0.5)}
    assert len(nearest) == 3 and nearest < same_record


def test_each_model_is_identical_on_threads_and_on_a_cluster(model, cluster):
    corpus = fs.read_corpus(USAGE, block_entries=len(USAGE) // 3)
    here, there = (
        fs.score(corpus, [(2, 6)], client=client, **model) for client in (None, cluster.client)
    )
    assert scores(here) == scores(there) and here.rounds[0].auc > 0.8


def test_the_model_applies_to_the_last_round(bank, model):
    first, last = fs.score(bank, [(4, 5), (2, 3)], **model).rounds
    assert first == fs.score(bank, [(4, 5)]).rounds[0] and (last.model == "nmf") == (not model)


@pytest.mark.parametrize("block_entries", [10**6, 300])
def test_pca_is_the_exact_answer(block_entries):
    round_ = fs.score(
        fs.read_corpus(USAGE, block_entries=block_entries), [(1, 5)], model="pca"
    ).rounds[0]
    exact = decomposition.PCA(5, svd_solver="full").fit(X)
    H = (
        round_.H.astype({"field": str})
        .pivot(index="factor", columns="field", values="loading")
        .fillna(0)
        .to_numpy()
    )
    assert round_.facts["variances"] == pytest.approx(exact.explained_variance_, rel=1e-4)
    assert round_.variance_explained == pytest.approx(
        exact.explained_variance_ratio_.sum(), rel=1e-4
    )
    assert exact.components_ == pytest.approx(H, abs=2e-3) and round_.distinctness < 1e-5
    error = np.linalg.norm(X - exact.inverse_transform(exact.transform(X))) / np.linalg.norm(X)
    assert (
        round_.fidelity == pytest.approx(error, rel=1e-4)
        and round_.facts["subspace_agreement"] > 0.9
    )
    by_sgd = fs.score(
        fs.read_corpus(USAGE, block_entries=block_entries), [(1, 5)], **MODELS["sgd"]
    ).rounds[0]
    assert (
        by_sgd.variance_explained > 0.95 * round_.variance_explained and by_sgd.distinctness < 1e-5
    )


def test_an_estimator_that_cannot_do_the_job_is_refused(monkeypatch):
    with pytest.raises(fs.InputError, match="FastICA could not factorise"):
        fs.score(USAGE, [(2, 3)], model=decomposition.FastICA())
    monkeypatch.setattr(
        "factorscore.runtime.threads.Threads.memory_for_each", lambda *_: len(USAGE) * 300
    )
    with pytest.raises(fs.InputError, match="use a built-in model"):
        fs.score(USAGE, [(2, 60)], model=decomposition.NMF())


@pytest.mark.parametrize("block_entries", [10**6, 1000])
def test_score_factors_on_our_own_factors_gives_our_scores(estate, block_entries):
    corpus = fs.read_corpus(estate, block_entries=block_entries)
    ours, columns = fs.score(corpus, [(4, 5)]).rounds[0], corpus.columns().query("occurrences >= 4")
    W = ours.W.pivot(index=["program", "paragraph"], columns="factor", values="loading").reindex(
        pd.MultiIndex.from_frame(corpus.paragraphs())
    )
    H = ours.H.pivot(index="factor", columns="field", values="loading").reindex(
        columns=columns["field"]
    )
    given = fs.score_factors(corpus, W.fillna(0) * 3, sp.csr_array(H.fillna(0) / 3))
    keys = (
        "min_occurrences",
        "fidelity",
        "coverage",
        "focus",
        "distinctness",
        "reach",
        "class_share",
    )
    assert [getattr(given, key) for key in keys] == pytest.approx(
        [getattr(ours, key) for key in keys], abs=1e-6
    )
    chunked = [da.from_array(side.fillna(0).to_numpy(), chunks=(70, 4)) for side in (W, H)]
    assert fs.score_factors(corpus, *chunked).scores == pytest.approx(given.scores, abs=1e-6)
    assert "refits" in given.undefined["auc"]
    with pytest.raises(fs.InputError, match="W must be"):
        fs.score_factors(corpus, W[:5], H)


def test_planted_outliers_are_found_with_their_fields():
    rows = [
        (f"G{r}", f"P{i}", f"R{r}.F{j}") for r in range(4) for i in range(12) for j in range(10)
    ]
    rows = [row for row in rows if row[:2] != ("G1", "P3") or row[2] > "R1.F2"] + [
        ("G0", "P0", f"R{r}.F5") for r in (1, 2, 3)
    ]
    outliers = fs.score(usage_of(rows), [(4, 4)]).outliers
    added, removed = (
        outliers[outliers[rank] == 1].iloc[0] for rank in ("error_rank", "missing_rank")
    )
    assert (added["program"], added["paragraph"], sorted(added["unexpected_fields"])) == (
        "G0",
        "P0",
        ["R1.F5", "R2.F5", "R3.F5"],
    )
    assert (removed["paragraph"], sorted(removed["missing_fields"])) == (
        "P3",
        ["R1.F0", "R1.F1", "R1.F2"],
    )
