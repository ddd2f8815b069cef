"""What Python packs, the page's script unpacks."""

import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from factorscore.display.report import assets
from factorscore.display.report.data import columns
from factorscore.display.report.data.packing import pack
from factorscore.display.text import printable

ROWS = st.lists(st.tuples(st.integers(-1, 2**29), st.none() | st.text(max_size=8)), max_size=40)
UNPACK = """async (source) => {
  const { load, columnOf } = await import(`data:text/javascript,${encodeURIComponent(source)}`);
  await load(["t"]);
  const { values, words } = columnOf("t", "text");
  return [[...columnOf("t", "count").values], [...values].map((at) => words[at] ?? null)];
}"""


def test_any_table_comes_back_as_it_was(browser):
    source = assets.read_asset("scripts/tables.js")
    with browser.new_page() as page:
        runs = iter(range(10**6))

        @given(ROWS)
        def check(rows):
            counts, texts = [row[0] for row in rows], [row[1] for row in rows]
            table = {"text": columns.words(texts), "count": columns.counts(np.array(counts, int))}
            packed = pack({"t": table})
            manifest = json.dumps({"tables": packed.schema})
            page.set_content(f'<p id="manifest">{manifest}<p id="table-t">{packed.blobs["t"]}')
            shown = [text if text is None else printable(text) for text in texts]
            # A module is evaluated once for each text.
            assert page.evaluate(UNPACK, f"{source}// {next(runs)}") == [counts, shown]

        check()
