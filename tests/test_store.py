"""Stored results: whole or not at all, resumable, and readable by others."""

import json
import multiprocessing
import os
import resource
import shutil
import signal
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pandas as pd
import pytest
from owned import owned_estate, uses
from support import ROUNDS, scores, small_estate, write_corpus

import factorscore as fs
from factorscore.pipeline import fitting
from factorscore.store.folder import Folder
from factorscore.store.loading import open_latest

VERSION_1 = Path(__file__).parent / "data/result-version-1"
VERSION_2 = Path(__file__).parent / "data/result-version-2"


def everything(result):
    tables = [
        {name: owner.tables[name]()[0].to_pydict() for name in owner.tables}
        for owner in (result, *result.rounds)
    ]
    return json.dumps([scores(result), tables], sort_keys=True)


def in_child(job, *arguments):
    """A real process, forked from one that has done the slow imports."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        [
            "factorscore.api.scoring",
            "factorscore.store.checkpoints",
            "scipy.optimize",
            "distributed",
            "duckdb",
            "pytest",
        ]
    )
    (process := context.Process(target=job, args=arguments)).start()
    process.join()
    return process.exitcode


def run_and_die(corpus, out, moment):
    """SIGKILL just before this change to the folder. Without a moment, exit with their number."""
    seen = []

    def count(event, details):
        is_change = event in ("os.rename", "os.remove", "shutil.rmtree") or (
            event == "open" and "w" in str(details[1])
        )
        if is_change and str(details[0]).startswith(str(out)):
            if len(seen) == moment:
                os.kill(os.getpid(), signal.SIGKILL)
            seen.append(event)

    sys.addaudithook(count)
    fs.score(corpus, ROUNDS[:1], seed=2, out=out)
    sys.exit(len(seen))


def run_on_a_full_disk(corpus, out):
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))  # only the report is larger
    with pytest.raises(fs.RunError, match="earlier result is intact"):
        fs.score(corpus, ROUNDS[:1], seed=2, out=out)


@pytest.fixture
def fits_made(monkeypatch):
    made, original = [], fitting.run_chains
    monkeypatch.setattr(
        fitting,
        "run_chains",
        lambda runtime, stages, *rest: made.extend(stages) or original(runtime, stages, *rest),
    )
    return made


@pytest.mark.parametrize("options", [{}, {"model": "pca"}, {"model": "word2vec"}], ids=str)
def test_load_gives_the_result_back(estate, tmp_path, options):
    result = fs.score(
        fs.read_corpus(estate, block_entries=2000),
        [(999, 1), (4, "per-program"), (2, 3)],
        out=tmp_path,
        **options,
    )
    assert everything(fs.load(tmp_path)) == everything(result) and str(fs.load(tmp_path)) == str(
        result
    )


def test_pandas_and_duckdb_read_the_tables(bank, tmp_path):
    result = fs.score(bank, ROUNDS, out=tmp_path)
    card = json.loads((tmp_path / "scorecard.json").read_text())
    assert {"format_version", "settings", "versions", "fingerprint", "timings"} <= set(card)
    assert len(pd.read_parquet(tmp_path / card["run"] / "paragraphs.parquet")) == sum(
        len(r.W) for r in result.rounds
    )
    tables = [f"'{tmp_path / card['run'] / name}.parquet'" for name in ("fields", "factors")]
    query = (
        f"SELECT field FROM {tables[0]} JOIN {tables[1]} USING (round, factor) "
        "WHERE name = 'CARD' AND loading > 0.2"
    )
    assert ("CARD.CARD-NUMBER",) in duckdb.sql(query).fetchall()


def test_a_version_1_result_opens_whole(cli, tmp_path):
    result = fs.load(VERSION_1)
    first, second = result.rounds
    assert (result.corpus.entries, first.auc, first.reach, second.factors) == (
        68,
        1,
        0.5,
        1,
    ) and pd.isna(second.auc)
    assert (
        len(first.W),
        len(first.H),
        len(first.factor_table),
        len(first.top_fields),
        len(second.top_paragraphs),
    ) == (
        12,
        10,
        2,
        10,
        2,
    )
    assert (
        cli("compare", VERSION_1, VERSION_1)[0]
        == cli("report", VERSION_1, "--to", tmp_path / "r.html")[0]
        == 0
    )


def test_a_version_2_result_opens_whole(cli, tmp_path):
    result = fs.load(VERSION_2)
    assert set(result.aggregates["name"]) == {"ACCOUNT", "CARD", "LOAN"}
    sizes = [len(result.table(name)) for name in ("uses", "aggregate_fields", "aggregate_uses")]
    assert sizes == [320, 24, 40] and len(result.domain_programs) == 12
    assert (result.insight["owners"], result.monitoring["status"]) == ("store", "passed")
    assert len(result.rounds[0].H) == 24 and result.rounds[0].auc == result.to_frame()["auc"][1]
    commands = [
        ["report", VERSION_2, "--to", tmp_path / "r.html"],
        ["show", VERSION_2, "ACCOUNT"],
        ["export", VERSION_2, tmp_path / "a.xlsx", tmp_path / "a.mmd"],
    ]
    assert [cli(*command)[0] for command in commands] == [0, 0, 0]
    changed = owned_estate(uses("CARD2", "POST", "ACCOUNT", "store"))
    with pytest.raises(fs.GateError, match=r"ACCOUNT.*new owner from another domain: CARD2"):
        fs.score(changed, [(2, 3)], against=VERSION_2)


def test_version_1s_suggestions_are_ours_and_a_users_table_is_not(planted, tmp_path):
    folder = shutil.copytree(VERSION_1, tmp_path / "scores")
    (old,) = (folder / "runs").iterdir()
    for name in ("suggested.toml", "suggested_classes.parquet"):
        (old / name).write_text("")
    fs.score(planted, out=folder)
    (new,) = (folder / "runs").iterdir()
    assert new != old and not list(new.glob("suggested*"))
    (new / "mine.parquet").write_text("mine")
    with pytest.raises(fs.InputError, match=r"mine\.parquet"):
        fs.score(planted, out=folder)


def test_a_newer_version_is_neither_read_nor_replaced(planted, tmp_path):
    (tmp_path / "scorecard.json").write_text('{"format_version": 3}')
    for attempt in (lambda: fs.load(tmp_path), lambda: fs.score(planted, out=tmp_path)):
        with pytest.raises(fs.InputError, match=r"format version 3.*Upgrade"):
            attempt()


@pytest.mark.parametrize(
    "name", ["notes.txt", "scorecard.json", "report.html", "runs/mine/data.parquet"]
)
def test_a_folder_with_other_files_is_refused_untouched(cli, planted, tmp_path, fits_made, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("mine")
    assert cli("score", planted, "--out", tmp_path)[0] == 2 and not fits_made
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]


def test_a_folder_that_cannot_be_written_is_refused_before_fitting(cli, planted, fits_made):
    status, _, err = cli("score", planted, "--out", planted / "_kind/below")
    assert status == 2 and "Cannot write" in err and not fits_made


@pytest.mark.slow
def test_sigkill_at_20_moments_leaves_the_old_or_the_new_result(bank, tmp_path):
    old, new = (
        everything(fs.score(bank, ROUNDS[:1], seed=seed, out=tmp_path / str(seed)))
        for seed in (1, 2)
    )
    changes = in_child(run_and_die, bank, shutil.copytree(tmp_path / "1", tmp_path / "count"), None)
    found = set()
    for moment in sorted(
        {*range(0, changes - 14, max((changes - 14) // 6, 1)), *range(changes - 14, changes)}
    ):
        out = shutil.copytree(tmp_path / "1", tmp_path / f"killed{moment}")
        assert in_child(run_and_die, bank, out, moment) == -signal.SIGKILL
        found.add((moment, everything(fs.load(out))))
        assert (
            everything(fs.score(bank, ROUNDS[:1], seed=2, out=out))
            == everything(fs.load(out))
            == new
        )
        assert not list(out.rglob("*.npz")) and not list(out.rglob("*.tmp"))
    assert len(found) >= 20 and {result for _, result in found} == {old, new}


def test_a_full_disk_leaves_the_old_result_and_the_fits_for_a_rerun(bank, tmp_path, fits_made):
    old = everything(fs.score(bank, ROUNDS[:1], seed=1, out=tmp_path))
    assert (
        in_child(run_on_a_full_disk, bank, tmp_path) == 0 and everything(fs.load(tmp_path)) == old
    )
    next(tmp_path.rglob("*sample1-0.npz")).write_bytes(b"cut short")
    fits_made.clear()
    resumed = fs.score(bank, ROUNDS[:1], seed=2, out=tmp_path)
    assert len(fits_made) == 1 and everything(resumed) == everything(
        fs.score(bank, ROUNDS[:1], seed=2)
    )
    assert len(list((tmp_path / "runs").iterdir())) == 1


@pytest.mark.parametrize(
    "change", [{}, {"seed": 3}, {"max_iter": 400}, {"rows": 1}, {"block_entries": 4000}], ids=str
)
def test_only_the_same_input_and_settings_resume(tmp_path, fits_made, monkeypatch, change):
    def run(seed=2, max_iter=500, rows=0, block_entries=2000):
        corpus = fs.read_corpus(
            write_corpus(tmp_path / "in", small_estate()[0].iloc[rows:]),
            block_entries=block_entries,
        )
        return fs.score(
            corpus,
            [(4, "per-program"), (2, 2)],
            model="pca",
            seed=seed,
            max_iter=max_iter,
            out=tmp_path / "out",
        )

    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("factorscore.store.writing.RunFolder.publish", lambda *_: 1 / 0)
        run()
    fits_made.clear()
    result = run(**change)
    assert len(fits_made) == (12 if change else 0) and everything(result) == everything(
        run(**change)
    )


def test_fits_resume_on_a_cluster_in_pieces_and_leave_warnings_alone(
    bank, cluster, tmp_path, fits_made, monkeypatch
):
    def run():
        return fs.score(bank, ROUNDS[:1], out=tmp_path, client=cluster.client)

    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("factorscore.store.writing.RunFolder.publish", lambda *_: 1 / 0)
        run()
    fits_made.clear()
    monkeypatch.setattr("factorscore.store.checkpoints.PIECE_BYTES", 1000)
    filters = list(warnings.filters)
    resumed = run()
    assert not fits_made and warnings.filters == filters
    assert everything(resumed) == everything(run())


def test_runs_at_once_never_mix_and_a_reader_sees_whole_results(bank, tmp_path):
    expected = {
        everything(fs.score(bank, ROUNDS[:1], seed=seed, out=tmp_path)) for seed in range(3)
    }
    with ThreadPoolExecutor(3) as pool:
        runs = [
            pool.submit(fs.score, bank, ROUNDS[:1], seed=seed % 3, out=tmp_path)
            for seed in range(6)
        ]
        while not all(run.done() for run in runs):
            assert everything(fs.load(tmp_path)) in expected
    assert {everything(run.result()) for run in runs} == expected and everything(
        fs.load(tmp_path)
    ) in expected


def test_a_result_that_is_replaced_while_it_is_read_says_so(planted, tmp_path):
    fs.score(planted, out=tmp_path)
    result = open_latest(Folder(tmp_path)).result
    assert len(result.table("uses")) == 68
    fs.score(planted, out=tmp_path)
    with pytest.raises(fs.RunError, match="replaced while it was read"):
        result.table("uses")


def test_a_damaged_result_is_an_error(planted, tmp_path):
    fs.score(planted, out=tmp_path)
    next(tmp_path.rglob("fields.parquet")).unlink()
    with pytest.raises(fs.InputError, match="damaged"):
        fs.load(tmp_path)
