import shutil

import pytest
from estates import hostile_bank, wide_estate
from playwright.sync_api import sync_playwright
from reading import Reader
from support import write_corpus

import factorscore as fs
from factorscore.cli.main import run

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="module")  # while it runs, Playwright keeps this thread's event loop
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def read(browser):
    """Opens a folder's report. Any console message, error, dialog or request fails the test."""
    faults, pages = [], []

    def open_report(folder, fragment="", **options):
        url = (folder / "report.html").as_uri()
        page = browser.new_page(**options)
        pages.append(page)

        def check(request):
            if not request.url.startswith((url, "data:")):
                faults.append(request)

        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda fault: faults.append(str(fault)))
        page.on("request", check)
        page.goto(url + fragment)
        return Reader(page).settle()

    yield open_report
    for page in pages:
        page.close()
    assert not faults


@pytest.fixture(scope="session")
def nights(bank, tmp_path_factory):
    """Copies of one results folder: after a run that passed, one that failed, and so on."""
    root = tmp_path_factory.mktemp("nights")
    corpus = str(write_corpus(root / "bank", *hostile_bank(bank)))
    out = str(root / "out")
    gates = ["--against", out, "--require", "corpus:columns>=500"]
    assert run(["sweep", corpus, "--min-occurrences", "2", "--k", "4", "8", "--out", out]) == 0
    for name, flags, status in (
        ("passed", [], 0),
        ("failed", [*gates, "--exclude", "ACCT-"], 3),
        ("unchecked", [], 0),
        ("accepted", ["--against", out, "--exclude", "LOAN-", "--accept"], 0),
    ):
        assert run(["score", corpus, "--out", out, *flags]) == status
        shutil.copytree(out, root / name)
    return root


@pytest.fixture(scope="session")
def wide(tmp_path_factory):
    """The results folder of 1,100 programs."""
    root = tmp_path_factory.mktemp("wide")
    fs.score(write_corpus(root / "wide", *wide_estate()), out=root / "out")
    return root / "out"
