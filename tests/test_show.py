"""The summary of a result, and looking a name up in it."""

import json
from pathlib import Path

import pandas as pd
import pytest
from owned import ROUNDS, owned_estate, uses

import factorscore as fs

VERSION_1 = Path(__file__).parent / "data/result-version-1"
ODD = "[red]<b>\x1b[2J:.*"


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """LOAN3 has its own name for a field of the loan, which a class joins."""
    usage = owned_estate(uses(ODD, "MAIN/STEP", "CARD", "write"))
    own = (usage["program"] == "LOAN3") & (usage["field"] == "LOAN.LOAN-F0")
    usage.loc[own, "field"] = "LOAN3:WS.AMOUNT"
    classes = pd.DataFrame({"field": ["LOAN3:WS.AMOUNT", "LOAN.LOAN-F0"], "class": "LOAN.SUM"})
    folder = tmp_path_factory.mktemp("shown")
    fs.score(fs.read_corpus(usage, classes, block_entries=150), ROUNDS, out=folder)
    return folder


def only(result, name, kind=None):
    (subject,) = fs.show(result, name, kind=kind).subjects
    return subject


def test_the_summary_leads_with_aggregates_owners_and_domains(stored):
    text = " ".join(str(fs.load(stored)).split())
    order = [
        "Aggregates",
        "its owners",
        "stored by ACCOUNT1",
        "Domains",
        "of migration",
        "Scorecard",
    ]
    assert sorted(order, key=text.index) == order


def test_the_summary_says_when_owners_are_unknown():
    text = str(fs.score(owned_estate().drop(columns="access"), ROUNDS))
    assert "Owners are unknown" in text and "stored by" not in text


def test_config_files_hand_over_their_decisions_and_the_later_wins(cli, tmp_path):
    owned_estate().to_csv(tmp_path / "usage.csv", index=False)
    first, second = tmp_path / "first.toml", tmp_path / "second.toml"
    first.write_text("[[rename]]\nfield='CARD-F0'\nname='Old'\n[[dismiss]]\nfield='NO-MORE'")
    second.write_text("k = 3\n[[rename]]\nfield='CARD-F1'\nname='Plastic'")
    status, out, err = cli("score", tmp_path / "usage.csv", "--config", first, "--config", second)
    assert status == 0 and "\n  Plastic " in out
    assert "'NO-MORE' had no effect" in out and "'NO-MORE' had no effect" in err
    first.write_text("[[rename]]\nfield='CARD-F0'")
    status, _, err = cli("score", tmp_path / "usage.csv", "--config", first)
    assert status == 2 and "first.toml: A [[rename]] decision takes" in err


def test_an_aggregate_has_all_its_fields_and_users_and_a_domain_its_borders(stored):
    aggregate, domain = fs.show(stored, " account ").subjects
    programs = aggregate.tables["programs"].set_index("program")
    assert list(programs.index) == ["ACCOUNT1", "ACCOUNT2", "ACCOUNT3", "ACCOUNT4", "CARD2"]
    assert programs["is_owner"].tolist() == [True, False, False, False, False]
    assert programs.loc["CARD2", "domain"] == "Card" and aggregate.facts["domain"] == "Account"
    assert (len(aggregate.tables["fields"]), len(aggregate.tables["uses"])) == (8, 14)
    assert domain.tables["programs"]["program"].tolist() == list(programs.index[:4])
    flows = domain.tables["used_by_others"][["domain", "kind", "aggregate"]]
    assert flows.to_numpy().tolist() == [["Card", "read", "ACCOUNT"]]


def test_a_program_and_a_paragraph(stored):
    program = only(stored, "CARD2")
    assert (program.facts["domain"], program.facts["paragraphs"]) == ("Card", 4)
    assert set(program.tables["aggregates"]["aggregate"]) == {"ACCOUNT", "CARD"}
    for name in ("CARD2:CHECK", "check"):
        paragraph = only(stored, name)
        assert paragraph.name == "CARD2:CHECK"
        assert paragraph.tables["fields"]["aggregate"].tolist() == ["ACCOUNT"] * 8
    assert only(stored, "SAVE").tables["paragraphs"]["program"].tolist() == [
        "ACCOUNT1",
        "CARD1",
        "LOAN1",
    ]


@pytest.mark.parametrize("name", ["LOAN3:WS.AMOUNT", "WS.AMOUNT", "amount", "LOAN.SUM", "LOAN-F0"])
def test_a_field_goes_by_any_of_its_names(stored, name):
    field = only(stored, name)
    assert field.facts == {"programs": 4, "paragraphs": 13}
    assert field.tables["columns"][["field", "aggregate"]].to_numpy().tolist() == [
        ["LOAN.SUM", "LOAN"]
    ]


def test_names_stay_text(cli, stored):
    for name in (ODD, f"{ODD}:STEP", "CARD"):
        status, out, _ = cli("show", stored, name)
        assert status == 0 and "[red]<b>\\x1b[2J:.*" in out and "\x1b" not in out
    assert "<b>" not in fs.show(stored, ODD)._repr_html_()


def test_a_folder_a_loaded_result_and_json_agree(cli, stored):
    for name in ("LOAN", "LOAN1", "LOAN1:SAVE", "AMOUNT"):
        printed = json.loads(cli("show", stored, name, "--json")[1])
        assert printed == fs.show(fs.load(stored), name).to_dict()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["ACOUNT"], "Did you mean 'ACCOUNT'"),
        (["CARD2", "--kind", "field"], "No field is called 'CARD2'"),
        (["CARD2", "--kind", "record"], "--kind is one of"),
        ([" "], "Give a NAME"),
        (["\udcff"], "is called"),
    ],
)
def test_an_unknown_name_is_a_short_error(cli, stored, arguments, words):
    status, _, err = cli("show", stored, *arguments)
    assert status == 2 and words in err


def test_a_result_without_its_long_lists_shows_what_it_has(stored):
    profile = fs.show(fs.load(stored, loadings=False), "CARD2:CHECK")
    assert "was left out" in profile.notes[0]
    assert profile.subjects[0].tables["aggregates"]["aggregate"].tolist() == ["ACCOUNT"]


@pytest.mark.parametrize(
    ("name", "kind"), [("A", "program"), ("A:P0", "paragraph"), ("F5", "field")]
)
def test_a_version_1_result_shows_its_factors(name, kind):
    profile = fs.show(VERSION_1, name)
    assert profile.subjects[0].kind == kind and len(profile.subjects[0].tables["factors"])
    assert "format version 1" in str(profile)
