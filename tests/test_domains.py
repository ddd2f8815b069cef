"""Candidate services: who goes where, what crosses the borders, and the architect's pins."""

import numpy as np
import pandas as pd
import pytest
from domain_cases import AREAS, COLUMNS, LEVELS, Found, areas, at_home, record_of, uses
from hypothesis import given, settings
from hypothesis import strategies as st

import factorscore as fs
from factorscore.insight.domains import Pins
from factorscore.insight.domains.measures import stability
from factorscore.insight.domains.naming import subject_of


@pytest.mark.parametrize("copy", [False, True], ids=["shared fields", "private copies"])
def test_each_record_and_its_programs_are_a_service(copy):
    found = Found(areas(copy))
    assert found.programs == at_home()
    assert found.aggregates == {area: area for area in AREAS}
    assert len(found.fields) == (0 if copy else 20)
    assert all(record_of(field) == domain for field, domain in found.fields.items())
    assert (found.domains[["cohesion", "stability"]] == 1).all(axis=None)
    assert sorted(found.domains["order"]) == [1, 2, 3, 4, 5]
    assert found.table("domain_flows").empty


def test_a_few_holders_of_copies_follow_their_aggregates():
    copies = uses("LATE", "CARD", copy=True)
    copies += uses("TAX0", "TAX", copy=True) + uses("TAX1", "TAX", copy=True)
    found = Found(areas() + copies)
    assert found.programs == at_home() | {"LATE": "CARD", "TAX0": "TAX", "TAX1": "TAX"}


def test_programs_that_share_nothing_are_no_service():
    found = Found(uses("ONE", "A") + uses("TWO", "B"))
    assert found.programs == {"ONE": "unconnected", "TWO": "unconnected"}
    assert found.domains["kind"].tolist() == ["unconnected"]
    assert found.domains["order"].isna().all()


def test_an_owner_weighs_more_than_a_reader():
    for stored, read in (("ACCT", "CARD"), ("CARD", "ACCT")):
        found = Found(areas() + uses("BOTH", stored, "store") + uses("BOTH", read))
        assert found.programs["BOTH"] == stored


def test_calls_and_files_place_programs_that_share_no_field(tmp_path):
    rows = areas() + uses("HELPER", "OWN") + uses("BACKUP", "BYTES")
    links = [
        ("LOAN1", "call", "HELPER", None),
        ("LOAN1", "call", "NOT-IN-THE-CORPUS", None),
        ("CARD0", "file", "CARDS", "store"),
        ("BACKUP", "file", "CARDS", "read"),
    ]
    found = Found(rows, tmp_path, links)
    assert found.programs == at_home() | {"HELPER": "LOAN", "BACKUP": "CARD"}


def test_utilities_stand_apart_and_entangle_nobody(tmp_path):
    rows = areas() + uses("DATES", "DAY") + uses("LOGGER", "STATUS")
    links = [("ACCT0", "file", "ACCOUNTS", "store")]
    for program in at_home():
        rows += uses(program, "STATUS")
        links.append((program, "call", "DATES", None))
    found = Found(rows, tmp_path, links, plumbing=["STATUS"])
    assert found.programs == at_home() | {"DATES": "utilities", "LOGGER": "utilities"}
    assert found.aggregates["STATUS"] == found.fields["STATUS.A"] == "utilities"
    assert not found.domains[["reads", "calls", "dependents"]].any(axis=None)


def test_an_owner_that_everyone_calls_is_no_utility(tmp_path):
    links = [(f"{area}1", "link", "USER0", None) for area in AREAS]
    assert Found(areas(), tmp_path, links).programs["USER0"] == "USER"


def test_links_without_their_columns_are_refused(tmp_path):
    pd.DataFrame(areas(), columns=COLUMNS).to_parquet(tmp_path / "usage.parquet")
    pd.DataFrame({"from": ["ACCT0"], "to": ["ACCT1"]}).to_parquet(tmp_path / "links.parquet")
    with pytest.raises(fs.InputError, match="needs the columns program, kind and target"):
        fs.score(tmp_path, [(2, 5)])


