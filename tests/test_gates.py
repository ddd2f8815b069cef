"""Requirements, and comparison with last night."""

import json

import pytest

import factorscore as fs

PLANTED = ["--min-occurrences", "4", "2", "--k", "2", "1"]
BANK = ["--min-occurrences", "4", "--k", "10"]


@pytest.mark.parametrize(
    ("requirement", "status"),
    [
        ("auc>=0.85", 0),
        ("AUC < .85", 3),
        ("reach==50%", 0),
        ("2:fidelity<=1e-3", 0),
        ("2:auc>=0", 3),
        ("2:auc!=0", 3),
        ("entries==68", 0),
        ("1:entries==60", 0),
        ("programs>2", 3),
        ("run:uses_explained>0.99", 0),
        ("uses_explained>0.99", 3),
        ("acu>=0.85", 2),
        ("3:auc>0", 2),
        ("0:auc>0", 2),
        ("overall_auc>0.5", 2),
        ("auc=1", 2),
        ("auc>=__import__('os').getpid()", 2),
    ],
)
def test_requirements(cli, planted, tmp_path, requirement, status):
    found, _, err = cli("score", planted, *PLANTED, "--require", requirement, "--out", tmp_path)
    assert found == status and (tmp_path / "scorecard.json").exists() == (status != 2)
    assert (requirement in err) == (status != 0)


def test_the_reference_is_the_last_run_that_passed(cli, bank, tmp_path):
    def night(*flags):
        status, out, err = cli(
            "score", bank, *BANK, "--out", tmp_path, "--against", tmp_path, "--json", *flags
        )
        return status, json.loads(out), err

    status, first, err = night()
    assert status == 0 and "nothing to compare against" in err
    for _ in range(2):
        status, card, err = night("--exclude", "CUST-")
        assert (status, card["last_passed"]) == (3, first["run"]) and "CUSTOMER is gone" in err
    assert len(list((tmp_path / "runs").iterdir())) == 2
    assert fs.load(tmp_path).settings["exclude"] == ["CUST-"]
    status, accepted, _ = night("--exclude", "CUST-", "--accept")
    assert (status, accepted["last_passed"]) == (0, accepted["run"]) and len(
        list((tmp_path / "runs").iterdir())
    ) == 1
    assert night("--exclude", "CUST-")[0] == 0


def test_a_reference_that_holds_something_else_is_no_first_night(cli, bank):
    status, _, err = cli("score", bank, "--against", bank)
    assert status == 2 and "not factorscore's" in err


def test_compare_shows_both_sides_and_each_factors_fate(cli, bank, tmp_path):
    fs.score(fs.read_corpus(bank, exclude="LOAN-"), [(4, 9)], out=tmp_path / "old")
    fs.score(fs.read_corpus(bank, exclude="CARD-|ACCT-[A-C]"), [(4, 9)], out=tmp_path / "new")
    status, out, _ = cli(
        "compare", tmp_path / "old", tmp_path / "new", "--json", "--count-drop", "1"
    )
    fates = {row["name"]: row["status"] for row in json.loads(out)["factors"]}
    assert (
        status == 3
        and (fates["CARD"], fates["ACCOUNT"], fates["LOAN"]) == ("gone", "changed", "new")
        and "CUSTOMER" not in fates
    )
    assert "ALARM  CARD is gone" in cli("compare", tmp_path / "old", tmp_path / "new")[1]


def test_compare_sets_models_side_by_side(bank):
    comparison = fs.compare(
        *(fs.score(bank, [(4, 8)], model=model) for model in ("nmf", "word2vec"))
    )
    assert (
        comparison.rounds[0]["model"] == ["nmf", "word2vec"]
        and comparison.rounds[0]["fidelity"][1] is None
    )
    assert "word2vec" in str(comparison) and not comparison.factors
