"""A context map in Mermaid: a box for each domain, and an arrow for what it needs of another."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from factorscore.display.terminal import some_of
from factorscore.display.text import printable
from factorscore.display.wording import counted
from factorscore.errors import InputError
from factorscore.insight.aggregates.kinds import DATA
from factorscore.insight.domains.tables import SERVICE
from factorscore.insight.rows import Namer
from factorscore.results.result import Result

# Mermaid refuses a diagram of over 500 arrows or 50,000 characters, and far fewer can be read.
MOST_DOMAINS = 40
MOST_ARROWS = 100
MOST_CHARACTERS = 49_000
NAMES_SHOWN = 3
LONGEST_NAME = 40

_VERBS = {"store": "stores", "write": "writes", "use": "uses", "read": "reads", "call": "calls"}
_ARROWS = {"store": "==>", "write": "-->", "use": "-->", "read": "-.->", "call": "-.->"}
_UNSAFE = re.compile(r"[^\w ,-]|_")
_INSIDE_MARKUP = re.compile(r"(?<=\$)(?=\$)|(?<=:)(?=fa-)")  # of $$formulas$$ and fa:fa-icons


class _Arrow(NamedTuple):
    rank: tuple[int, int]  # the lowest are drawn first
    text: str


def context_map(result: Result) -> str:
    if "domains" not in result.tables:
        raise InputError(
            "This result is of format version 1, and has no domains to draw. Score again for them."
        )
    domains = result.domains
    most = MOST_DOMAINS
    while len(text := _draw(result, domains, most)) > MOST_CHARACTERS:
        most //= 2
    return text


def _draw(result: Result, domains: pd.DataFrame, most: int) -> str:
    """With at most so many domains, which come largest first, and their strongest arrows."""
    drawn = domains.head(most)
    aggregates = result.aggregates
    aggregates = aggregates[aggregates["kind"] == DATA]
    lines = ["flowchart LR"]
    for domain in drawn.to_dict("records"):
        owned = aggregates.loc[aggregates["domain"] == domain["domain"], "name"].tolist()
        lines.append(_box(domain, owned))
    flows = result.domain_flows
    between = flows[flows["domain"].isin(drawn["domain"]) & flows["other"].isin(drawn["domain"])]
    arrows = sorted(_arrows(result, between))[: MOST_ARROWS * most // MOST_DOMAINS]
    lines += [arrow.text for arrow in arrows]
    all_arrows = flows.groupby(["domain", "other"]).ngroups
    if len(drawn) < len(domains) or len(arrows) < all_arrows:
        lines.append(
            f'cut>"Cut to the largest {len(drawn):,} of {counted(len(domains), "domain")}<br>'
            f"and the strongest {len(arrows):,} of {counted(all_arrows, 'arrow')}.<br>"
            'The workbook has them all."]'
        )
    return "\n    ".join(lines) + "\n"


def _box(domain: dict, owned: list[str]) -> str:
    lines = [f"<b>{_text(domain['name'])}</b>", counted(domain["programs"], "program")]
    if owned:
        lines.append(f"owns {_names(owned)}")
    if domain["kind"] != SERVICE:
        return f'd{domain["domain"]}(["{"<br>".join(lines)}"])'
    lines.append(f"migration step {domain['order']:.0f}")
    return f'd{domain["domain"]}["{"<br>".join(lines)}"]'


def _arrows(result: Result, flows: pd.DataFrame) -> Iterator[_Arrow]:
    """One from each domain to each other, which is thick if it stores the other's data."""
    named = Namer(result)(flows)
    flows = flows.assign(target=named["aggregate"].astype(object).fillna(named["program"]))
    flows["strength"] = flows["kind"].map(list(_VERBS).index)
    flows = flows.sort_values(["strength", "programs"], ascending=[True, False], kind="stable")
    flows = flows.drop_duplicates(["domain", "other", "aggregate", "program"])
    for (source, target), rows in flows.groupby(["domain", "other"]):
        kinds = rows["kind"].unique()
        label = "<br>".join(
            f"{_VERBS[kind]} {_names(rows.loc[rows['kind'] == kind, 'target'].tolist())}"
            for kind in kinds
        )
        rank = (int(rows["strength"].min()), -int(rows["programs"].sum()))
        yield _Arrow(rank, f'd{source} {_ARROWS[kinds[0]]}|"{label}"| d{target}')


def _names(names: list[str]) -> str:
    escaped = [_text(name) for name in names[:NAMES_SHOWN]]
    return some_of(escaped + names[NAMES_SHOWN:], NAMES_SHOWN)


def _text(name: str) -> str:
    """Each character that Mermaid, Markdown or HTML might act on becomes Mermaid's `#code;`."""
    name = printable(name)
    if len(name) > LONGEST_NAME:
        name = name[: LONGEST_NAME - 1] + "…"
    name = _INSIDE_MARKUP.sub("\N{WORD JOINER}", name)  # these are read even from codes
    return _UNSAFE.sub(lambda match: f"#{ord(match[0])};", name)
