"""Odd input gives the right answer or a clear error, never NaN factors or a traceback."""

import json
import math

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support import cells, usage_of, usage_of_matrix, write_corpus

import factorscore as fs

TWO_BLOCKS = np.kron(np.eye(2), np.ones((6, 5)))


def first_round(X, threshold, k, **options):
    return fs.score(usage_of_matrix(X), [(threshold, k)], **options).rounds[0]


def test_k_of_one():
    round_ = first_round(np.kron(np.eye(2), np.ones((6, 5)))[:-1], 1, 1)
    assert (round_.factors, round_.distinctness, round_.fidelity) == (
        1,
        0,
        pytest.approx(math.sqrt(25 / 55), abs=1e-4),
    )


@pytest.mark.parametrize("k", [2, 3, 2000])
def test_an_exact_fit_and_k_above_the_rank(k):
    round_ = first_round(TWO_BLOCKS, 1, k)
    assert (round_.k, round_.factors, round_.converged, round_.fidelity) == (
        k,
        2,
        True,
        pytest.approx(0, abs=1e-5),
    )


def test_a_full_matrix_has_no_auc():
    round_ = first_round(np.ones((5, 4)), 1, 2)
    assert (
        math.isnan(round_.auc)
        and math.isnan(round_.auc_anywhere)
        and "empty cell" in round_.undefined["auc"]
    )
    assert (round_.factors, round_.coverage, round_.reach) == (1, 1, 0)


@pytest.mark.parametrize("solver", ["alternating", "sgd"])
@pytest.mark.parametrize("block_entries", [100, 12])
def test_a_full_matrix_has_no_principal_components(solver, block_entries):
    corpus = fs.read_corpus(usage_of_matrix(np.ones((4, 8))), block_entries=block_entries)
    assert fs.score(corpus, [(1, 3)], model="pca", solver=solver).rounds[0].factors == 0


def test_paragraphs_emptied_by_the_holdout_score_as_ties():
    assert first_round(np.eye(40), 1, 3).auc == 0.5


def test_rounds_with_no_entries_say_why_and_the_run_goes_on():
    nothing_admitted, exact, nothing_left = fs.score(
        usage_of_matrix(TWO_BLOCKS), [(99, 2), (2, 2), (2, 2)]
    ).rounds
    assert (nothing_admitted.entries, exact.entries, nothing_left.entries) == (0, 60, 0)
    assert (
        "99 or more" in nothing_admitted.undefined["auc"]
        and "earlier rounds" in nothing_left.undefined["fidelity"]
    )
    assert nothing_left.explained_by_earlier == pytest.approx(1)


def test_an_entry_past_32_bits_of_cells():
    row = np.arange(600_000) * 66_000 // 600_000
    usage = usage_of(
        {"program": row // 22, "paragraph": row + 10**5, "field": np.arange(600_000) + 10**6}
    )
    usage["program"] += 10**4
    corner = usage_of([(12_999, 165_999 - i, 1_599_999 - j) for i in range(12) for j in range(12)])
    corpus = fs.read_corpus(usage_of(np.vstack([usage, corner])))
    matrix = corpus.matrix.compute()
    assert matrix.shape == (66_000, 600_000) and list(matrix.coords[:, -1]) == [65_999, 599_999]
    round_ = fs.score(corpus, [(1, 1)]).rounds[0]
    assert "1599999" in set(round_.top_fields["field"][:12]) and "165999" in set(
        round_.top_paragraphs["paragraph"][:12]
    )


tiny_usage = st.lists(
    st.tuples(st.sampled_from("AB"), st.sampled_from("pqrs"), st.sampled_from("vwxyz")),
    min_size=1,
    max_size=25,
)


@pytest.mark.parametrize(
    ("k", "options"),
    [
        (3, {}),
        ("auto", {}),
        ("per-program", {}),
        (3, {"model": "pca"}),
        (3, {"model": "pca", "solver": "sgd"}),
        (3, {"model": "word2vec"}),
    ],
    ids=str,
)
@example(
    rows=[("A", "s", "v"), ("A", "s", "w")], block_entries=100
)  # nothing is left once it is centred
@given(rows=tiny_usage, block_entries=st.sampled_from([100, 100, 4]))
def test_any_tiny_corpus_has_finite_factors_and_prints(k, options, rows, block_entries):
    corpus = fs.read_corpus(usage_of(rows), block_entries=block_entries)
    assert cells(corpus) == set(rows)
    result = fs.score(corpus, [(1, k)], max_iter=8, overall=block_entries > 4, **options)
    round_ = result.rounds[0]
    assert not round_.factors or np.isfinite([*round_.W["loading"], *round_.H["loading"]]).all()
    assert set(round_.undefined) == {
        key for key, value in round_.to_dict().items() if value is None
    }
    assert json.dumps(result.to_dict(), allow_nan=False) and "AUC" in str(result)


@pytest.mark.parametrize(
    ("change", "flags", "words"),
    [
        (lambda t: t.iloc[:0], [], "has no uses"),
        (lambda t: t.drop(columns="field"), [], "no column 'field'"),
        (lambda t: t.drop(columns="program"), [], "PROGRAM:PARAGRAPH"),
        (
            lambda t: t.assign(field=t["field"].mask(t.index < 3)),
            [],
            "3 rows with a null or empty field",
        ),
        (lambda t: t.assign(field="x" * 5000), [], "limit is 4,096"),
        (None, ["--exclude", "(F"], "not a regular expression"),
        (None, ["--exclude", "F"], "drops every field"),
        (None, ["--min-occurrences", "4", "2", "--k", "3"], "one of each for every round"),
        (None, ["--min-occurrences", "2", "4"], "rises"),
        (None, ["--min-occurrences", *["2"] * 17, "--k", *["2"] * 17], "1 to 16 rounds"),
        (None, ["--k", "0"], "1 or more"),
        (None, ["--k", "many"], "'auto', 'all' or 'per-program'"),
        (None, ["--k", "5000"], "at most 2,048"),
        (None, ["--k", "per-program", "--model", "pca"], "a round of 'nmf'"),
        (None, ["--model", "lda"], "'word2vec', or in Python"),
        (None, ["--solver", "sgd"], "--model pca"),
        (None, ["--max-iter", "0"], "1 or more"),
        (None, ["--block-entries", "0"], "from 1"),
        (None, ["--classes", "absent.csv"], "No table at absent.csv"),
        (None, ["--memory-limit", "4GB"], "--workers"),
        (None, ["--colour"], "Unrecognized arguments"),
    ],
)
def test_bad_input_exits_2_with_one_line(cli, tmp_path, change, flags, words):
    write_corpus(tmp_path, (change or (lambda table: table))(usage_of_matrix(TWO_BLOCKS)))
    status, out, err = cli("score", tmp_path, *flags)
    assert (status, out) == (2, "") and words in err.splitlines()[-1] and "Traceback" not in err


@pytest.mark.parametrize("seed", range(4))
def test_a_tall_matrix_of_low_rank_has_no_factor_twice(seed):
    heights = np.random.default_rng(seed).uniform(1, 2, (600, 1))
    nmf = fs.NMF(12, random_state=seed).fit(np.kron(np.eye(2), heights * np.arange(1, 9)))
    assert np.count_nonzero(nmf.components_.any(axis=1)) == 2
