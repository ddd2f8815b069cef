"""The report, in headless Chromium."""

import shutil

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from support import write_corpus

import factorscore as fs
from factorscore.cli.main import run
from factorscore.display.report import factors

HOSTILE = "</script><script>alert(1)</script>{{x}}[red]<img src=x>"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking", "--disable-quic"]
        )


@pytest.fixture(scope="module")
def report(bank, tmp_path_factory):
    """Of a bank with hostile names, with a sweep and an earlier run."""
    folder = tmp_path_factory.mktemp("report")
    tables = (
        pd.read_parquet(bank / f"{name}.parquet").replace("LOAN", HOSTILE, regex=True)
        for name in ("usage", "classes")
    )
    corpus, out = str(write_corpus(folder / "in", *tables)), str(folder / "out")
    for flags in (
        ["sweep", "--k", "4", "8"],
        ["score", "--k", "7"],
        ["score", "--k", "10", "--against", out],
    ):
        assert run([flags[0], corpus, *flags[1:], "--out", out]) == 0
    return folder / "out/report.html"


@pytest.fixture
def open_page(browser):
    """Any console message, script error, dialog or request fails the test."""
    faults = []

    def open_(path, width=1280):
        page = browser.new_page(viewport={"width": width, "height": 900})
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda fault: faults.append(fault))
        page.on(
            "request",
            lambda request: (
                request.url == path.as_uri()
                or request.url.startswith("data:")
                or faults.append(request)
            ),
        )
        page.goto(path.as_uri())
        return page

    yield open_
    assert not faults


@pytest.mark.parametrize("width", [1280, 400])
def test_every_section_is_there_and_fits(open_page, report, width):
    page = open_page(report, width)
    sections = page.locator("section").evaluate_all("all => all.map(section => section.id)")
    assert sections == [
        "verdict",
        "scorecard",
        "factors",
        "programs",
        "overview",
        "outliers",
        "choice",
        "changes",
        "settings",
    ]
    assert "share 5 records" in page.inner_text(
        "#verdict"
    ) and "factorscore score" in page.inner_text("#settings")
    assert (
        page.locator(".chart .main-svg").count() >= 3
        and page.evaluate("document.documentElement.scrollWidth") <= width
    )


def test_folding_and_search(open_page, report):
    page = open_page(report)
    shown = page.locator(".found > summary b:visible")
    assert shown.count() == 5
    page.click("#hubs > summary")
    assert shown.count() == 7
    page.fill("#search", "err-sqlcode")
    assert [name.split()[0] for name in shown.all_inner_texts()] == ["ERROR-AREA"] * 3
    page.fill("#search", "CUST-POSTCODE")
    assert (
        shown.all_inner_texts() == ["CUSTOMER"]
        and page.locator("li:visible", has_text="CUSTOMER.CUST-POSTCODE").count() == 1
    )
    page.fill("#search", "")
    assert shown.count() == 5


def test_names_stay_text_in_the_page_and_on_hover(open_page, report):
    page = open_page(report)
    assert (
        HOSTILE in page.locator(".found > summary b").all_inner_texts()
        and not page.locator("main img").count()
    )
    page.locator("#map").scroll_into_view_if_needed()
    seen = set()
    for point in page.locator("#map .points path").all():
        box = point.bounding_box()
        page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        page.wait_for_timeout(120)
        seen |= {
            text.partition("round 1")[0]
            for text in page.locator("#map .hovertext").all_text_contents()
        }
    assert {HOSTILE, "CUSTOMER"} <= seen


def test_printing_opens_the_records(open_page, report):
    page = open_page(report)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("#factors > .found[open]").count() == 5
    assert page.pdf().startswith(b"%PDF")


def test_it_says_what_it_left_out(open_page, estate, tmp_path, monkeypatch):
    monkeypatch.setitem(factors.MOST, "local", 2)
    fs.score(estate, [(2, "per-program")], out=tmp_path)
    assert "local factors" in open_page(tmp_path / "report.html").inner_text("#left-out")


@pytest.mark.parametrize(
    "options",
    [{"rounds": [(999, 1)]}, {"model": "word2vec", "rounds": [(4, 4)]}, {"model": "pca"}],
    ids=str,
)
def test_results_without_records_still_have_a_report(open_page, cli, bank, tmp_path, options):
    fs.score(bank, out=tmp_path, **options)
    assert cli("report", tmp_path, "--method", "mds")[0] == 0
    assert "Round 1" in open_page(tmp_path / "report.html").inner_text("#scorecard")
