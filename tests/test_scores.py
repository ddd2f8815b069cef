"""The scorecard against its slow twin and its known values."""

import math

import numpy as np
import pytest
import twins
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score
from support import ROUNDS, small_estate

import factorscore as fs
from factorscore.pipeline.fitting import Checkpoints
from factorscore.pipeline.residual import Residual
from factorscore.pipeline.rounds import fit_rounds
from factorscore.pipeline.settings import Settings
from factorscore.runtime.graph import call, each
from factorscore.runtime.threads import Threads
from factorscore.scores.measures.holdout import make_probe
from factorscore.scores.measures.ranking import merged_auc, sort_keys


@pytest.mark.parametrize(
    "rounds", [ROUNDS, [(4, 6), (1, "per-program")]], ids=["global", "per-program"]
)
def test_scores_and_outliers_equal_their_dense_twins(estate, place, rounds):
    dense, result = (
        twins.DenseCorpus(*small_estate()),
        fs.score(fs.read_corpus(estate, **place), rounds),
    )
    assert (result.corpus.paragraphs, result.corpus.columns, result.corpus.entries) == (
        *dense.X.shape,
        dense.X.sum(),
    )
    rebuilt = np.zeros(dense.X.shape)
    for round_ in result.rounds:
        admitted = dense.X * (dense.X.sum(axis=0) >= round_.min_occurrences)
        left, (W, H) = (admitted - rebuilt).clip(0), dense.factors(round_)
        rebuilt += W @ H
        expected = dense.scores(left * (left > 1e-4), W, H) | {
            "explained_by_earlier": 1 - left.sum() / admitted.sum(),
            "uses_admitted": admitted.sum() / dense.X.sum(),
            "uses_explained": rebuilt[dense.X > 0].clip(max=1).mean(),
        }
        if round_.k == "per-program":
            program = np.array([dense.rows[row][0] for row in W.argmax(axis=0)])
            assert all(
                {dense.rows[row][0] for row in np.flatnonzero(w)} == {p}
                for w, p in zip(W.T, program, strict=True)
            )
            expected["distinctness"] = np.triu(H @ H.T * (program[:, None] == program), 1).max()
        assert {key: getattr(round_, key) for key in expected} == pytest.approx(expected, abs=1e-5)
        assert np.linalg.norm(H, axis=1) == pytest.approx(1, abs=1e-5)
        assert (np.diff(np.linalg.norm(W, axis=0)) < 1e-4).all()
        assert min((A / A.max(axis=0))[A > 0].min() for A in (W, H.T)) > 0.99e-6
    outliers, expected = (
        result.outliers.set_index(["program", "paragraph"]),
        dense.outliers(rebuilt, rounds[-1][0]),
    )
    for key in ("error", "missing"):
        assert list(outliers[key].nlargest(20)) == pytest.approx(
            list(expected[key].nlargest(20)), rel=0.03, abs=0.05
        )


@pytest.mark.parametrize("k", [6, "per-program"])
def test_auc_and_stability_equal_their_twins_on_the_same_refits(estate, k):
    corpus, settings = fs.read_corpus(estate), Settings.checked([(2, k)])
    with Threads() as runtime:
        residual = Residual(runtime, corpus.blocks(runtime))
        fitted = next(fit_rounds(residual, settings, Checkpoints(), "", refit=True)).fitted
        block, fits = (
            runtime.fetch(fitted.matrix.blocks[0]),
            [fitted.fit, *(wait() for wait in fitted.refits)],
        )
        full, held_out, *samples = (runtime.fetch(fit.factors[0]) for fit in fits)
    X, layout, probe = block.X.toarray(), block.layout, make_probe(block, fitted.matrix.holdout)
    shown, predicted = (
        fitted.matrix.holdout.shown(block).toarray(),
        (held_out.W @ held_out.H.T).toarray(),
    )
    assert X[probe.hidden].all() and not shown[probe.hidden].any() and not X[probe.partners].any()
    assert shown.sum() == X.sum() - len(probe.hidden.row) == pytest.approx(0.9 * X.sum(), rel=0.02)
    assert layout.program_columns.toarray()[
        layout.program_of_row[probe.partners.row], probe.partners.column
    ].all()
    popularity = np.array(
        [shown[layout.program_of_row == program].sum(axis=0) for program in layout.program_of_row]
    )

    def scoped(factors, fit):
        """With each program's factors on a copy of the columns of its own."""
        H, program = factors.H.toarray().T, fit.summary.program
        return (
            H
            if program is None
            else np.hstack([H * (program == at)[:, None] for at in layout.program_hash])
        )

    round_ = fs.score(corpus, [(2, k)]).rounds[0]
    assert round_.auc == pytest.approx(
        twins.auc(predicted[probe.hidden], predicted[probe.partners]), abs=1e-4
    )
    assert round_.auc_no_factors == pytest.approx(
        twins.auc(popularity[probe.hidden], popularity[probe.partners]), abs=1e-4
    )
    assert round_.auc_anywhere == pytest.approx(
        twins.auc(predicted[probe.hidden], predicted[X == 0][::7]), abs=0.005
    )
    stabilities = [
        twins.matched_cosines(scoped(full, fits[0]), scoped(*pair))
        for pair in zip(samples, fits[2:], strict=True)
    ]
    assert round_.stability == pytest.approx(np.mean(stabilities), abs=1e-6)


