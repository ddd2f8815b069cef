"""Which factors the report shows, and what it says of each."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from factorscore.display.wording import counted
from factorscore.insight.naming import HUB, LOCAL, SHARED_RECORD
from factorscore.insight.signatures import all_factors
from factorscore.results.result import Result
from factorscore.scores.measures.users import STRONG_USER

MOST = {SHARED_RECORD: 250, HUB: 40, LOCAL: 120}
MOST_CLONE_GROUPS, MOST_PER_GROUP = 30, 6
CLONE = "clone"

Card = dict[str, Any]


@dataclass(frozen=True)
class Selection:
    cards: list[Card]  # in the order of all factors; `index` is the place there
    totals: dict[str, int]  # of factors, by section
    clone_sizes: dict[int, int]

    def section(self, name: str) -> list[Card]:
        return sorted(
            (card for card in self.cards if card["section"] == name),
            key=lambda card: -card["strength"],
        )

    def clone_groups(self) -> list[tuple[int, list[Card]]]:
        groups = defaultdict(list)
        for card in self.section(CLONE):
            groups[int(card["clone_group"])].append(card)
        return sorted(
            ((self.clone_sizes[group], cards) for group, cards in groups.items()),
            key=lambda pair: -pair[0],
        )

    def left_out(self) -> list[str]:
        nouns = {SHARED_RECORD: SHARED_RECORD, HUB: HUB, CLONE: CLONE, LOCAL: "local factor"}
        hidden = {name: total - len(self.section(name)) for name, total in self.totals.items()}
        return [counted(count, nouns[name]) for name, count in hidden.items() if count]


def select_factors(result: Result) -> Selection:
    table = all_factors(result.rounds).to_pandas()
    if table.empty:
        return Selection([], dict.fromkeys((*MOST, CLONE), 0), {})
    table["section"] = table["kind"].where(
        (table["kind"] != LOCAL) | table["clone_group"].isna(), CLONE
    )
    ranked = table.sort_values("strength", ascending=False, kind="stable")
    clones = ranked[ranked["section"] == CLONE]
    sizes = clones["clone_group"].value_counts()
    chosen = [ranked[ranked["section"] == name].head(most) for name, most in MOST.items()]
    chosen.append(
        clones[clones["clone_group"].isin(sizes.index[:MOST_CLONE_GROUPS])]
        .groupby("clone_group")
        .head(MOST_PER_GROUP)
    )
    cards = pd.concat(chosen).sort_index().reset_index().to_dict("records")
    for number, round_ in enumerate(result.rounds, 1):
        if own := {card["factor"]: card for card in cards if card["round"] == number}:
            _add_details(
                own,
                *(
                    _rows_of(round_.table(name), list(own))
                    for name in ("top_fields", "top_paragraphs", "programs")
                ),
            )
    totals = {name: int((table["section"] == name).sum()) for name in (*MOST, CLONE)}
    return Selection(cards, totals, {int(group): int(size) for group, size in sizes.items()})


def _rows_of(table: pa.Table, factors: list[int]) -> dict[int, dict[str, list]]:
    """Each factor's rows, as lists by column. The table is in order of factor."""
    table = table.filter(pc.is_in(table["factor"], pa.array(factors, pa.int32())))
    columns, factor = table.to_pydict(), table["factor"].to_numpy()
    spans = zip(
        factors,
        np.searchsorted(factor, factors),
        np.searchsorted(factor, factors, "right"),
        strict=True,
    )
    return {
        at: {name: values[first:stop] for name, values in columns.items()}
        for at, first, stop in spans
    }


def _add_details(
    cards: dict[int, Card], all_fields: dict, all_paragraphs: dict, all_programs: dict
) -> None:
    for factor, card in cards.items():
        fields, paragraphs, programs = (
            all_fields[factor],
            all_paragraphs[factor],
            all_programs[factor],
        )
        shares = [abs(loading / fields["loading"][0]) for loading in fields["loading"]]
        card["fields"] = list(zip(fields["field"], fields["member"], shares, strict=True))
        users = zip(
            paragraphs["program"], paragraphs["paragraph"], paragraphs["loading"], strict=True
        )
        card["paragraphs"] = [
            f"{at}:{name}"
            for at, name, loading in users
            if abs(loading / paragraphs["loading"][0]) >= STRONG_USER
        ]
        card["strong_paragraphs"] = sum(programs["strong_users"])
        card["shares"] = dict(zip(programs["program"], programs["share"], strict=True))
        card["programs"] = programs["program"][: card["strong_programs"]]
