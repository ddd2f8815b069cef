"""A stored result's report: its size, what it costs to write, and how fast it opens and searches.

    factorscore score CORPUS --out RESULTS
    python benchmarks/report.py RESULTS

It also holds the search for every program, and for a sample of fields, against the stored tables.
It needs Chromium and Playwright.
"""

import argparse
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

import factorscore as fs

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
SHORT_QUERIES = ["a", "e", "id", "rec", "wrk", "00"]  # which match most, and so are the slowest
FIELDS_SAMPLED = 200

# For each query: the milliseconds from the keystroke until the results are laid out, and the hits.
SEARCHES = """async (queries) => {
  const [box, main] = [document.getElementById("search"), document.querySelector("main")];
  const answers = [];
  for (const query of queries) {
    const start = performance.now();
    box.value = query;
    box.dispatchEvent(new Event("input"));
    while (main.ariaBusy === "true") await new Promise((resolve) => setTimeout(resolve));
    main.getBoundingClientRect();
    const milliseconds = performance.now() - start;
    const exact = [...main.querySelectorAll(".hits li:has(.exact)")].map((hit) => ({
      kind: hit.dataset.kind,
      links: [...hit.querySelectorAll("a")].map((link) => link.textContent),
    }));
    answers.push({ milliseconds, exact });
  }
  return answers;
}"""


def write(results: Path, report: Path) -> None:
    start = time.monotonic()
    command = [sys.executable, "-m", "factorscore", "report", results, "--to", report]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"size: {report.stat().st_size / 1e6:.1f} MB")
    print(
        f"factorscore report: {time.monotonic() - start:.1f} s, "
        f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss / 1024:.0f} MB at most"
    )


def open_report(page: Page, report: Path) -> None:
    start = time.monotonic()
    page.goto(report.as_uri(), wait_until="commit")
    for label, selector in (("first view", "main[data-address]"), ("search", "html[data-ready]")):
        page.wait_for_selector(selector, timeout=120_000)
        print(f"{label} ready after {time.monotonic() - start:.2f} s")


def wrong_answers(page: Page, result: fs.Result, times: list[float]) -> list[str]:
    names = result.aggregates.set_index("aggregate")["name"]
    users = result.aggregate_programs.sort_values("aggregate", kind="stable")
    used = users["aggregate"].map(names).groupby(users["program"]).agg(list)
    expected = {("program", name): used.get(name, []) for name in result.domain_programs["program"]}
    columns = result.table("columns").to_pandas()
    for row in columns.sample(min(FIELDS_SAMPLED, len(columns)), random_state=0).itertuples():
        expected["field", row.field] = [names[row.aggregate]] if row.aggregate in names else []
    wrong = []
    answers = page.evaluate(SEARCHES, [name for _, name in expected])
    for ((kind, name), aggregates), answer in zip(expected.items(), answers, strict=True):
        times.append(answer["milliseconds"])
        hits = [hit["links"] for hit in answer["exact"] if hit["kind"] == kind]
        # A program's hit links to its domain first, and cuts a long list with a link to the rest.
        shown = [links[2 if kind == "program" else 1 :] for links in hits if links[0] == name]
        if len(aggregates) > 30:
            aggregates = [*aggregates[:30], f"and {len(aggregates) - 30:,} more"]
        if aggregates not in shown:
            wrong.append(name)
    print(f"searches held against the tables: {len(expected):,}, wrong: {len(wrong)} {wrong[:5]}")
    return wrong


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("results", type=Path)
    results = parser.parse_args().results
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        report = Path(scratch) / "report.html"
        write(results, report)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        page = browser.new_page()
        open_report(page, report)
        times = [answer["milliseconds"] for answer in page.evaluate(SEARCHES, SHORT_QUERIES)]
        print("short queries, ms:", ", ".join(f"{value:.0f}" for value in times))
        wrong = wrong_answers(page, fs.load(results), times)
    print(f"search: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
