"""Reruns, processes and clusters, and the commands."""

import gc
import json

import pytest
from cobol_trees import extract, program, rows, write_tree
from distributed import Client, LocalCluster
from support import run_command

import factorscore as fs
from factorscore.cobol import extraction, tasks

RECORD = "01 ACCT. 05 ACCT-ID PIC 9(5). 05 ACCT-NAME PIC X(9). 05 ACCT-BAL PIC 9(7)."
PROCEDURE = "P1. ACCEPT ACCT. P2. DISPLAY ACCT-ID ACCT-BAL. P3. MOVE ACCT-NAME TO OWN."
TREE = {f"P{n}.cbl": program(f"P{n}", "COPY K. 01 OWN PIC X.", PROCEDURE) for n in range(6)}
TREE |= {"K.cpy": RECORD, "Q.cbl": program("Q", "01 A PIC X. COPY LATER.", "DISPLAY A B.")}


def everything(found):
    return {name: rows(found, name, *found.table(name).columns) for name in extraction.TABLES}


@pytest.mark.parametrize(
    ("change", "read"),
    [
        ({}, 0),
        ({"P1.cbl": TREE["P1.cbl"] + "P4. DISPLAY OWN."}, 1),
        ({"K.cpy": RECORD + " 05 ACCT-NEW PIC X."}, 7),
        ({"LATER.cpy": "01 B PIC X."}, 2),
        ({"A/P0.cbl": TREE["P0.cbl"]}, 1),
        ({"P2.cbl": None}, 0),
    ],
)
def test_a_rerun_reads_only_what_changed(change, read, tmp_path):
    assert extract(tmp_path, TREE).files_read == len(TREE)
    for name, text in change.items():
        if text is None:
            (tmp_path / "source" / name).unlink()
    again = extract(tmp_path, {name: text for name, text in change.items() if text})
    assert again.files_read == read
    assert everything(again) == everything(fs.extract(tmp_path / "source", tmp_path / "fresh"))


def test_a_rerun_after_the_state_is_damaged(tmp_path):
    expected = everything(extract(tmp_path, TREE))
    for suffix in ("uses", "facts", "json"):
        for path in (tmp_path / "out/.extract").glob(f"*.{suffix}"):
            path.write_bytes(path.read_bytes()[:20])
        assert everything(extract(tmp_path, {})) == expected


@pytest.mark.parametrize("inside", ["tables", "."])
def test_the_output_may_lie_in_the_tree(inside, tmp_path):
    source = write_tree(tmp_path, TREE)
    first = everything(fs.extract(source, source / inside))
    assert everything(fs.extract(source, source / inside)) == first


def test_batches_processes_and_clusters_give_the_same(tmp_path, monkeypatch):
    expected = everything(extract(tmp_path, TREE))
    monkeypatch.setattr(extraction, "BATCH_BYTES", 300)
    monkeypatch.setattr(tasks, "PROCESSES_FROM", 0)
    assert everything(fs.extract(tmp_path / "source", tmp_path / "processes")) == expected
    with (
        LocalCluster(1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        found = fs.extract(tmp_path / "source", tmp_path / "cluster", client=client)
    assert everything(found) == expected


def test_scoring_a_tree_from_python(tmp_path, monkeypatch):
    source = write_tree(tmp_path / "source", TREE)
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "temporary"))
    with pytest.warns(UserWarning, match="unresolved-name: B"):
        corpus = fs.read_corpus(source)
    gc.collect()
    kept = fs.score(fs.extract(source, tmp_path / "out"), rounds=[(2, 2)])
    assert fs.score(corpus, rounds=[(2, 2)]).rounds[0].fidelity == kept.rounds[0].fidelity
    assert corpus.title == str(source)
    del corpus
    gc.collect()
    assert not list((tmp_path / "temporary").iterdir())


def test_the_commands(tmp_path):
    source = write_tree(tmp_path / "source", TREE)
    done = run_command("extract", source, tmp_path / "out")
    assert "7 programs" in done.stdout
    assert "missing-copybook: LATER. Add their folders with --copybooks." in done.stdout
    done = run_command("score", source, "--only", "P*", "--extract-to", tmp_path / "out", "--json")
    assert json.loads(done.stdout)["corpus"]["programs"] == 6
    assert "6 programs" in done.stderr
    done = run_command("score", tmp_path / "out", "--only", "P*")
    assert done.returncode == 2
    assert "--only applies only when" in done.stderr


def test_a_result_from_source_stores_the_problems(cli, tmp_path):
    source = write_tree(tmp_path / "source", TREE)
    assert cli("score", source, "--out", tmp_path / "scores")[0] == 0
    problems = fs.load(tmp_path / "scores").table("problems").to_pylist()
    found = [(row["kind"], row["file"], row["subject"]) for row in problems]
    assert ("missing-copybook", "Q.cbl", "LATER") in found
