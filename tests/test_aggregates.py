"""Aggregates, their owners, and the architect's decisions."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import small_estate, usage_of

import factorscore as fs
from factorscore.insight.aggregates.factors import TRUSTED
from factorscore.insight.decisions import Decisions

ALL = [(2, "all")]
TABLES = ["aggregates", "aggregate_fields", "aggregate_uses", "aggregate_programs"]
FITTED = ["trust", "stability", "auc", "hidden", "domain"]
RECORDS = {"ACCOUNT", "CUSTOMER", "CARD", "TRANSACTION", "LOAN"}


def uses(program, record, fields, paragraphs=("A", "B")):
    prefix = f"{program}:{record}." if record else f"{program}:"
    return [(program, f"{record}-{p}", prefix + f) for p in paragraphs for f in fields.split()]


def users(result):
    table = result.aggregate_programs.merge(result.aggregates[["aggregate", "name"]])
    return table.groupby("name")["program"].agg(set).to_dict()


def data(result):
    table = result.aggregate_fields.merge(result.aggregates[["aggregate", "name"]])
    return table.groupby("name")["datum"].agg(set).to_dict()


def kinds(result):
    return result.aggregates.groupby("kind")["name"].agg(set).to_dict()


def programs_of(result, name):
    (number,) = result.aggregates.query("name == @name")["aggregate"]
    return result.aggregate_programs.query(f"aggregate == {number}").set_index("program")


@pytest.fixture(scope="module")
def scored_bank(bank):
    return fs.score(bank, ALL)


def test_the_banks_records_are_trusted_data_and_its_hubs_are_plumbing(scored_bank):
    assert kinds(scored_bank) == {
        "data": RECORDS | {"ERROR-AREA"},
        "plumbing": {"COMMAREA", "AUDIT-TRAIL", "WORK-AREA"},
    }
    trust = scored_bank.aggregates.set_index("name")["trust"]
    assert (trust[list(RECORDS)] >= TRUSTED).all() and trust["WORK-AREA"] < TRUSTED


def test_fields_and_users_are_complete_and_unpadded(bank, scored_bank):
    usage = pd.read_parquet(bank / "usage.parquet").astype(str)
    usage[["name", "datum"]] = usage["field"].str.extract(r":(.*)\.(.*)")
    assert data(scored_bank) == usage.groupby("name")["datum"].agg(set).to_dict()
    found = scored_bank.aggregate_uses.merge(scored_bank.aggregates[["aggregate", "name"]])
    keys = ["name", "program", "paragraph"]
    assert found.set_index(keys)["fields"].to_dict() == usage.value_counts(keys).to_dict()


def test_without_access_owners_are_unknown(scored_bank):
    assert scored_bank.insight["owners"] is None
    assert scored_bank.aggregates["owners"].isna().all()
    assert scored_bank.aggregate_programs[["access", "is_owner"]].isna().all(axis=None)


def test_the_inventory_names_everything(bank, scored_bank):
    counts, table = scored_bank.corpus, scored_bank.table
    assert (len(table("uses")), len(table("columns"))) == (counts.entries, counts.columns)
    sizes = table("program_sizes").to_pandas()
    assert (len(sizes), sizes["paragraphs"].sum()) == (counts.programs, counts.paragraphs)
    assert len(table("class_members")) == len(pd.read_parquet(bank / "classes.parquet"))


def test_an_estates_masters_are_found_once_and_its_work_areas_never():
    usage, classes = small_estate(programs=150, seed=11)
    result = fs.score(fs.read_corpus(usage, classes), [(4, 5)])
    master = usage["field"].str.extract(r":(MASTER\d+)\.")[0]
    truth = usage.groupby(master)["program"].agg(set)
    truth, found = truth[truth.map(len) > 1], users(result)
    assert sum(found.get(name) == programs for name, programs in truth.items()) >= 0.9 * len(truth)
    assert kinds(result)["data"] <= set(truth.index)


@pytest.mark.parametrize("k", ["all", 30])
def test_noise_gives_no_trusted_aggregate(k):
    rows, columns = np.nonzero(np.random.default_rng(0).random((600, 300)) < 0.03)
    cells = zip(rows, columns, strict=True)
    usage = usage_of([(f"P{i // 20}", f"S{i}", f"R{j // 6}.F{j}") for i, j in cells])
    table = fs.score(usage, [(2, k)]).aggregates
    assert len(table) == 50 and (table["trust"] < TRUSTED).all()


def test_copies_join_by_rare_names_whatever_their_records_are_called():
    order = "ORD-NO ORD-DATE ORD-TOTAL ORD-STATE"
    rows = uses("P", "ORDER", order) + uses("Q", "ORDER", order) + uses("R", "WS-IN", order)
    rows += uses("S", "SAVED", "ORD-NO ORD-DATE ORD-TOTAL", paragraphs=["ONCE"])
    result = fs.score(usage_of(rows), ALL)
    assert users(result) == {"ORDER": {"P", "Q", "R", "S"}}
    assert data(result) == {"ORDER": set(order.split())}


def test_structs_that_share_common_names_stay_apart():
    rows = []
    for number in range(12):
        for program in "PQ":
            rows += uses(f"{program}{number}", f"s{number}", f"dev lock flags own{number}")
    for twin in ("s12", "s13"):
        rows += [row for p in "PQ" for row in uses(p + twin[1:], twin, "same rare member names")]
    usage = usage_of(rows)
    classes = usage[["field"]].assign(**{"class": usage["field"].str.split(":").str[1]})
    result = fs.score(fs.read_corpus(usage, classes), ALL)
    assert users(result) == {f"s{n}": {f"P{n}", f"Q{n}"} for n in range(14)}
    assert result.rounds[0].factor_table["clone_group"].isna().all()


def test_unrelated_records_of_one_name_stay_apart_and_get_names_of_their_own():
    rows = [row for p in "PQ" for row in uses(p, "AREA", "EYE A1 A2 A3 A4")]
    rows += [row for p in "RS" for row in uses(p, "AREA", "EYE B1 B2 B3 B4")]
    found = users(fs.score(usage_of(rows), ALL))
    assert found == {"AREA (A1…)": {"P", "Q"}, "AREA (B1…)": {"R", "S"}}


def test_a_work_area_that_holds_two_records_neither_joins_nor_pads_them():
    rows = [row for p in "PQ" for row in uses(p, "ORDER", "O1 O2 O3")]
    rows += [row for p in "RS" for row in uses(p, "ITEM", "I1 I2 I3")]
    rows += uses("T", "WORK", "O1 O2 O3 I1 I2 I3 " + " ".join(f"T{n}" for n in range(9)))
    usage = usage_of(rows)
    classes = usage[["field"]].assign(**{"class": usage["field"].str[-2:]})
    result = fs.score(fs.read_corpus(usage, classes[classes["class"].str[0] != "T"]), ALL)
    assert data(result) == {"ORDER": {"O1", "O2", "O3"}, "ITEM": {"I1", "I2", "I3"}}
    assert users(result) == {"ORDER": {"P", "Q", "T"}, "ITEM": {"R", "S", "T"}}


@pytest.mark.parametrize("scope", ["global", "program"])
def test_names_with_no_record_are_grouped_by_their_factors(bank, scope):
    usage = pd.read_parquet(bank / "usage.parquet").astype(str)
    usage[["record", "field"]] = usage["field"].str.extract(r":(.*)\.(.*)")
    found = data(fs.score(fs.read_corpus(usage.drop(columns="record"), field_scope=scope), ALL))
    for record in RECORDS:
        assert list(found.values()).count(set(usage["field"][usage["record"] == record])) == 1


def test_an_envelope_is_opened_without_a_layout():
    parts = {word: " ".join(f"{word[0]}{n}" for n in range(5)) for word in ("CAR", "HOME", "LIFE")}
    rows = [row for n in range(10) for row in uses(f"P{n}", "CA", " ".join(parts.values()) + " RC")]
    for number, (word, fields) in enumerate(parts.items()):
        for program in (f"P{number}", f"P{number + 3}"):
            rows += uses(program, "CA", fields, paragraphs=[f"GET-{word}", f"PUT-{word}"])
    result = fs.score(usage_of(rows), ALL)
    assert users(result) == {
        "CA": {f"P{n}" for n in range(10)},
        "CAR": {"P0", "P3"},
        "HOME": {"P1", "P4"},
        "LIFE": {"P2", "P5"},
    }


def with_access(access_of):
    """Each of the programs uses each record, in the way given."""
    frames = []
    for record, ways in access_of.items():
        fields = " ".join(f"{record}-{n}" for n in range(3))
        for program, access in zip("PQR", ways.split(), strict=True):
            frames.append(usage_of(uses(program, record, fields)).assign(access=access))
    return fs.score(pd.concat(frames), ALL)


def test_owners_store_and_plumbing_is_unstored_or_unread():
    result = with_access(
        {"ORDER": "store write read", "STATUS": "write read read", "LINE": "store store write"}
    )
    assert kinds(result) == {"data": {"ORDER"}, "plumbing": {"STATUS", "LINE"}}
    order = programs_of(result, "ORDER")
    assert order["access"].tolist() == ["store", "write", "read"]
    assert order["is_owner"].tolist() == [True, False, False]
    assert result.insight["owners"] == "store"


def test_with_no_store_at_all_writers_are_owners():
    result = with_access({"ORDER": "write write read"})
    assert programs_of(result, "ORDER")["is_owner"].tolist() == [True, True, False]
    assert result.insight["owners"] == "write" and kinds(result) == {"data": {"ORDER"}}


def test_a_corpus_that_stores_only_its_reports_does_not_make_all_data_plumbing():
    result = with_access({"ORDER": "write write read", "LINE": "store store store"})
    assert kinds(result) == {"data": {"ORDER"}, "plumbing": {"LINE"}}


def test_other_models_say_what_they_cannot_give(bank):
    embedded, signed = (fs.score(bank, [(4, 8)], model=model) for model in ("word2vec", "pca"))
    assert embedded.aggregates.empty and "word2vec" in embedded.insight["aggregates_undefined"]
    assert kinds(signed)["data"] >= RECORDS and "pca" in signed.insight["trust_undefined"]
    assert not signed.aggregates["trust"].any()


def scored_estate(step=1, **options):
    usage, classes = small_estate()
    usage["access"] = np.array(["read", "write", "store"])[usage["field"].str.len() % 3]
    return fs.score(fs.read_corpus(usage[::step], classes[::step], **options), [(4, 6)])


def test_the_tables_are_the_same_on_a_cluster(cluster):
    here = scored_estate(block_entries=3000)
    there = scored_estate(block_entries=3000, client=cluster.client)
    assert here.aggregates["trust"].any()
    for table in [*TABLES, "aggregate_factors", "columns", "uses", "program_sizes"]:
        pd.testing.assert_frame_equal(there.table(table).to_pandas(), here.table(table).to_pandas())


def test_only_the_factors_evidence_depends_on_the_blocks():
    whole, cut = scored_estate(), scored_estate(step=-1, block_entries=600)
    assert len(whole.aggregates) > 3

    def by_name(result, table):
        names = result.aggregates.set_index("aggregate")["name"]
        frame = getattr(result, table).assign(aggregate=lambda rows: rows["aggregate"].map(names))
        frame = frame[frame.columns.difference(FITTED, sort=False)]
        return frame.sort_values(list(frame.columns[:3]), ignore_index=True)

    for table in TABLES:
        pd.testing.assert_frame_equal(by_name(cut, table), by_name(whole, table))


FIELDS = st.tuples(st.sampled_from(["R.", "S.", ""]), st.sampled_from(["a", "b", "c", "FILLER"]))
ROWS = st.tuples(st.sampled_from("PQR"), st.sampled_from("xyz"), FIELDS, st.sampled_from("RW"))


@settings(max_examples=8)
@given(st.lists(ROWS, min_size=12, max_size=40), st.booleans(), st.sampled_from([15, 1000]))
def test_any_corpus_gives_tables_that_agree(rows, is_scoped, block_entries):
    usage = pd.DataFrame(rows, columns=["program", "paragraph", "field", "access"])
    usage["field"] = usage["field"].str.join("")
    scope = "program" if is_scoped else "global"
    result = fs.score(
        fs.read_corpus(usage, field_scope=scope, block_entries=block_entries), [(1, 2)]
    )
    table, fields = result.aggregates.set_index("aggregate"), result.aggregate_fields
    assert table["name"].is_unique and fields["field"].is_unique
    assert (table["programs"] > 1).all() and table["trust"].between(0, 1).all()
    assert fields.value_counts("aggregate").to_dict() == table["fields"].to_dict()
    keys = ["aggregate", "program", "paragraph"]
    entries = result.table("uses").to_pandas().astype(str).merge(fields, on="field")
    assert result.aggregate_uses.set_index(keys)["fields"].to_dict() == dict(
        entries.value_counts(keys)
    )
    held = entries.groupby(keys[:2])["field"].nunique()
    assert result.aggregate_programs.set_index(keys[:2])["fields"].to_dict() == held.to_dict()


def test_the_architect_has_the_last_word(bank, tmp_path, caplog):
    decisions = {
        "rename": [
            {"field": "ACCTOPEN:ACCOUNT.ACCT-ID", "name": "CUSTOMER"},
            {"field": "ACCT-STATUS", "name": "Other"},
            {"field": "GONE", "name": "Nothing"},
        ],
        "merge": [{"fields": ["CARD.CARD-NUMBER", "LOAN-ID"], "name": "Credit"}],
        "dismiss": [{"field": "ERRORS"}, {"field": "ERROR-AREA.ERR-CODE"}],
        "pin": [
            {"field": "AUDIT-TIME", "domain": "Audit"},
            {"program": "TRANVIEW", "domain": "Audit"},
            {"program": "RETIRED", "domain": "Audit"},
        ],
    }
    fs.score(bank, ALL, decisions=decisions, out=tmp_path)
    result = fs.load(tmp_path)
    assert kinds(result) == {
        "data": {"CUSTOMER", "CUSTOMER (CUST-CITY…)", "Credit", "TRANSACTION", "AUDIT-TRAIL"},
        "plumbing": {"COMMAREA", "WORK-AREA"},
        "dismissed": {"ERROR-AREA"},
    }
    assert {"CARD-NUMBER", "LOAN-ID"} <= data(result)["Credit"]
    assert "ACCT-ID" in data(result)["CUSTOMER"]
    (audit,) = result.domains.query("name == 'Audit'")["domain"]
    assert result.aggregates.set_index("name")["domain"]["AUDIT-TRAIL"] == audit
    assert result.domain_programs.set_index("program")["domain"]["TRANVIEW"] == audit
    assert result.decisions.query("not matched")["note"].tolist() == [
        "An earlier decision chose 'CUSTOMER' for that aggregate.",
        "No paragraph uses a field called 'GONE'.",
        "No paragraph uses a field called 'ERRORS'.",
        "The corpus has no program called 'RETIRED'.",
    ]
    assert caplog.text.count("had no effect") == 4


def test_an_ambiguous_field_decides_nothing():
    rows = [row for p in "PQ" for row in uses(p, "ORDER", "ID O1 O2 O3")]
    rows += [row for p in "RS" for row in uses(p, "ITEM", "ID I1 I2 I3")]
    rows += uses("P", "WORK", "TEMP")
    result = fs.score(
        usage_of(rows), ALL, decisions={"dismiss": [{"field": "ID"}, {"field": "TEMP"}]}
    )
    assert kinds(result) == {"data": {"ORDER", "ITEM"}}
    first, second = result.decisions["note"]
    assert first.startswith("2 aggregates have") and second == "'TEMP' is in no aggregate."


@pytest.mark.parametrize(
    ("decisions", "words"),
    [
        ({"renam": []}, "Unknown decision 'renam'"),
        ({"rename": [{"field": "A"}]}, "takes field and name"),
        ({"merge": {"fields": "A"}}, "two or more fields"),
        ({"dismiss": ["A"]}, "takes field"),
        ({"pin": [{"program": 7, "domain": "D"}]}, "names in quotes"),
        ("rename", "as a dict"),
    ],
)
def test_a_bad_entry_is_refused_with_its_form(decisions, words):
    with pytest.raises(fs.InputError, match=words):
        Decisions.parse(decisions)


def test_carddemos_name_level_table_gives_each_record_once(carddemo):
    found = data(fs.score(carddemo, ALL))
    for key in ("ACCT-ID", "CUST-ID", "CARD-NUM", "XREF-CUST-ID", "TRAN-ID", "SEC-USR-ID"):
        assert sum(key in fields for fields in found.values()) == 1
    assert len(found["ACCOUNT-RECORD"]) == 13
