"""Naming each aggregate for what sets it apart."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

import pandas as pd

from factorscore.insight.naming import FILLER

# Where they fit equally well, a record's name is the best known, and a file's the most cryptic.
PREFERENCE = {"record": 1.0, "group": 0.8, "dataset": 0.4}


class Label(NamedTuple):
    place: str  # a key of PREFERENCE
    text: str


# For each aggregate: how many of its programs' fields lie under each label.
Labels = dict[int, Counter[Label]]


def labels_of(places: pd.DataFrame) -> Labels:
    labels: Labels = defaultdict(Counter)
    columns = (places[name].tolist() for name in ("aggregate", *PREFERENCE, "fields"))
    for aggregate, record, path, dataset, fields in zip(*columns, strict=True):
        groups = [Label("group", group) for group in set(path.split("."))]
        for label in (Label("record", record), *groups, Label("dataset", dataset)):
            if label.text and not re.match(FILLER, label.text):
                labels[aggregate][label] += fields
    return labels


def records_of(labels: Counter[Label]) -> str:
    """An aggregate's records and then its datasets, the largest first."""
    ranked = sorted(labels, key=lambda label: (label.place != "record", -labels[label], label.text))
    return ", ".join(dict.fromkeys(label.text for label in ranked if label.place != "group"))


def titles_of(labels: Labels, data: pd.DataFrame, given: dict[int, str]) -> dict[int, str]:
    """A different name for each aggregate. Those that the architect has `given` come first."""
    everywhere: Counter[Label] = Counter()
    for own in labels.values():
        everywhere.update(own)
    best = {aggregate: _best_label(own, everywhere) for aggregate, own in labels.items() if own}
    times = Counter((best | given).values())
    titles = dict(given)
    for aggregate, field in _leading_fields(data).items():
        label = best.get(aggregate)
        if label is None:
            titles.setdefault(aggregate, f"{field}…")
        else:
            titles.setdefault(aggregate, label if times[label] == 1 else f"{label} ({field}…)")
    return _numbered_apart(titles)


def _best_label(own: Counter[Label], everywhere: Counter[Label]) -> str:
    """The label that covers most of an aggregate, and least of the others."""

    def merit(label: Label) -> float:
        return own[label] ** 2 / everywhere[label] * PREFERENCE[label.place]

    return max(sorted(own), key=merit).text


def _leading_fields(data: pd.DataFrame) -> dict[int, str]:
    ranked = data.sort_values(["is_filler", "entries", "name"], ascending=[True, False, True])
    leads = ranked.drop_duplicates("aggregate")
    return dict(zip(leads["aggregate"].tolist(), leads["name"].tolist(), strict=True))


def _numbered_apart(titles: dict[int, str]) -> dict[int, str]:
    owners: dict[str, int] = {}
    times: Counter[str] = Counter()
    for aggregate, wanted in titles.items():
        title = wanted
        while title in owners:
            times[wanted] += 1
            title = f"{wanted} {times[wanted] + 1}"
        owners[title] = aggregate
    return {aggregate: title for title, aggregate in owners.items()}
