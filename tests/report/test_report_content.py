"""What the report says, held against the stored tables."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from estates import HOSTILE, REVERSING, hostile_bank
from owned import ROUNDS, owned_estate, uses
from reading import ROWS, SEARCHES, SETTLED
from support import write_corpus

import factorscore as fs
from factorscore.display.report.addresses import address
from factorscore.display.report.data import limits
from factorscore.display.text import printable

VERSION_1 = Path(__file__).parents[1] / "data/result-version-1"

LISTS = f"""async ([addresses, title]) => {{
  const lists = [];
  for (const address of addresses) {{
    location.replace(address);
    await ({SETTLED})();
    lists.push(({ROWS})(title));
  }}
  return lists;
}}"""


def table(result, name):
    """With names as the page shows them."""
    frame = result.table(name).to_pandas()
    for column in frame.columns.intersection(["program", "paragraph", "field", "name", "datum"]):
        frame[column] = frame[column].astype(object).map(printable, na_action="ignore")
    return frame


def as_rows(frame, *columns):
    return sorted(frame[list(columns)].astype(str).to_numpy().tolist())


def test_a_failure_comes_first_with_its_gate_and_what_was_lost(read, nights):
    reader = read(nights / "failed")
    assert reader.heading == "Failed"
    for text in (reader.page.title(), reader.page.inner_text(".status")):
        assert text.startswith("Failed")
        assert "corpus:columns>=500 is not met" in text
        assert "ACCOUNT is gone" in text
    assert "gone ACCOUNT" in reader.click("text=What changed").text


def test_a_name_in_a_sentence_is_a_link(read, bank, tmp_path):
    usage, classes = hostile_bank(bank)
    usage.loc[usage["program"].str.contains("UPDT|RPRT"), "access"] = "store"  # contested
    result = fs.score(write_corpus(tmp_path / "bank", usage, classes), out=tmp_path / "out")
    reader = read(tmp_path / "out", "#/domains")
    reasons = reader.page.locator("main [data-mentions]").all_inner_texts()
    assert reasons and set(reasons) <= set(map(printable, result.domains["reason"]))
    name = reader.page.locator("a.mention").first.inner_text(timeout=5000)
    assert name in set(result.aggregates["name"])
    assert reader.click("a.mention >> nth=0").heading == name


def test_a_name_that_is_an_ordinary_word_is_linked_only_where_it_is_meant(read, tmp_path):
    renamed = {"rename": [{"field": "ACCOUNT-F0", "name": "owner"}]}
    options = {"decisions": renamed, "out": tmp_path, "against": tmp_path}
    fs.score(owned_estate(), ROUNDS, **options)
    with pytest.raises(fs.GateError):
        fs.score(owned_estate(uses("CARD2", "POST", "ACCOUNT", "store")), ROUNDS, **options)
    links = read(tmp_path).page.locator(".status a.mention")
    addresses = [link.get_attribute("href") for link in links.all()]
    assert addresses == ["#/aggregate/owner", "#/domain/owner", "#/program/CARD2", "#/domain/Card"]


def test_other_outcomes_are_told_apart(read, nights):
    assert read(nights / "passed").page.title() == "Passed · bank · factorscore"
    accepted = read(nights / "accepted")
    assert accepted.heading == "Accepted"
    assert accepted.page.title().startswith("Accepted: LOAN is gone")
    unchecked = read(nights / "unchecked")
    assert "an earlier failure stands" in unchecked.page.title()
    assert "ACCOUNT is gone" in unchecked.text


def test_the_history_has_every_run_and_leads_to_each(read, nights):
    reader = read(nights / "accepted", "#/history")
    assert [row[1] for row in reader.rows("Runs")] == ["accepted", "passed", "failed", "passed"]
    assert "Not met: corpus:columns>=500" in reader.click(".chart rect.failed").text


def test_scores_are_in_plain_words_and_agree_with_the_sweep(read, nights):
    reader = read(nights / "passed", "#/scores")
    assert "±" not in reader.text
    assert "That advice is for a run with a fixed k, which this was not." in reader.text
    reader.page.click("main .term:has-text('entries')")
    assert "One paragraph's use of one field" in reader.page.inner_text(":popover-open")
    reader.page.keyboard.press("Escape")
    assert reader.click(".scorecard a").heading == "AUC"


def test_each_aggregate_has_all_its_fields_programs_and_paragraphs(read, nights):
    result, reader = fs.load(nights / "passed"), read(nights / "passed")
    aggregates = table(result, "aggregates")
    assert reader.go("aggregates").names("All aggregates") == list(aggregates["name"])
    for number, name in zip(aggregates["aggregate"], aggregates["name"], strict=True):
        fields, users, uses = (
            table(result, f"aggregate_{part}").query(f"aggregate == {number}")
            for part in ("fields", "programs", "uses")
        )
        assert reader.go("aggregate", name).heading == name
        assert sorted(reader.names("Fields")) == sorted(set(fields["datum"]))
        assert sorted(row[:2] for row in reader.rows("Programs")) == as_rows(
            users, "program", "access"
        )
        assert sorted(reader.rows("Paragraphs")) == as_rows(
            uses, "paragraph", "program", "access", "fields"
        )


def test_paragraphs_fields_and_domains_list_what_is_stored(read, nights):
    result, reader = fs.load(nights / "passed"), read(nights / "passed")
    uses = table(result, "uses")
    for use in uses.sample(12, random_state=0).itertuples():
        of_program = uses[uses["program"] == use.program]
        own = of_program[of_program["paragraph"] == use.paragraph]
        rows = reader.go("paragraph", use.program, use.paragraph).rows("Fields")
        assert sorted(row[:2] for row in rows) == as_rows(own, "field", "access")
        rows = reader.go("field", use.field).rows("Paragraphs that use it")
        users = uses[uses["field"] == use.field]
        assert sorted(rows) == as_rows(users, "paragraph", "program", "access")
        strongest = (
            of_program.astype(str).sort_values("access").drop_duplicates("field", keep="last")
        )
        rows = reader.go("program", use.program).rows("Fields")
        assert sorted(row[:2] for row in rows) == as_rows(strongest, "field", "access")
    members = table(result, "domain_programs")
    for domain in table(result, "domains").itertuples():
        expected = members["program"][members["domain"] == domain.domain]
        assert reader.go("domain", domain.name).names("Programs") == sorted(expected)


def test_search_finds_every_program_with_just_its_aggregates(read, wide):
    result, reader = fs.load(wide), read(wide)
    users = result.aggregate_programs.merge(result.aggregates[["aggregate", "name"]])
    expected = users.groupby("program")["name"].agg(list)
    domains = result.domain_programs.merge(result.domains[["domain", "name"]])
    assert len(expected) == len(domains) == 1100
    found = reader.page.evaluate(SEARCHES, [name.lower() for name in domains["program"]])
    for program, domain, hits in zip(domains["program"], domains["name"], found, strict=True):
        assert [hit["name"] for hit in hits if hit["exact"]] == [hits[0]["name"]] == [program]
        assert hits[0]["kind"] == "program"
        assert hits[0]["links"] == [domain, *expected[program]]


def test_search_finds_a_field_by_any_of_its_names(read, wide):
    result, reader = fs.load(wide), read(wide)
    names = result.aggregates.set_index("aggregate")["name"]
    columns = table(result, "columns").set_index("field")
    sample = columns.groupby("is_class").sample(40, random_state=0).index
    members = table(result, "class_members").sample(40, random_state=0)
    queries = {field: field for field in sample}
    queries |= {field.split(".")[-1].lower().replace("-", " "): field for field in sample}
    queries |= dict(zip(members["field"], members["class"], strict=True))
    found = reader.page.evaluate(SEARCHES, list(queries))
    for field, hits in zip(queries.values(), found, strict=True):
        assert (hits[0]["kind"], hits[0]["name"], hits[0]["exact"]) == ("field", field, True)
        aggregate = columns["aggregate"][field]
        assert hits[0]["links"] == ([] if pd.isna(aggregate) else [names[aggregate]])
    paragraph = reader.search("pg7:show 7")[0]
    assert (paragraph["kind"], paragraph["name"], paragraph["links"]) == (
        "paragraph",
        "SHOW-7",
        ["PG7"],
    )
    assert reader.search("no such name") == []
    assert "No name matches" in reader.text


def test_long_lists_page_to_their_end(read, wide):
    reader = read(wide, "#/programs")
    assert reader.names("All programs") == sorted(f"PG{number}" for number in range(1100))


def test_names_stay_text(read, nights):
    reader = read(nights / "passed")
    program = printable(HOSTILE + REVERSING)
    assert {HOSTILE, program} <= {hit["name"] for hit in reader.search("<img src=x")}
    assert reader.go("program", program).heading == program
    assert reader.go("aggregate", HOSTILE).heading == HOSTILE
    assert HOSTILE in reader.go("program", f"{HOSTILE}!").text
    reader.crawl(most=8)
    assert not reader.page.locator("img").count()
    page = (nights / "passed/report.html").read_text()
    assert "<img" not in page
    assert REVERSING not in page


def test_the_policy_stops_any_other_script(browser, nights, tmp_path):
    page = (nights / "passed/report.html").read_text()
    planted = "<script>document.title = 'ran'</script></body>"
    (tmp_path / "report.html").write_text(page.replace("</body>", planted))
    with browser.new_page() as tab:
        tab.goto((tmp_path / "report.html").as_uri())
        assert tab.title().startswith("Passed")


def test_a_class_and_a_field_of_one_name_have_a_view_each(read, tmp_path):
    rows = [("A", "P", "A:X"), ("B", "Q", "B:X"), ("C", "R", "KEY")]
    usage = pd.DataFrame(rows, columns=["program", "paragraph", "field"])
    classes = pd.DataFrame({"field": ["A:X", "B:X"], "class": "KEY"})
    fs.score(write_corpus(tmp_path / "in", usage, classes), [(1, 1)], out=tmp_path / "out")
    views = [address("field", "KEY", kind) for kind in ("class", "field")]
    lists = read(tmp_path / "out").page.evaluate(LISTS, [views, "Paragraphs that use it"])
    assert lists == [[["P", "A"], ["Q", "B"]], [["R", "C"]]]


@pytest.mark.parametrize(
    ("limit", "view", "words"),
    [
        ("MOST_USES", ("field", "ACCOUNT.ACCT-ID"), "factorscore show RESULTS ACCOUNT.ACCT-ID"),
        ("MOST_NAMES", ("program", "ACCTOPEN"), "factorscore show RESULTS ACCTOPEN"),
        ("MOST_ROWS", ("aggregate", "ACCOUNT"), "factorscore show RESULTS ACCOUNT"),
        ("MOST_FACTORS", ("factors",), "factors are left out"),
    ],
)
def test_past_a_limit_it_says_what_is_left_out(
    read, cli, nights, tmp_path, monkeypatch, limit, view, words
):
    folder = shutil.copytree(nights / "passed", tmp_path / "out")
    if limit == "MOST_NAMES":  # so that to read one of the large tables would fail
        for name in ("uses", "columns", "class_members", "paragraphs", "aggregate_uses"):
            next(folder.glob(f"runs/*/{name}.parquet")).write_text("damaged")
    monkeypatch.setattr(limits, limit, 5)
    assert cli("report", folder)[0] == 0
    reader = read(folder)
    assert "left out" in reader.go(*view).text
    assert words in reader.text
    assert reader.search("acct id")[0]["links"] == ["ACCOUNT"]
    reader.crawl()


def test_a_result_of_format_version_1(read, cli, tmp_path):
    assert cli("report", VERSION_1, "--to", tmp_path / "report.html")[0] == 0
    reader = read(tmp_path)
    assert "did not find aggregates or domains" in reader.text
    assert reader.search("a")[0]["links"] == ["R in A (F0…)", "R in A (F5…)"]
    assert reader.go("factor", 1, 1).names("Paragraphs") == [f"P{at}" for at in range(6)]
    assert len(reader.names("Fields")) == 5
    reader.crawl(most=3)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"rounds": [(999, 1)]}, "no round has a factor"),
        ({"model": "word2vec", "rounds": [(4, 4)]}, "are not groups of fields"),
        ({"model": "pca", "rounds": [(4, 6)]}, "No aggregate could be tested"),
    ],
    ids=["empty", "word2vec", "pca"],
)
def test_a_result_without_trusted_aggregates(read, cli, bank, tmp_path, options, words):
    fs.score(bank, out=tmp_path, **options)
    assert cli("report", tmp_path, "--method", "mds")[0] == 0
    reader = read(tmp_path)
    assert words in reader.text
    assert reader.go("field", "LOAN.LOAN-ID").names("Programs that use it")
    reader.crawl()


def test_carddemo(read, carddemo, tmp_path):
    fs.score(carddemo, out=tmp_path)
    reader = read(tmp_path)
    account = reader.search("account record")[0]
    assert (account["kind"], account["name"]) == ("aggregate", "ACCOUNT-RECORD")
    assert reader.search("EXPORT-TIMESTAMP")[0]["links"] == ["EXPORT-RECORD"]
    assert [hit["name"] for hit in reader.search("COTRN02C")] == ["COTRN02C"]
    reader.go("aggregate", "ACCOUNT-RECORD")
    # In the usage table, 29 paragraphs use any of the 13 fields of its copybook.
    assert (len(reader.rows("Fields")), len(reader.rows("Paragraphs"))) == (13, 29)
