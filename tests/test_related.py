"""A field's nearest fields, asked for by any of its names."""

import pandas as pd
import pytest
from support import usage_of

import factorscore as fs


@pytest.fixture(scope="module")
def stored(bank, tmp_path_factory):
    fs.score(bank, [(4, 8)], model="word2vec", out=(folder := tmp_path_factory.mktemp("vectors")))
    return folder


@pytest.mark.parametrize("name", ["CARD.CARD-NUMBER", "CARDOPEN:CARD.CARD-NUMBER"])
def test_a_field_goes_by_its_class_or_by_its_name_in_the_usage_table(cli, stored, name):
    status, out, _ = cli("related", stored, name, "--top", "5")
    assert status == 0 and out.count("CARD.CARD-") == 6


@pytest.mark.parametrize("wrong", ["CARD.CARD-NUMBR", "NOBODY:CARD.CARD-NUMBER", "card-number"])
def test_a_wrong_name_gets_suggestions(cli, stored, wrong):
    status, _, err = cli("related", stored, wrong)
    assert status == 2 and "Did you mean 'CARD.CARD-NUMBER'" in err


def test_a_class_and_a_field_of_one_name_stay_apart():
    records = {"A": ["KEY", "A1", "A2"], "B": ["B:KEY", "B1", "B2"]}
    rows = [
        (p, f"P{i}", field) for p, fields in records.items() for i in range(5) for field in fields
    ]
    classes = pd.DataFrame({"field": ["B:KEY"], "class": ["KEY"]})
    result = fs.score(fs.read_corpus(usage_of(rows), classes), [(2, 2)])

    def nearest(name):
        return list(fs.related(result, name).itertuples(index=False, name=None))

    assert nearest("KEY") == [("A1", 1, False), ("A2", 1, False)]
    assert nearest("B:KEY") == [("B1", 1, False), ("B2", 1, False)]
    assert nearest("B1") == [("B2", 1, False), ("KEY", 1, True)]
    assert fs.make_map(result, "fields").total == 6
