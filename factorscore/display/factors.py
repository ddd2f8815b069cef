"""A round's factors, and their clones, in a terminal."""

from collections.abc import Iterator, Mapping, Sequence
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
from factorscore.insight.signatures import all_factors
from factorscore.results.round import Round

CLONE_GROUPS_SHOWN = 3
_KIND_STYLES = {SHARED_RECORD: "green", HUB: "yellow", LOCAL: "dim"}  # in the order shown


def draw_factors(round_: Round, most: int) -> Iterator[RenderableType]:
    """Shared records first, then hubs, then the rest, each by strength."""
    table = round_.factor_table
    records, hubs, local = (table[table["kind"] == kind] for kind in _KIND_STYLES)
    tally = (
        f"{counted(len(records), SHARED_RECORD)}, {counted(len(hubs), HUB)}, {len(local):,} local"
    )
    cut = f" The first {most}:" if most < len(table) else ""
    yield plain(f"  {counted(len(table), 'factor')}: {tally}.{cut}")
    for row in pd.concat([records, hubs, local]).head(most).to_dict("records"):
        yield _factor(round_, row)


def _factor(round_: Round, row: Mapping[str, Any]) -> Table:
    fields = bare_names(_rows_of(round_.table("top_fields"), row["factor"])["field"]).to_pylist()
    users = _rows_of(round_.table("top_paragraphs"), row["factor"]).to_pylist()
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
    factors = all_factors(rounds).to_pandas()
    if factors.empty or factors["clone_group"].isna().all():
        return
    groups = factors.groupby("clone_group")["record"].agg(["first", "size"])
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
