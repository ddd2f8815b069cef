"""The manual's commands run, its links lead somewhere, and its reference is that of the code."""

import json
import re
import runpy
import shutil
import sys

import nbclient
import nbformat
import pytest
from cobol.cobol_trees import real_tree
from manual import ENVIRONMENT, ROOT, run, snippets

import factorscore as fs

PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]
TUTORIAL = "docs/tutorial.md"
WITH_SNIPPETS = [page for page in PAGES if snippets(page, "(?:sh|python)") and page != TUTORIAL]
ACCOUNT_OWNERS = ["CBACT04C", "CBIMPORT", "CBTRN02C", "COACTUPC", "COBIL00C"]


@pytest.fixture
def beside_carddemo(tmp_path, tmp_path_factory):
    shutil.copytree(real_tree("carddemo", tmp_path_factory.mktemp("tree")), tmp_path / "carddemo")
    return tmp_path


def readmes_output():
    lines = [line for line in snippets("README.md", "text").splitlines() if "…" not in line]
    assert lines
    return lines


def without_figures(text):
    """They may differ from one kind of processor to another, and move the line breaks."""
    return " ".join(re.sub(r"\d+", "0", text).split())


@pytest.mark.parametrize("page", WITH_SNIPPETS)
def test_the_snippets_run(page, bank, tmp_path):
    shutil.copytree(bank, tmp_path / "corpus")
    commands, code = snippets(page, "sh"), snippets(page, "python")
    run("bash", "-euc", commands, folder=tmp_path)
    run(sys.executable, "-c", code, folder=tmp_path)
    for name in re.findall(r"--(?:out|plot) (\S+)", commands):
        assert (tmp_path / name).exists()


def test_the_tutorial(beside_carddemo):
    out = run("bash", "-euc", snippets(TUTORIAL, "sh"), folder=beside_carddemo)
    for line in readmes_output():
        assert without_figures(line) in without_figures(out)
    assert "ALARM" in out and (beside_carddemo / "carddemo.xlsx").exists()
    card = json.loads((beside_carddemo / "scores/scorecard.json").read_text())
    result = fs.load(beside_carddemo / "scores")
    assert card["status"] == "accepted" and result.corpus.programs == 40
    assert result.decisions["matched"].all() and "Account" in set(result.aggregates["name"])


def test_the_notebook(beside_carddemo):
    notebook = nbformat.read(ROOT / "examples/cluster.ipynb", as_version=4)
    client = nbclient.NotebookClient(notebook, resources={"metadata": {"path": beside_carddemo}})
    client.execute(env=ENVIRONMENT)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert str(ACCOUNT_OWNERS) in [output.get("data", {}).get("text/plain") for output in outputs]


def test_the_reference_is_up_to_date():
    pages = runpy.run_path(str(ROOT / "docs/make_reference.py"))["pages"]()
    for name, text in pages.items():
        assert (ROOT / "docs" / name).read_text("utf-8") == text, "run docs/make_reference.py"


def anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_the_links_lead_somewhere(page):
    source = ROOT / page
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", source.read_text("utf-8")):
        target = source.parent / file if file else source
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page for page in PAGES[1:] if f"]({page})" not in readme] == []