def test_flows_conflicts_and_the_order_of_migration(tmp_path):
    rows = areas()
    rows.append(("CARD0", "POST", "ACCT.A", "store"))
    rows.append(("LOAN0", "FIX", "CARD.A", "write"))
    rows += [(program, "ASK", "ACCT.A", "read") for program in ("SHOP0", "SHOP1")]
    found = Found(
        rows, tmp_path, [("SHOP0", "call", "ACCT0", None), ("ACCT1", "call", "ACCT0", "")]
    )
    assert found.programs == at_home()

    flows = found.table("domain_flows")
    record = {number: name for name, number in found.numbers.items()}
    crossings = zip(
        flows["domain"].map(found.name),
        flows["kind"],
        flows["aggregate"].map(record).fillna(flows["program"]),
        flows["other"].map(found.name),
        flows["programs"],
        strict=True,
    )
    assert set(crossings) == {
        ("CARD", "store", "ACCT", "ACCT", 1),
        ("LOAN", "write", "CARD", "CARD", 1),
        ("SHOP", "read", "ACCT", "ACCT", 2),
        ("SHOP", "call", "ACCT0", "ACCT", 1),
    }
    conflicts = found.tables["domain_conflicts"].to_pylist()
    owners = {found.name[row["domain"]]: row["programs"] for row in conflicts}
    assert owners == {"ACCT": ["ACCT0"], "CARD": ["CARD0"]}
    assert {record[row["aggregate"]] for row in conflicts} == {"ACCT"}

    assert list(found.domains.sort_values("order").index) == [
        "USER",
        "SHOP",
        "LOAN",
        "ACCT",
        "CARD",
    ]
    assert found.domains.loc["SHOP", "reason"] == (
        "It reads 1 aggregate and calls 1 program of other domains. No other domain needs it."
    )
    assert "shares the ownership of ACCT" in found.domains.loc["CARD", "reason"]
    assert found.domains.loc["SHOP", "cohesion"] < found.domains.loc["USER", "cohesion"] == 1


def test_the_paragraphs_of_programs_that_use_everything_part_the_data():
    rows = []
    for program in ("ADMIN", "BATCH", "WEB"):
        for area in ("ACCT", "CARD"):
            rows += uses(program, area)
    fields = Found(rows + uses("TELLER", "ACCT")).fields
    assert len({fields[f"ACCT.{name}"] for name in "ABCD"}) == 1
    assert len({fields[f"CARD.{name}"] for name in "ABCD"}) == 1
    assert fields["ACCT.A"] != fields["CARD.A"]


def test_stability_is_the_mean_best_jaccard_index():
    found = np.array([0, 0, 0, 0, 1, 1, -1])
    renamed = np.array([7, 7, 7, 7, 3, 3, 3])
    changed = np.array([5, 5, 5, 2, 2, -1, 5])
    expected = [(1 + 3 / 4) / 2, (1 + 1 / 3) / 2]
    assert stability(found, [renamed, changed], 2) == pytest.approx(expected)


def test_a_pinned_program_moves_to_a_domain_or_starts_one():
    pins = {"ACCT1": "CARD", "ACCT2": "Fees", "LOAN2": "Fees", "USER1": "Utilities", "GONE": "X"}
    found = Found(areas(), pins=Pins(programs=pins))
    moved = {"ACCT1": "CARD", "ACCT2": "Fees", "LOAN2": "Fees", "USER1": "utilities"}
    assert found.programs == at_home() | moved
    assert found.unmatched == ["GONE"]
    assert set(found.table("domain_programs").query("pinned")["program"]) == set(moved)
    assert found.domains.loc["Fees", "reads"] == 2


def test_an_aggregate_follows_its_pinned_owner():
    found = Found(areas(), pins=Pins(programs={"ACCT0": "CARD"}))
    assert found.aggregates["ACCT"] == found.fields["ACCT.A"] == "CARD"


def test_a_pinned_aggregate_takes_its_fields_and_programs_along():
    pins = Pins(programs={"CARD4": "USER"}, aggregates={1: "Billing", 2: "Billing"})
    found = Found(areas(), pins=pins)
    assert set(found.domains.index) == {"Billing", "LOAN", "SHOP", "USER"}
    assert found.aggregates["ACCT"] == found.fields["CARD.D"] == "Billing"
    assert found.domains.loc["Billing", "programs"] == 9
    assert found.programs["CARD4"] == "USER"


def tangle(seed):
    """The areas, with stray uses, and one program that uses everything."""
    rng = np.random.default_rng(seed)
    rows = areas()
    for area in AREAS:
        rows += uses("ADMIN", area, "write")
    for program in rng.choice(list(at_home()), 60):
        field = f"{rng.choice(AREAS)}.{rng.choice(list('ABCDEF'))}"
        rows.append((program, f"STRAY-{rng.integers(3)}", field, rng.choice(LEVELS)))
    return rows


@pytest.mark.parametrize("block_entries", [25, 120])  # 25 cuts ADMIN across blocks
def test_blocks_and_the_order_of_rows_change_nothing(block_entries):
    rows = tangle(0)
    one, other = Found(rows), Found(rows[::-1], block_entries=block_entries)
    assert len(one.programs) == 26
    for name in one.tables:
        pd.testing.assert_frame_equal(one.table(name), other.table(name), check_exact=True)


small_tables = st.lists(
    st.tuples(
        st.sampled_from(["P", "Q", "R", "S", "T", "U"]),
        st.sampled_from(["1", "2"]),
        st.sampled_from(["A.X", "A.Y", "B.X", "B.Y", "C.X", "D.X", "P:E.X", "Q:E.X"]),
        st.sampled_from(LEVELS),
    ),
    min_size=1,
    max_size=25,
)
domain_names = st.sampled_from(["A", "b", "New", "utilities", "unconnected"])


