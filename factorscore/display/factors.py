"""A round's factors, and their clones, in a terminal."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from factorscore.display.terminal import heading, indented, listed, plain
from factorscore.display.wording import counted, shown
from factorscore.insight.naming import HUB, LOCAL, SHARED_RECORD, bare_names
from factorscore.insight.signatures import factor_parts
from factorscore.results.round import Round
from factorscore.results.tables import rows_with

CLONE_GROUPS_SHOWN = 3
_KIND_STYLES = {SHARED_RECORD: "green", HUB: "yellow", LOCAL: "dim"}  # in the order shown


def draw_factors(round_: Round, most: int) -> Iterator[RenderableType]:
    """Shared records first, then hubs, then the rest, each by strength."""
    kinds: Counter[str] = Counter()
    firsts: dict[str, list[dict[str, Any]]] = {kind: [] for kind in _KIND_STYLES}
    for part in round_.tables["factors"]():
        for kind, rows in firsts.items():
            own = part.filter(pc.equal(part["kind"], kind))
            kinds[kind] += len(own)
            rows += own.slice(0, most - len(rows)).to_pandas().to_dict("records")
    records, hubs = counted(kinds[SHARED_RECORD], SHARED_RECORD), counted(kinds[HUB], HUB)
    cut = f" The first {most}:" if most < round_.factors else ""
    yield plain(
        f"  {counted(round_.factors, 'factor')}: {records}, {hubs}, {kinds[LOCAL]:,} local.{cut}"
    )
    chosen = list(chain.from_iterable(firsts.values()))[:most]
    if not chosen:
        return
    numbers = [row["factor"] for row in chosen]
    fields = rows_with(round_.tables["top_fields"], "factor", numbers)
    paragraphs = rows_with(round_.tables["top_paragraphs"], "factor", numbers)
    for row in chosen:
        yield _factor(row, fields, paragraphs)


def _factor(row: Mapping[str, Any], top_fields: pa.Table, top_paragraphs: pa.Table) -> Table:
    fields = bare_names(_rows_of(top_fields, row["factor"])["field"]).to_pylist()
    users = _rows_of(top_paragraphs, row["factor"]).to_pylist()
    layout = Table.grid(padding=(0, 1))
    layout.add_column(min_width=5, justify="right")
    layout.add_column(overflow="fold")
    layout.add_row(str(row["factor"]), _title(row))
    layout.add_row("", listed("fields", fields, 5))
    layout.add_row("", listed("used in", [f"{u['program']}:{u['paragraph']}" for u in users], 2))
    return layout


def _title(row: Mapping[str, Any]) -> Text:
    facts = [
        f"strong in {counted(row['strong_programs'], 'program')}",
        f"{row['class_loading']:.0%} in classes",
        f"stability {shown(row.get('stability'), '.2f')}",
    ]
    if not pd.isna(row["clone_group"]):
        facts.append(f"clone group {row['clone_group']:.0f}")
    kind = (row["kind"], _KIND_STYLES[row["kind"]])
    return Text.assemble(plain(row["name"], "bold"), "  ", kind, (f", {', '.join(facts)}", "dim"))


def _rows_of(table: pa.Table, factor: int) -> pa.Table:
    return table.filter(pc.equal(table["factor"], factor))


def draw_clones(rounds: Sequence[Round]) -> Iterator[RenderableType]:
    parts = [part.select(["clone_group", "record"]).drop_null() for part in factor_parts(rounds)]
    if not sum(map(len, parts)):
        return
    clones = pa.concat_tables(parts).to_pandas()
    groups = clones.groupby("clone_group")["record"].agg(["first", "size"])
    largest = groups.nlargest(CLONE_GROUPS_SHOWN, "size").itertuples(index=False)
    examples = ", ".join(f"{record} × {size}" for record, size in largest)
    ending = ", …" if len(groups) > CLONE_GROUPS_SHOWN else "."
    yield from heading("Clones")
    yield indented(
        plain(
            f"{groups['size'].sum():,} factors are copies of {counted(len(groups), 'record')} "
            f"under other programs' names: {examples}{ending}"
        )
    )
