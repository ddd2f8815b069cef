"""The names, kinds and clones of factors."""

import numpy as np
import pytest

import factorscore as fs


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