@given(
    st.integers(0, 2**32),
    st.sampled_from([0, 1e-6, 1e-3, 1, 1e9]),
    st.sampled_from([-1, 0, 1]),
    st.integers(1, 5),
)
def test_merged_auc_is_exact_however_crowded_the_scores(seed, spread, centre, blocks):
    rng = np.random.default_rng(seed)
    sides = [
        (centre + spread * rng.normal(shift, 1, 3000) * (rng.random(3000) < 0.8)).astype(np.float32)
        for shift in (1, 0)
    ]
    with Threads() as runtime:
        keys = [
            each(
                sort_keys,
                runtime.keep([call(np.copy, part) for part in np.array_split(side, blocks)]),
            )
            for side in sides
        ]
        found = merged_auc(runtime, *runtime.keep_all(*keys))
    assert found.value == pytest.approx(
        roc_auc_score(np.arange(6000) < 3000, np.concatenate(sides)), abs=1e-4
    )


def test_the_standard_error_is_the_spread_of_repeated_samples():
    rng = np.random.default_rng(0)
    with Threads() as runtime:
        draws = [
            runtime.keep_all(*([call(sort_keys, rng.normal(shift, 1, 200))] for shift in (1, 0)))
            for _ in range(150)
        ]
        values, errors = zip(*(merged_auc(runtime, *keys) for keys in draws), strict=True)
    assert np.mean(errors) == pytest.approx(np.std(values), rel=0.15)


@pytest.mark.parametrize("seed", range(25))
def test_planted_blocks_have_their_known_values(planted, seed):
    first, second = fs.score(planted, [(4, 2), (2, 1)], seed=seed).rounds
    known = {
        "auc": 1,
        "fidelity": 0,
        "coverage": 1,
        "stability": 1,
        "distinctness": 0,
        "focus": 1,
        "reach": 0.5,
    }
    known |= {"median_programs": 1.5, "class_share": 0.1}
    assert {key: round(getattr(first, key), 3) for key in known} == known
    assert second.explained_by_earlier == pytest.approx(60 / 68) and math.isnan(second.auc)
    assert set(second.top_fields["field"]) == {f"B:R.F{j}" for j in range(10, 14)}


@pytest.mark.slow
def test_a_random_corpus_scores_as_chance(tmp_path):
    fs.generate("random", tmp_path, programs=300)
    corpus = fs.read_corpus(tmp_path)
    r = fs.score(corpus, [(2, 10)]).rounds[0]
    assert (
        0.49 <= r.auc <= 0.51 and r.fidelity >= 0.99 and r.coverage <= 0.007 and r.stability <= 0.35
    )
    assert (
        r.distinctness <= 0.01 and 0.1 <= r.focus <= 0.2 and r.reach <= 0.3 and r.class_share == 0
    )
    assert 0.49 <= fs.score(corpus, [(2, "per-program")]).rounds[0].auc <= 0.51
    for model in ("pca", "word2vec"):
        assert (
            0.48 <= fs.score(corpus, [(2, 10)], model=model, loadings=False).rounds[0].auc <= 0.52
        )
