"""Names, kinds, clones, and what is suggested for the next run."""

import json

import numpy as np
import pytest

import factorscore as fs

BANK = ["--min-occurrences", "4", "--k", "10"]


def test_records_hubs_and_clones(bank):
    table = fs.score(bank, [(4, 10)]).rounds[0].factor_table
    assert table.groupby("kind")["record"].agg(set).to_dict() == {
        "shared record": {"ACCOUNT", "CUSTOMER", "CARD", "TRANSACTION", "LOAN"},
        "hub": {"COMMAREA", "AUDIT-TRAIL"},
        "local": {"ERROR-AREA"},
    }
    assert set(table.dropna(subset="clone_group")["name"]) == {
        f"ERROR-AREA in {at}" for at in ("ACCTOPEN", "CUSTCLOS", "TRANVIEW")
    }
    assert table["stability"].mean() == pytest.approx(fs.score(bank, [(4, 10)]).rounds[0].stability)


def test_clones_are_grouped_across_rounds(bank):
    first, second = (
        r.factor_table.query("record == 'ERROR-AREA'")
        for r in fs.score(bank, [(4, 8), (4, 2)]).rounds
    )
    assert (len(first), len(second)) == (1, 2) and set(
        np.append(first["clone_group"], second["clone_group"])
    ) == {1}


@pytest.mark.parametrize("scope", ["global", "program"])
def test_the_next_run_takes_the_suggestions_as_they_are(cli, bank, tmp_path, scope):
    flags = [*BANK, "--field-scope", scope]
    run = (
        tmp_path
        / "a"
        / json.loads(
            cli("score", bank, *flags, "--exclude", "WS-TEMP", "--out", tmp_path / "a", "--json")[1]
        )["run"]
    )
    suggested = ["--config", run / "suggested.toml", "--classes", run / "suggested_classes.parquet"]
    assert cli("score", bank, *flags, *suggested, "--k", "6", "--out", tmp_path / "b")[0] == 0
    result = fs.load(tmp_path / "b")
    table = result.rounds[0].factor_table
    assert set(table["record"]) == {
        "ACCOUNT",
        "CUSTOMER",
        "CARD",
        "TRANSACTION",
        "LOAN",
        "ERROR-AREA",
    }
    assert set(table["kind"]) == {"shared record"} and result.corpus.excluded["WS-TEMP"] > 0
