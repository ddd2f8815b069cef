"""An alarm stays raised until someone accepts it."""

import json
import pickle
import shutil
from pathlib import Path

import pandas as pd
import pytest
from support import write_corpus

import factorscore as fs
from factorscore.monitoring import watch
from factorscore.monitoring.levels import Level, Limits, falls, highest

VERSION_1 = Path(__file__).parent / "data/result-version-1"
ROUND = ["--min-occurrences", "4", "--k", "10"]


def bank_without(bank, folder, pattern):
    usage = pd.read_parquet(bank / "usage.parquet")
    lost = usage["field"].astype(str).str.contains(pattern)
    return write_corpus(folder, usage[~lost], pd.read_parquet(bank / "classes.parquet"))


@pytest.fixture(scope="module")
def broken(bank, tmp_path_factory):
    """The bank, after an extractor has lost its loans."""
    return bank_without(bank, tmp_path_factory.mktemp("broken"), "LOAN-")


@pytest.fixture(scope="module")
def first_night(bank, tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    fs.score(bank, [(4, 10)], out=folder, against=folder)
    return folder


@pytest.fixture
def scores(first_night, tmp_path):
    return shutil.copytree(first_night, tmp_path / "scores")


@pytest.fixture
def night(cli, scores):
    """Score into the folder, and against it unless told otherwise."""

    def run(corpus, *flags, against=scores):
        gate = ["--against", against] if against else []
        status, _, log = cli("score", corpus, *ROUND, "--out", scores, *gate, *flags)
        return status, log

    return run


def card_of(folder):
    return json.loads((folder / "scorecard.json").read_text())


def test_a_slow_loss_is_measured_from_the_best_run(bank, night, scores, tmp_path):
    usage = pd.read_parquet(bank / "usage.parquet").sample(frac=1, random_state=0)
    classes = pd.read_parquet(bank / "classes.parquet")

    def keeping(share):
        return write_corpus(tmp_path / "in", usage.head(int(share * len(usage))), classes)

    assert night(keeping(0.96), "--auc-drop", "1")[0] == 0
    status, log = night(keeping(0.92), "--auc-drop", "1")
    assert status == 3 and "Entries fell by 8.0%" in log and "the best run" in log
    assert night(keeping(0.92), "--accept")[0] == 0
    assert night(keeping(0.89), "--auc-drop", "1")[0] == 0


def test_a_slow_fall_in_auc_is_too():
    nights = [{"1:auc": Level(auc, 0.001, "2027-01-02")} for auc in (0.9, 0.885, 0.87)]
    assert not falls(nights[1], nights[2], 1, Limits())
    assert falls(highest(*nights[:2]), nights[2], 1, Limits()) == {
        "1:auc": "Round 1's AUC fell from 0.900 (the best run, on 2027-01-02) to 0.870, "
        "more than sampling explains."
    }


def test_a_rerun_without_against_does_not_clear_an_alarm(night, broken, scores):
    assert night(broken)[0] == 3
    status, log = night(broken, against=None)
    assert status == 0 and "Not yet accepted" in log and "LOAN is gone" in log
    status, log = night(broken)
    assert status == 3 and "LOAN is gone" in log


def test_a_run_without_against_does_not_forestall_an_alarm(night, broken):
    assert night(broken, against=None)[0] == 0
    assert night(broken)[0] == 3


def test_passing_against_another_folder_does_not_clear_an_alarm(night, broken, tmp_path):
    fs.score(broken, [(4, 10)], out=tmp_path / "other")
    assert night(broken)[0] == 3
    assert night(broken, against=tmp_path / "other")[0] == 0
    assert night(broken)[0] == 3


def test_accepting_a_run_that_misses_a_requirement_accepts_nothing(night, broken, scores):
    good = card_of(scores)["run"]
    assert night(broken, "--accept", "--require", "auc>1")[0] == 3
    assert (card_of(scores)["status"], card_of(scores)["last_passed"]) == ("failed", good)
    assert (scores / good / "factors.parquet").exists()
    assert night(broken)[0] == 3


def test_a_run_with_no_gate_does_not_replace_the_last_that_met_its_requirement(planted, tmp_path):
    fs.score(planted, [(4, 2)], out=tmp_path, require="auc>0.9")
    good = card_of(tmp_path)["run"]
    with pytest.raises(fs.GateError):
        fs.score(planted, [(4, 1)], out=tmp_path, require="factors>1")
    fs.score(planted, [(4, 1)], out=tmp_path)
    assert card_of(tmp_path)["last_passed"] == good
    fs.score(planted, [(4, 2)], out=tmp_path, require="factors>1")
    assert card_of(tmp_path)["last_passed"] == card_of(tmp_path)["run"]


@pytest.mark.parametrize("flags", [[], ["--accept"]])
def test_a_mistyped_reference_is_no_first_night(night, bank, tmp_path, flags):
    (tmp_path / "empty").mkdir()
    for name in ("score", "empty"):
        status, log = night(bank, *flags, against=tmp_path / name)
        assert status == 2 and "holds no result to compare against" in log


def test_the_same_folder_by_another_name_has_its_first_night(cli, planted, tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real")
    flags = ["--out", tmp_path / "real", "--against", f"{tmp_path}/./link/"]
    assert cli("score", planted, *flags)[0] == 0


@pytest.mark.parametrize("lost", ["", "factors.parquet"])
def test_a_deleted_reference_is_no_first_night(night, broken, scores, lost):
    reference = scores / card_of(scores)["run"]
    assert night(broken)[0] == 3
    (reference / lost).unlink() if lost else shutil.rmtree(reference)
    assert night(broken, against=None)[0] == 0
    status, log = night(broken)
    assert status == 2 and "start afresh with --accept" in log
    assert night(broken, "--accept")[0] == night(broken)[0] == 0


def test_a_deleted_scorecard_is_no_first_night(night, broken, scores):
    assert night(broken)[0] == 3
    (scores / "scorecard.json").unlink()
    (scores / "report.html").unlink()
    assert night(broken)[0] == 3 and len(card_of(scores)["history"]) == 3


def test_an_alarm_follows_a_chain_of_dated_folders(cli, broken, scores, tmp_path):
    def next_night(before, name, *flags):
        places = ["--against", tmp_path / before, "--out", tmp_path / name]
        status, _, log = cli("score", broken, *ROUND, *places, *flags)
        return status, "LOAN is gone" in log

    assert next_night("scores", "2") == next_night("2", "3") == next_night("3", "4") == (3, True)
    assert next_night("4", "5", "--accept") == (0, True)
    assert next_night("5", "6") == (0, False)


def test_a_second_config_adds_to_the_gates_of_the_first(cli, planted, tmp_path):
    first, second = tmp_path / "first.toml", tmp_path / "second.toml"
    first.write_text("require = ['programs>2']\nexclude = ['A']\nseed = 1\nk = 2\noverall = true")
    second.write_text("require = ['auc>0']\nexclude = ['A', 'Z']\nseed = 2\noverall = false")
    status, out, _ = cli("score", planted, "--config", first, "--config", second, "--json")
    card = json.loads(out)
    assert status == 3
    assert [gate["requirement"] for gate in card["gates"]] == ["programs>2", "auc>0"]
    settings = [card["settings"][name] for name in ("exclude", "seed", "k", "overall")]
    assert settings == [["A", "Z"], 2, [2], False]


def test_a_config_named_by_an_unset_variable_is_refused(cli, planted):
    assert cli("score", planted, "--config", "")[0] == 2


def test_another_last_model_does_not_silence_the_first_round(bank, broken):
    old = fs.score(bank, [(4, 10), (2, 2)])
    comparison = fs.compare(old, fs.score(broken, [(4, 10), (2, 2)], model="pca"))
    assert comparison.settings == {"model": ["nmf", "pca"]}
    assert any(alarm.startswith("LOAN is gone") for alarm in comparison.alarms)


def test_other_settings_are_not_lost_data_but_need_accepting(night, bank, scores):
    for _ in range(2):
        assert night(bank, "--k", "3")[0] == 3
        assert card_of(scores)["alarms"] == [
            "The settings differ: k was 10, and is now 3. "
            "From round 1 on, scores and factors cannot be checked."
        ]
    assert night(bank, "--k", "3", "--accept")[0] == night(bank, "--k", "3")[0] == 0


def test_dropping_a_round_is_an_alarm(planted, tmp_path):
    fs.score(planted, [(4, 2), (2, 1)], out=tmp_path)
    with pytest.raises(fs.GateError, match="min_occurrences was 4 2, and is now 4; k was 2 1"):
        fs.score(planted, [(4, 2)], against=tmp_path)


def test_another_seed_or_path_is_no_alarm(night, bank, scores, tmp_path):
    assert night(shutil.copytree(bank, tmp_path / "tuesday"), "--seed", "7")[0] == 0
    assert card_of(scores)["comparison"]["settings"] == {"seed": [42, 7]}


def test_python_takes_the_same_gates(broken, scores):
    with pytest.raises(fs.GateError, match="LOAN is gone") as caught:
        fs.score(broken, [(4, 10)], out=scores, against=scores, require="auc>1")
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.failures[0].startswith("Not met: auc>1") and not error.comparison.passed
    assert error.result.fingerprint == fs.load(scores).fingerprint
    fs.score(broken, [(4, 10)], out=scores, against=scores, accept=True)
    assert card_of(scores)["status"] == "accepted"


def test_the_history_says_how_each_night_ended_and_what_it_left_out(
    night, bank, broken, scores, monkeypatch
):
    monkeypatch.setattr(watch, "RUNS_REMEMBERED", 3)
    night(broken)
    night(bank)
    night(broken, "--accept")
    card = card_of(scores)
    failed, mended, accepted = card["history"]
    assert card["history_left_out"] == 1
    assert [run["status"] for run in card["history"]] == ["failed", "passed", "accepted"]
    assert [run["reference"] for run in card["history"]] == [False, True, True]
    assert failed["entries"] == accepted["entries"] == card["corpus"]["entries"] < mended["entries"]
    assert accepted["auc"] == [card["rounds"][0]["auc"]] and accepted["created"] == card["created"]
    assert failed["alarms"] == accepted["alarms"] == card["alarms"] != [] == mended["alarms"]


def test_a_version_1_folder_goes_on_as_out_and_as_reference(planted, tmp_path):
    folder = shutil.copytree(VERSION_1, tmp_path / "scores")
    rounds = [(4, 2), (2, 1)]
    usage = pd.read_parquet(planted / "usage.parquet")
    with pytest.raises(fs.GateError, match="Entries fell"):
        fs.score(usage.head(40), rounds, out=folder, against=folder)
    fs.score(planted, rounds, out=folder, against=folder)
    history = card_of(folder)["history"]
    assert [run["status"] for run in history] == ["passed", "failed", "passed"]
    assert history[0]["created"] == card_of(VERSION_1)["created"]
    assert len(list((folder / "runs").iterdir())) == 1
