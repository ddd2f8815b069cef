"""Naming each aggregate for what sets it apart."""

import pandas as pd

from factorscore.insight.naming import FILLER

# Where they fit equally well, a record's name is the best known, and a file's the most cryptic.
PREFERENCE = {"record": 1.0, "group": 0.8, "dataset": 0.4}


def titles_of(places: pd.DataFrame, data: pd.DataFrame, given: dict[int, str]) -> pd.Series:
    """A different name for each aggregate. Those that the architect has `given` come first."""
    lead = _leading_fields(data) + "…"
    label = _best_labels(places).reindex(lead.index)
    title = label.fillna(lead)
    title.update(pd.Series(given, dtype=object))
    is_ambiguous = title.duplicated(keep=False) & label.notna() & ~title.index.isin(given)
    title = title.mask(is_ambiguous, label + " (" + lead + ")")
    return _numbered_apart(title, first=list(given))


def records_of(places: pd.DataFrame) -> pd.Series:
    """Each aggregate's records and then its datasets, the largest first, in one text."""
    labels = _labels(places).query("place != 'group'")
    order = ["aggregate", "place", "fields", "label"]
    labels = labels.sort_values(order, ascending=[True, False, False, True])
    return (
        labels.drop_duplicates(["aggregate", "label"]).groupby("aggregate")["label"].agg(", ".join)
    )


def _labels(places: pd.DataFrame) -> pd.DataFrame:
    """How many of each aggregate's fields lie under each `label`, by its kind of `place`."""
    tables = []
    for place in PREFERENCE:
        table = places.groupby(["aggregate", place])["fields"].sum().reset_index()
        table = table.rename(columns={place: "label"}).assign(place=place)
        if place == "group":
            table = table.assign(label=table["label"].str.split(".")).explode("label")
        tables.append(table)
    labels = pd.concat(tables).astype({"label": "str"})
    labels = labels[(labels["label"] != "") & ~labels["label"].str.match(FILLER)]
    return labels.groupby(["aggregate", "place", "label"])["fields"].sum().reset_index()


def _best_labels(places: pd.DataFrame) -> pd.Series:
    """The label that covers most of each aggregate, and least of the others."""
    labels = _labels(places)
    own = labels["fields"] / labels.groupby(["place", "label"])["fields"].transform("sum")
    labels["merit"] = labels["fields"] * own * labels["place"].map(PREFERENCE).astype(float)
    ranked = labels.sort_values(["merit", "label"], ascending=[False, True])
    return ranked.drop_duplicates("aggregate").set_index("aggregate")["label"]


def _leading_fields(data: pd.DataFrame) -> pd.Series:
    ranked = data.sort_values(["is_filler", "entries", "name"], ascending=[True, False, True])
    return ranked.drop_duplicates("aggregate").set_index("aggregate")["name"].sort_index()


def _numbered_apart(titles: pd.Series, first: list[int]) -> pd.Series:
    taken: dict[str, int] = {}
    for aggregate in [*first, *titles.index.difference(first)]:
        title, number = titles[aggregate], 1
        while title in taken:
            number += 1
            title = f"{titles[aggregate]} {number}"
        taken[title] = aggregate
    return pd.Series(list(taken), list(taken.values()), dtype="str").sort_index()
