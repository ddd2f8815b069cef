"""CardDemo and CBSA, when FACTORSCORE_CORPORA names their folder."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import decomposition

import factorscore as fs

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))
import baseline
from parity import shortfalls

BASELINE_MEANS = json.loads((Path(__file__).parent / "data/baseline-means.json").read_text())
RECORDS = {"ACCOUNT-RECORD", "CUSTOMER-RECORD", "CARD-RECORD", "TRAN-RECORD", "SEC-USER-DATA"}


def mean_scores(corpus, rounds, seeds=10, **options):
    frames = [
        fs.score(corpus, rounds, seed=seed, **options).to_frame().select_dtypes("number")
        for seed in range(seeds)
    ]
    return pd.concat(frames).groupby("round").mean().to_dict("records")


@pytest.mark.parametrize("name", BASELINE_MEANS)
def test_parity_with_the_baseline(corpora, name):
    assert not shortfalls(
        mean_scores(fs.read_corpus(corpora / name), [(4, 30), (2, 10)]), BASELINE_MEANS[name]
    )


def test_scikit_learns_nmf_as_a_model_is_at_parity(carddemo):
    ours = mean_scores(carddemo, [(4, 30)], model=decomposition.NMF(init="nndsvda", max_iter=500))
    assert not shortfalls(ours, BASELINE_MEANS["carddemo-core"][:1])


@pytest.mark.parametrize("name", BASELINE_MEANS)
def test_the_baselines_factors_get_the_baselines_scores(corpora, name):
    corpus = baseline.load(corpora / name)
    admitted, residual, W, H, facts = next(baseline.rounds(corpus, [(4, 30)], seed=0))
    expected = baseline.factor_scores(residual, W, H, corpus.holds[:, admitted]) | {
        key: facts[key] for key in ("fidelity", "class_share")
    }
    given = fs.score_factors(corpora / name, W, H)
    assert {key: getattr(given, key) for key in expected} == pytest.approx(expected, abs=1e-6)


def test_carddemos_records_are_shared_and_its_commarea_is_a_hub(carddemo):
    table = fs.score(carddemo).rounds[0].factor_table
    kinds = table.groupby("kind")["record"].agg(
        lambda records: {record.split(" + ")[0] for record in records}
    )
    assert kinds["shared record"] >= RECORDS and kinds["hub"] == {"CARDDEMO-COMMAREA"}


def test_cbsas_error_handlers_are_one_clone_group(corpora):
    table = fs.score(corpora / "cbsa").rounds[0].factor_table
    handlers = table[table["clone_group"] == 1]
    assert len(handlers) >= 9 and handlers["record"].str.startswith("ABNDINFO-REC").all()


def test_pca_agrees_with_the_exact_answer(carddemo):
    X = carddemo.matrix.compute().todense()[:, (columns := carddemo.columns())["occurrences"] >= 4]
    exact, round_ = (
        decomposition.PCA(30, svd_solver="full").fit(X.astype(float)),
        fs.score(carddemo, [(4, 30)], model="pca").rounds[0],
    )
    assert round_.facts["variances"] == pytest.approx(exact.explained_variance_, rel=1e-4)
    H = round_.H.pivot(index="factor", columns="field", values="loading").reindex(
        columns=columns.query("occurrences >= 4")["field"]
    )
    before_gap = 10 + np.argmax(exact.explained_variance_[9:-1] / exact.explained_variance_[10:])
    assert (
        np.linalg.svd(H.fillna(0).to_numpy()[:before_gap] @ exact.components_[:before_gap].T)[
            1
        ].min()
        > 0.9999
    )


@pytest.mark.parametrize(("model", "least"), [("pca", 0.91), ("word2vec", 0.90)])
def test_the_other_models_auc(carddemo, model, least):
    assert mean_scores(carddemo, [(4, 30)], seeds=5, model=model)[0]["auc"] >= least


def test_alarms_are_raised_for_the_right_reasons(corpora, carddemo):
    usage, classes = (
        pd.read_parquet(corpora / f"carddemo-core/{name}.parquet") for name in ("usage", "classes")
    )
    reference, rng = fs.score(carddemo), np.random.default_rng(0)
    spoilt = {
        "Programs fell": usage[usage["program"].isin(usage["program"].unique()[::2])],
        "CUSTOMER-RECORD is gone": usage[
            ~usage["field"].str.contains(":CUSTOMER-RECORD.", regex=False)
        ],
        "AUC fell": usage.assign(
            paragraph=usage.groupby("program")["paragraph"].transform(rng.permutation)
        ),
    }
    for words, table in spoilt.items():
        assert any(
            words in alarm
            for alarm in fs.compare(reference, fs.score(fs.read_corpus(table, classes))).alarms
        )
    assert [fs.compare(reference, fs.score(carddemo, seed=seed)).alarms for seed in range(10)] == [
        []
    ] * 10
