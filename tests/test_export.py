"""The workbook, read by another library; and the context map, drawn by Mermaid itself."""

import os
import shutil
from pathlib import Path

import openpyxl
import pytest
from openpyxl.utils.escape import unescape
from owned import ROUNDS, owned_estate, uses
from playwright.sync_api import sync_playwright

import factorscore as fs
from factorscore.display import mermaid, workbook

VERSION_1 = Path(__file__).parent / "data/result-version-1"
PROGRAMS = [
    "=1+1",
    "@SUM(A1)",
    "{=A1}",
    "007",
    "1E5",
    "TRUE",
    "2027-01-02",
    "https://127.0.0.1/",
    "<r><t>x</t></r>",
    "a\x01b",
]
AGGREGATES = [
    '"]; click d0 call alert()',
    "<img src=x> *a* `b` #35; &lt;",
    "1. end | $$x$$ fa:fa-car",
]


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    rows = [uses(program, "MAIN", "LOAN", "read") for program in PROGRAMS]
    usage = owned_estate(*rows, uses("LOAN1", "POST", "CARD", "store"))
    fields = ("ACCOUNT-F0", "CARD-F0", "LOAN-F0")
    renames = [{"field": f, "name": name} for f, name in zip(fields, AGGREGATES, strict=True)]
    folder = tmp_path_factory.mktemp("exported")
    pins = [{"field": f, "domain": name} for f, name in zip(fields, AGGREGATES, strict=True)]
    pins.append({"program": "LOAN1", "domain": AGGREGATES[2]})
    pins.append({"program": "CARD1", "domain": AGGREGATES[1]})
    fs.score(usage, ROUNDS, decisions={"rename": renames, "pin": pins}, out=folder)
    return folder


def sheets(path):
    book = openpyxl.load_workbook(path)
    assert not any(
        cell.data_type == "f" or cell.hyperlink for page in book for row in page for cell in row
    )
    return {page.title: list(page.values) for page in book}


def test_the_workbook_has_every_row_and_names_stay_text(cli, stored, tmp_path):
    assert cli("export", stored, tmp_path / "a.XLSX")[0] == 0
    book, result = sheets(tmp_path / "a.XLSX"), fs.load(stored)
    assert {unescape(row[0]) for row in book["Programs"][1:]} == set(
        result.domain_programs["program"]
    )
    assert {row[0] for row in book["Aggregates"][1:]} == set(AGGREGATES)
    assert len(book["Uses"]) - 1 == len(result.aggregate_uses)
    assert (AGGREGATES[0], "ACCOUNT1", "store", True, 4, 8) in book["Owners and users"]
    assert [row[0] for row in book["About"] if row[0] in book] == list(book)[1:]


def test_a_sheet_that_is_cut_says_so(stored, tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_ROWS", 26)
    fs.export(stored, tmp_path / "a.xlsx")
    book = sheets(tmp_path / "a.xlsx")
    cut = f"the first 24 of {len(fs.load(stored).aggregate_uses)} rows"
    assert len(book["Uses"]) == 26 and cut in book["Uses"][-1][0]
    assert cut in dict(book["About"])["Uses"]
    assert len(book["Fields"]) == 25 and "CUT" not in dict(book["About"])["Fields"]


def test_a_name_that_is_cut_says_so(tmp_path):
    rename = {"field": "LOAN-F0", "name": "😀" * 20_000}
    result = fs.score(owned_estate(), ROUNDS, decisions={"rename": [rename]})
    fs.export(result, tmp_path / "a.xlsx")
    longest = max((row[0] for row in sheets(tmp_path / "a.xlsx")["Aggregates"]), key=len)
    assert longest.endswith("(cut from 20,000 characters)")


def test_a_version_1_result_gives_a_workbook_but_no_map(cli, tmp_path):
    fs.export(VERSION_1, tmp_path / "a.xlsx")
    assert list(sheets(tmp_path / "a.xlsx")) == ["About", "Scorecard", "Factors"]
    status, _, err = cli("export", VERSION_1, tmp_path / "a.mmd")
    assert status == 2 and "Score again" in err and not (tmp_path / "a.mmd").exists()


def test_nothing_is_written_where_it_would_stop_the_next_run(cli, stored):
    for command in (["export", stored], ["report", stored, "--to"]):
        status, _, err = cli(*command, stored / "mine.md")
        assert status == 2 and "inside the results folder" in err
    assert not (stored / "mine.md").exists()


@pytest.mark.parametrize(
    ("name", "words"), [("a.csv", "End it in .xlsx"), ("no/a.md", "Cannot write")]
)
def test_a_file_that_will_not_do_is_a_short_error(cli, stored, tmp_path, name, words):
    status, _, err = cli("export", stored, tmp_path / name)
    assert status == 2 and words in err


def test_the_map_has_an_arrow_for_each_border_or_says_that_it_is_cut(stored, tmp_path, monkeypatch):
    fs.export(stored, tmp_path / "a.md")
    text = (tmp_path / "a.md").read_text()
    assert text.startswith("```mermaid\nflowchart LR\n") and text.count("`") == 6
    assert (text.count('==>|"stores'), text.count('-.->|"reads'), text.count("Cut")) == (1, 1, 0)
    monkeypatch.setattr(mermaid, "MOST_ARROWS", 1)
    text = mermaid.context_map(fs.load(stored))
    assert "the strongest 1 of 2 arrows" in text and "==>" in text and "-.->" not in text


def test_mermaid_draws_the_map_with_names_as_text(stored, monkeypatch):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium or "FACTORSCORE_MERMAID" not in os.environ:
        pytest.skip("it needs chromium, and FACTORSCORE_MERMAID to name mermaid.min.js")
    monkeypatch.setattr(mermaid, "MOST_ARROWS", 1)
    text = mermaid.context_map(fs.load(stored))
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-quic"]
        page = playwright.chromium.launch(executable_path=chromium, args=flags).new_page()
        page.route("**", lambda route: route.abort())
        page.add_script_tag(path=os.environ["FACTORSCORE_MERMAID"])
        assert page.evaluate("text => mermaid.parse(text)", text)["diagramType"] == "flowchart-v2"
        svg = page.evaluate("async text => (await mermaid.render('map', text)).svg", text)
        page.set_content(svg)
        boxes = "".join(page.locator(".node").all_text_contents()).replace(" ", "")
        boxes = boxes.replace("\N{WORD JOINER}", "")
        assert all(f"owns{name.replace(' ', '')}" in boxes for name in AGGREGATES)
        assert page.locator(".node").count() == 4 and page.locator("img, a, i, em").count() == 0
