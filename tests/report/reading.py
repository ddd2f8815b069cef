"""Reading a report as a person would, in Chromium."""

from factorscore.display.report.addresses import address

# Resolves when the view of the present address is on show.
SETTLED = """async () => {
  const main = document.querySelector("main");
  const isReady = () => "ready" in document.documentElement.dataset;
  for (let tries = 0; tries < 20000; tries++) {
    if (isReady() && main.ariaBusy === "false" && main.dataset.address === location.hash) return;
    await new Promise((resolve) => setTimeout(resolve));
  }
  throw new Error(`${location.hash} never showed`);
}"""

# The rows of the list with this title, from all its pages: each a list of its cells' texts.
ROWS = """(title) => {
  const lists = [...document.querySelectorAll("main .list")];
  const list = lists.find((one) => one.querySelector("h2").firstChild.data.trim() === title);
  const rows = [];
  while (list) {
    for (const row of list.querySelectorAll("tbody tr")) {
      rows.push([...row.cells].map((cell) => cell.firstElementChild?.textContent ?? ""));
    }
    const next = list.querySelector("[value=next][aria-disabled=false]");
    if (!next) break;
    next.click();
  }
  return rows;
}"""

HITS = """() => [...document.querySelectorAll(".hits li")].map((hit) => ({
  kind: hit.dataset.kind,
  name: hit.querySelector(".found a").textContent,
  exact: hit.querySelector(".exact") !== null,
  links: [...hit.querySelectorAll(".about a")].map((link) => link.textContent),
}))"""

# Types each query in turn, and gives the first page of each one's hits.
SEARCHES = f"""async (queries) => {{
  const box = document.getElementById("search");
  const results = [];
  for (const query of queries) {{
    box.value = query;
    box.dispatchEvent(new Event("input"));
    await ({SETTLED})();
    results.push(({HITS})());
  }}
  return results;
}}"""

# One address of each kind of view that links lead to from the first screen, and each that is dead.
CRAWL = f"""async (most) => {{
  const queue = new Set(["#/", "#/search/a"]);
  const visited = {{}};
  const dead = [];
  for (const address of queue) {{
    const kind = address.split("/")[1];
    visited[kind] ??= [];
    if (visited[kind].length >= most) continue;
    visited[kind].push(address);
    location.replace(address);
    await ({SETTLED})();
    if (document.querySelector("main h1").textContent === "Not in this report") dead.push(address);
    for (const link of document.querySelectorAll("a")) queue.add(link.getAttribute("href"));
  }}
  return {{ views: Object.values(visited).map((addresses) => addresses[0]), dead }};
}}"""


class Reader:
    def __init__(self, page):
        self.page = page

    def settle(self):
        self.page.evaluate(SETTLED)
        return self

    def go(self, *parts):
        return self.follow(address(*parts))

    def follow(self, fragment):
        self.page.evaluate("(fragment) => { location.hash = fragment; }", fragment)
        return self.settle()

    def click(self, selector):
        self.page.locator(selector).first.click()
        return self.settle()

    def back(self):
        self.page.go_back()
        return self.settle()

    def search(self, query):
        return self.page.evaluate(SEARCHES, [query])[0]

    def rows(self, title):
        return self.page.evaluate(ROWS, title)

    def names(self, title):
        return [row[0] for row in self.rows(title)]

    def crawl(self, most=1):
        """An address for each kind of view. Any link that leads nowhere fails the test."""
        found = self.page.evaluate(CRAWL, most)
        assert not found["dead"], found["dead"]
        return found["views"]

    def printed(self):
        self.page.evaluate("dispatchEvent(new Event('beforeprint'))")
        self.page.emulate_media(media="print")
        text = self.page.inner_text("body")
        self.page.emulate_media(media="screen")
        return text

    @property
    def text(self):
        return self.page.inner_text("main")

    @property
    def heading(self):
        return self.page.text_content("main h1")
