"""k auto, per-program rounds, sweeps and the overall AUC."""

import json

import numpy as np
import pandas as pd
import pytest
from support import noisy_blocks, small_estate, usage_of_matrix, write_corpus

import factorscore as fs
from factorscore.models.nmf import block_programs, large_program
from factorscore.pipeline import choice


def chosen_k(X, **options):
    return (
        fs.score(
            fs.read_corpus(usage_of_matrix(X, programs=6), **options), [(1, "auto")], max_iter=1
        )
        .rounds[0]
        .k
    )


def test_auto_finds_the_planted_k():
    for k in (4, 12, 25):
        assert [chosen_k(noisy_blocks(k, seed)) for seed in range(1000, 1010)] == [k] * 10


def test_auto_works_on_blocks():
    assert chosen_k(noisy_blocks(12, seed=7), block_entries=600) == 12


def test_auto_says_when_it_met_its_cap(monkeypatch):
    monkeypatch.setattr(choice, "MOST_K", 5)
    result = fs.score(usage_of_matrix(noisy_blocks(12, seed=7)), [(1, "auto")])
    assert result.rounds[0].k == 5 and "its cap" in str(result)


@pytest.mark.parametrize(
    ("large", "block_entries"),
    [(1000, 10**6), (40, 10**6), (1000, 500)],
    ids=["small", "large", "cut"],
)
def test_each_program_gets_its_own_k(monkeypatch, large, block_entries):
    monkeypatch.setattr(block_programs, "LARGE_PROGRAM", large)
    usage = pd.concat(
        usage_of_matrix(noisy_blocks(k, seed=k, noise=0.03)).assign(program=f"K{k}")
        for k in (2, 3, 5)
    )
    round_ = fs.score(
        fs.read_corpus(usage, block_entries=block_entries), [(2, "per-program")]
    ).rounds[0]
    assert round_.table("programs").to_pandas().groupby("program").size().to_dict() == {
        "K2": 2,
        "K3": 3,
        "K5": 5,
    }
    assert round_.auc > 0.9 and round_.stability > 0.95 and round_.distinctness < 0.3


@pytest.mark.parametrize("block_entries", [10**6, 3000], ids=["large", "cut"])
def test_a_large_program_gets_all_its_factors(monkeypatch, block_entries):
    monkeypatch.setattr(block_programs, "LARGE_PROGRAM", 40)
    usage = usage_of_matrix(np.kron(np.eye(140), np.ones((6, 6))))
    corpus = fs.read_corpus(usage, block_entries=block_entries)
    result = fs.score(corpus, [(1, "per-program")])
    assert result.rounds[0].factors == 140 and "cap" not in str(result)


def test_a_program_that_meets_the_cap_says_so(monkeypatch):
    monkeypatch.setattr(block_programs, "LARGE_PROGRAM", 40)
    monkeypatch.setattr(large_program, "MOST_FACTORS", 4)
    result = fs.score(usage_of_matrix(noisy_blocks(8, seed=0)), [(1, "per-program")])
    assert result.rounds[0].factors == 4 and "A program met the cap" in str(result)


def test_a_large_program_is_fitted_on_its_own_rows_and_columns_alone(monkeypatch):
    """Otherwise the cost is quadratic in the number of large programs."""
    shapes, run_here = set(), block_programs.run_here

    def recording(chain, block):
        shapes.add(block.X.shape)
        return run_here(chain, block)

    monkeypatch.setattr(block_programs, "LARGE_PROGRAM", 40)
    monkeypatch.setattr(block_programs, "run_here", recording)
    X = noisy_blocks(5, seed=0)
    usage = pd.concat(usage_of_matrix(X).assign(program=name) for name in "ABC")
    assert fs.score(usage, [(1, "per-program")]).rounds[0].factors == 15
    assert (np.array(list(shapes)) <= X.shape).all() and shapes


def test_per_program_may_come_first_and_twice(estate):
    first, second, third = fs.score(estate, [(2, "per-program"), (2, "per-program"), (1, 3)]).rounds
    assert first.auc > 0.8 and first.uses_explained < second.uses_explained < third.uses_explained


def test_the_overall_auc_prefers_the_recipe_that_sees_inside_programs():
    usage, classes = small_estate(80)
    recipes = [(10, 4)], [(10, 4), (1, "per-program")]
    narrow, full = (
        fs.score(fs.read_corpus(usage, classes), rounds, overall=True) for rounds in recipes
    )
    assert narrow.rounds[0].auc > narrow.overall_auc and full.overall_auc > max(
        0.8, narrow.overall_auc + 0.15
    )
    split = fs.score(fs.read_corpus(usage, classes, block_entries=6000), recipes[1], overall=True)
    assert split.overall_auc == pytest.approx(full.overall_auc, abs=0.01)


def test_the_overall_auc_recounts_occurrences():
    """Each column has just enough uses, so one with a hidden use is not admitted, and scores 0."""
    assert (
        fs.score(
            usage_of_matrix(np.kron(np.eye(4), np.ones((6, 9)))), [(6, 4)], overall=True
        ).overall_auc
        == 0.5
    )


def test_a_sweep_agrees_with_separate_runs(estate, place):
    corpus = fs.read_corpus(estate, **place)
    points = fs.sweep(corpus, [2, 6], [4]).points
    alone = fs.score(corpus, [(4, 6)]).rounds[0]
    assert points[1] == alone and points[0].variance_explained == pytest.approx(
        1 - points[0].fidelity ** 2
    )
    assert points[0].fidelity == pytest.approx(
        fs.score(corpus, [(4, 2)]).rounds[0].fidelity, abs=1e-3
    )


def test_a_sweep_recommends_draws_and_prints(cli, tmp_path):
    corpus = write_corpus(tmp_path / "in", usage_of_matrix(noisy_blocks(6, seed=0)))
    status, out, _ = cli(
        "sweep",
        corpus,
        "--k",
        "2:10:2",
        "--min-occurrences",
        "2",
        "8",
        "--plot",
        tmp_path / "k.svg",
    )
    assert (
        status == 0
        and out.count("Use k = 6: 6 factors stand out") == 2
        and "<svg" in (tmp_path / "k.svg").read_text()
    )
    document = json.loads(cli("sweep", corpus, "--k", "2", "3", "--json")[1])
    assert [point["k"] for point in document["points"]] == [2, 3] and "try larger" in document[
        "recommended"
    ][0]["why"]


def test_a_pca_sweep_picks_the_least_k_for_a_share(bank):
    k = fs.sweep(bank, [4, 12], model="pca", variance=0.7).recommended[0].k
    below, at = (
        fs.score(bank, [(4, n)], model="pca").rounds[0].variance_explained for n in (k - 1, k)
    )
    assert below < 0.7 <= at