@settings(max_examples=40)
@given(
    small_tables,
    st.dictionaries(st.sampled_from("PQZ"), domain_names),
    st.dictionaries(st.integers(1, 3), domain_names),
)
def test_the_tables_agree_with_each_other_and_the_pins(rows, programs, aggregates):
    found = Found(rows, plumbing=["D"], pins=Pins(programs, aggregates))
    domains = found.domains
    assert set(found.programs) == {row[0] for row in rows}
    assert domains.index.str.casefold().is_unique
    assert domains["domain"].tolist() == list(range(len(domains)))
    for members in ("programs", "aggregates", "fields"):
        listed = list(getattr(found, members).values())
        assert domains[members].tolist() == [listed.count(name) for name in domains.index]
    services = domains[domains["kind"] == "service"]
    assert sorted(services["order"]) == list(range(1, len(services) + 1))
    assert services["cohesion"].between(0, 1).all() and services["stability"].between(0, 1).all()
    for program in programs.keys() - set(found.unmatched):
        assert found.programs[program] == programs[program]
    for record, number in found.numbers.items():
        assert found.aggregates[record] == aggregates.get(number, found.aggregates[record])


def test_a_run_finds_the_five_businesses_of_the_bank(bank):
    result = fs.score(bank)
    services = result.domains[result.domains["kind"] == "service"].set_index("domain")["name"]
    assert sorted(services) == ["Account", "Card", "Customer", "Loan", "Transaction"]
    programs = result.domain_programs.groupby("domain")["program"]
    assert programs.agg(lambda names: names.str[:4].nunique()).tolist() == [1] * 5
    aggregates = result.aggregates.set_index("name")["domain"]
    assert aggregates[services.str.upper()].tolist() == services.index.tolist()
    assert aggregates["COMMAREA"] not in services.index


def test_a_cluster_finds_the_same_domains(bank, cluster):
    here = fs.score(bank, [(4, 8)])
    corpus = fs.read_corpus(bank, block_entries=3000, client=cluster.client)
    there = fs.score(corpus, [(4, 8)])
    pd.testing.assert_frame_equal(here.domain_programs, there.domain_programs)
    pd.testing.assert_frame_equal(here.domain_fields, there.domain_fields)


def test_a_lone_program_with_no_aggregate_is_no_service():
    rows = areas()
    for number in range(20):
        rows += [(program, "PASS", f"WORK.F{number}", "read") for program in ("ACCT1", "CARD1")]
        rows += [("STATS", f"ADD-{step}", f"WORK.F{number}", "write") for step in range(number + 1)]
    rows.append(("STATS", "COUNT", "LOAN.A", "read"))
    for program in ("ACCT1", "CARD1"):
        rows += [(program, f"MORE-{n}", f"{program[:4]}.G{n}", "write") for n in range(9)]
        rows += [(f"{program[:4]}0", "ALL", f"{program[:4]}.G{n}", "read") for n in range(9)]
    found = Found(rows, plumbing=["WORK"])
    assert set(found.domains.index) == {*AREAS, "utilities"}


def test_a_loader_of_everything_does_not_take_what_only_it_stores():
    rows = areas() + uses("CARD1", "XREF") + uses("CARD2", "XREF")
    rows += uses("IMPORT", "DUMP") + uses("EXPORT", "DUMP", "store")
    rows += [("IMPORT", f"LOAD-{name}", f"{name}.A", "store") for name in [*AREAS, "XREF"]]
    found = Found(rows, pins=Pins(programs={"IMPORT": "DUMP"}))
    assert found.aggregates["XREF"] == found.programs["CARD1"] != found.programs["IMPORT"]


@pytest.mark.parametrize(
    ("aggregate", "domain"),
    [
        ("WS-ACCOUNT-RECORD", "Account"),
        ("SEC-USER-DATA (SEC-USR-ID…)", "Sec user"),
        ("WS-REC", "Ws rec"),
        ("nf_conn", "nf_conn"),
        ("VAT returns", "VAT returns"),
    ],
)
def test_a_domain_is_named_for_its_aggregate_s_subject(aggregate, domain):
    assert subject_of(aggregate) == domain


@pytest.mark.parametrize(("access", "name"), [("write", "TAX"), ("store", "WRK-SCREEN")])
def test_a_work_area_names_a_domain_only_if_it_is_stored(access, name):
    rows = []
    for program in ("TAX0", "TAX1", "TAX2"):
        rows += uses(program, "TAX") + uses(program, "WRK-SCREEN", access)
    assert Found(areas() + rows).programs["TAX0"].upper().replace(" ", "-") == name
