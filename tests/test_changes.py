"""The programs that came and went, and each aggregate's new and lost users and owners."""

import json

import pandas as pd
import pytest
from owned import ROUNDS, owned_estate, uses

import factorscore as fs
from factorscore.monitoring.comparison import shortened


@pytest.fixture(scope="module")
def old():
    return fs.score(owned_estate(), ROUNDS)


def changes(comparison):
    keys = ("new_users", "lost_users", "new_owners", "lost_owners")
    return {
        row["name"]: {key: row[key] for key in keys if row[key]} for row in comparison.aggregates
    }


def test_the_same_code_has_no_changes(old):
    comparison = fs.compare(old, fs.score(owned_estate(), ROUNDS, seed=1))
    assert comparison.programs == comparison.aggregates == comparison.alarms == []


def test_programs_and_users_that_came_and_went_are_listed(old):
    usage = owned_estate(uses("LOAN2", "PEEK", "ACCOUNT", "read"))
    new = fs.score(usage.replace({"program": {"CARD4": "CARD5"}}), ROUNDS)
    comparison = fs.compare(old, new)
    assert comparison.programs == [
        {"status": "gone", "program": "CARD4", "domain": "Card"},
        {"status": "new", "program": "CARD5", "domain": "Card"},
    ]
    assert changes(comparison) == {
        "ACCOUNT": {"new_users": ["LOAN2"]},
        "CARD": {"new_users": ["CARD5"], "lost_users": ["CARD4"]},
    }
    text = " ".join(str(comparison).split())
    assert comparison.passed and "1 program added: CARD5" in text and "new users LOAN2" in text
    assert shortened(comparison, 1).left_out == {"programs": 1, "aggregates": 1}


def test_a_new_owner_of_the_same_domain_is_no_alarm(old):
    usage = owned_estate().replace({"program": {"LOAN1": "LOAN2", "LOAN2": "LOAN1"}})
    comparison = fs.compare(old, fs.score(usage, ROUNDS))
    assert changes(comparison) == {"LOAN": {"new_owners": ["LOAN2"], "lost_owners": ["LOAN1"]}}
    assert comparison.passed


def test_a_new_owner_from_another_domain_is_an_alarm_even_if_it_moves_there(old):
    stores = [uses("LOAN2", f"POST{n}", "ACCOUNT", "store") for n in range(9)]
    moved = {"pin": [{"program": "LOAN2", "domain": "X"}, {"field": "ACCOUNT-F1", "domain": "X"}]}
    comparison = fs.compare(old, fs.score(owned_estate(*stores), ROUNDS, decisions=moved))
    assert comparison.alarms == [
        "ACCOUNT, of the domain Account, has a new owner from another domain: LOAN2, of Loan."
    ]


def test_a_new_owner_fails_each_night_until_accepted(cli, tmp_path):
    def night(usage, *flags):
        usage.to_csv(tmp_path / "usage.csv", index=False)
        places = ["--out", tmp_path / "scores", "--against", tmp_path / "scores"]
        status, out, _ = cli("score", tmp_path / "usage.csv", "--k", "3", *places, "--json", *flags)
        return status, json.loads(out)

    assert night(owned_estate())[0] == 0
    changed = owned_estate(uses("CARD2", "POST", "ACCOUNT", "store"))
    for _ in range(2):
        status, card = night(changed)
        assert status == 3 and card["comparison"]["aggregates"][0]["new_owners"] == ["CARD2"]
    assert night(changed, "--accept")[0] == night(changed)[0] == 0


def test_merging_or_renaming_aggregates_is_no_alarm(old):
    decisions = {
        "merge": [{"fields": ["CARD-F0", "LOAN-F0"], "name": "Products"}],
        "rename": [{"field": "ACCOUNT-F0", "name": "Ledger"}],
    }
    comparison = fs.compare(old, fs.score(owned_estate(), ROUNDS, decisions=decisions))
    products, merged = comparison.aggregates
    assert products["name"] == merged["into"] == "Products" and products["new_owners"]
    assert merged["status"] == "merged" and comparison.passed


def test_a_merge_does_not_hide_a_program_that_really_starts_to_store(old):
    decisions = {"merge": [{"fields": ["CARD-F0", "LOAN-F0"]}]}
    stores = uses("LOAN1", "POST", "CARD", "store") + uses("CARD1", "POST", "LOAN", "store")
    comparison = fs.compare(old, fs.score(owned_estate(stores), ROUNDS, decisions=decisions))
    assert len(comparison.alarms) == 1 and "new owner from another" in comparison.alarms[0]


def test_an_aggregate_that_is_gone_loses_its_users(old):
    usage = owned_estate()
    comparison = fs.compare(old, fs.score(usage[~usage["field"].str.startswith("LOAN")], ROUNDS))
    (row,) = comparison.aggregates
    assert (row["status"], row["name"], row["lost_owners"]) == ("gone", "LOAN", ["LOAN1"])


def test_losing_the_access_column_is_an_alarm_and_gaining_it_is_not(old):
    blind = fs.score(owned_estate().drop(columns="access"), ROUNDS)
    assert fs.compare(old, blind).alarms == [
        "Owners cannot be compared: the usage table had stores, and now has no access."
    ]
    gained = fs.compare(blind, old)
    assert gained.passed and not gained.aggregates and "now has stores" in gained.notes[0]


def test_results_without_aggregates_say_why(old):
    comparison = fs.compare(old, fs.score(owned_estate(), ROUNDS, model="word2vec"))
    assert "the new result has none" in comparison.notes[0] and not comparison.aggregates
    private = pd.DataFrame({"program": "A", "paragraph": ["P", "Q"], "field": "F"})
    alone = fs.score(private, [(1, 1)])
    assert fs.compare(alone, alone).passed
    assert {row["status"] for row in fs.compare(alone, old).aggregates} == {"new"}
