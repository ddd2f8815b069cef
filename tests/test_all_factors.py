"""`k="all"`, as users meet it."""

import os
import signal
import tracemalloc
from pathlib import Path

import dask
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from distributed import WorkerPlugin
from support import TestCluster, noisy_blocks, scores, small_estate, usage_of, usage_of_matrix

import factorscore as fs
from factorscore.corpus.blocks import Block
from factorscore.kernels.hashing import salt
from factorscore.models.base import Shape
from factorscore.models.nmf.growth.model import AllFactors
from factorscore.models.views import Holdout, View
from factorscore.pipeline import fitting
from factorscore.pipeline.settings import default_rounds
from factorscore.runtime.chains import run_here


def in_blocks(entries=1500):
    return fs.read_corpus(*small_estate(), block_entries=entries)


@pytest.fixture(scope="module")
def scores_in_blocks():
    return scores(fs.score(in_blocks()))


@pytest.mark.parametrize(
    ("model", "thresholds", "ks", "rounds"),
    [
        ("nmf", None, None, [(2, "all")]),
        ("nmf", None, ["all"], [(2, "all")]),
        ("nmf", None, [64, "all"], [(4, 64), (2, "all")]),
        ("nmf", None, [8], [(4, 8)]),
        ("nmf", [5], None, [(5, 30)]),
        ("pca", None, None, [(4, 30), (2, 10)]),
    ],
)
def test_all_is_the_default_unless_part_of_a_recipe_is_named(model, thresholds, ks, rounds):
    assert default_rounds(model, thresholds, ks) == rounds


def test_planted_blocks_are_exact(planted):
    (round_,) = fs.score(planted).rounds
    assert (round_.k, round_.min_occurrences, round_.factors) == ("all", 2, 3)
    assert (round_.fidelity, round_.auc) == pytest.approx((0, 1), abs=1e-3)


@pytest.mark.parametrize("block_entries", [10**6, 700])
def test_thirty_equal_blocks_are_exact(block_entries):
    path = Path(__file__).parent / "data" / "equal-blocks.csv"
    (round_,) = fs.score(fs.read_corpus(path, block_entries=block_entries)).rounds
    assert round_.factors == 30 and round_.converged
    assert (round_.fidelity, round_.stability) == pytest.approx((0, 1), abs=1e-3)


@pytest.mark.parametrize("k", [3, 40])
def test_noisy_records_come_first_and_only_they_hold_up(k):
    (round_,) = fs.score(usage_of_matrix(noisy_blocks(k, seed=k))).rounds
    assert np.flatnonzero(round_.factor_table["holds_up"]).tolist() == list(range(k))


def test_a_program_of_noise_gets_one_factor_which_does_not_hold_up(tmp_path):
    fs.generate("random", tmp_path / "random", programs=40)
    (round_,) = fs.score(tmp_path / "random").rounds
    assert round_.factors == 40 and abs(round_.auc - 0.5) < 0.03
    assert not round_.factor_table["holds_up"].any()


def test_independent_shared_cells_get_hardly_a_factor():
    X = np.random.default_rng(0).random((6000, 1500)) < 0.012
    assert fs.score(usage_of_matrix(X, programs=300)).rounds[0].factors <= 10


@pytest.mark.parametrize("block_entries", [10**6, 8])
def test_a_corpus_with_no_factor_says_so(block_entries, tmp_path):
    usage = usage_of([(f"G{i % 3}", f"P{i}", f"F{i % 5}") for i in range(30)])
    result = fs.score(fs.read_corpus(usage, block_entries=block_entries), out=tmp_path)
    assert result.rounds[0].factors == 0 and result.rounds[0].auc == 0.5
    assert "It has no factors" in repr(result) + result._repr_html_()
    assert fs.load(tmp_path).rounds[0].factors == 0


def test_a_refit_sees_only_its_own_entries():
    X = sp.csr_array(noisy_blocks(8, seed=1).astype(np.float32))
    block, holdout = Block.unnamed(X), Holdout("holdout", salt(1), np.uint64(0))
    fits = []
    for view, start in (
        (holdout, block),
        (View("fit", salt(2)), Block.unnamed(holdout.shown(block))),
    ):
        fits.append(run_here(AllFactors().first_stage(0, view, Shape.of(X)), start)[1])
    assert (fits[0].W != fits[1].W).nnz == (fits[0].H != fits[1].H).nnz == 0


@pytest.mark.parametrize("max_iter", [1, 4])
def test_max_iter_is_kept(estate, max_iter):
    (round_,) = fs.score(estate, max_iter=max_iter).rounds
    assert round_.factors and round_.iterations == max_iter and not round_.converged


def test_it_may_follow_another_round_and_be_followed(estate):
    result = fs.score(estate, [(4, 3), (2, "all"), (2, 2)])
    explained = [round_.uses_explained for round_ in result.rounds]
    assert explained[1] > 2 * explained[0] and explained[2] >= explained[1]


def test_blocks_give_what_one_block_gives(scores_in_blocks):
    (whole,), (split,) = scores(fs.score(in_blocks(10**6)))["rounds"], scores_in_blocks["rounds"]
    assert split["auc_neighbours"] == pytest.approx(whole["auc_neighbours"], abs=2e-4)
    assert split["factors"] == pytest.approx(whole["factors"], rel=0.05)
    for key in ("auc", "fidelity", "stability"):
        assert split[key] == pytest.approx(whole[key], abs=0.02)


def test_threads_change_nothing(scores_in_blocks):
    with dask.config.set(num_workers=1):
        assert scores(fs.score(in_blocks())) == scores_in_blocks


def test_a_worker_killed_among_the_waves_changes_nothing(scores_in_blocks, tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "ENTRIES_FOR_TWO_LANES", 0)  # as in a large run

    class DieLate(WorkerPlugin):
        def setup(self, worker):
            self.tasks_left = 20 if worker.name == "w1" else np.inf

        def transition(self, key, start, finish, **_):
            self.tasks_left -= finish == "executing" and key[0] == "fit-blocks"
            if self.tasks_left <= 0:
                os.kill(os.getpid(), signal.SIGKILL)

    with TestCluster(tmp_path, workers=2) as cluster:
        cluster.client.register_plugin(DieLate(), name="die-late")
        assert scores(fs.score(in_blocks(), client=cluster.client)) == scores_in_blocks
        assert cluster.workers[1].poll() == -signal.SIGKILL


def test_a_run_resumes_from_its_fits(scores_in_blocks, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("factorscore.pipeline.run.find_outliers", lambda *_: 1 / 0)
        fs.score(in_blocks(), out=tmp_path)
    started, run_chains = [], fitting.run_chains

    def counting(runtime, stages, *others):
        started.extend(stages)
        return run_chains(runtime, stages, *others)

    monkeypatch.setattr(fitting, "run_chains", counting)
    assert scores(fs.score(in_blocks(), out=tmp_path)) == scores_in_blocks
    assert not started


def test_many_factors_in_one_program_need_nothing_of_size_k_by_k(tmp_path):
    k = 12_000
    record, paragraph, field = np.indices((k, 3, 3)).reshape(3, -1)
    usage = pd.DataFrame({"program": 0, "paragraph": 3 * record + paragraph})
    corpus = fs.read_corpus(usage.assign(field=3 * record + field).astype(str))
    tracemalloc.start()
    result = fs.score(corpus)
    alarms = fs.compare(result, result).alarms
    related = fs.related(result, "0")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.rounds[0].factors == k and result.rounds[0].stability > 0.95
    assert not alarms and set(related["field"]) == {"1", "2"}
    assert peak < 2 * k * k  # bytes: half of one such matrix in float32
