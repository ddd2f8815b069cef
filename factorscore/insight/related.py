"""A field's nearest fields, by the cosine of their loadings."""

import difflib

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from factorscore.errors import InputError
from factorscore.insight.signatures import unit_rows
from factorscore.insight.vectors import NamedVectors, loading_vectors
from factorscore.io import names
from factorscore.results.result import Result

SPELLINGS = 5
SHORTLIST = 500
LEAST_LIKENESS = 0.7


def related(result: Result, field: str, top: int = 10) -> pd.DataFrame:
    """The fields nearest to a field, under the model of the result's last round.

    Parameters
    ----------
    result : Result
        With its loadings.
    field : str
        A field as the usage table has it, or a class. If a field and a class share the name, this
        is the field: name one of the class's members to ask for the class.
    top : int, default 10
        How many to give.

    Returns
    -------
    pandas.DataFrame
        `field`, `cosine` and `is_class`, nearest first.

    Examples
    --------
    >>> import factorscore as fs
    >>> fs.generate("planted", "planted")
    >>> result = fs.score("planted", [(4, 2)])
    >>> fs.related(result, "A:R.F5", top=2)["field"].tolist()
    ['A:R.F6', 'A:R.F7']
    """
    if top < 1:
        raise InputError(f"`top` takes a whole number of 1 or more, not {top}.")
    rounds = [round_ for round_ in result.rounds if round_.model == result.rounds[-1].model]
    columns = loading_vectors(rounds, "fields")
    row = _find_column(result, columns, field.strip())
    vectors = unit_rows(columns.vectors)
    cosine = (vectors @ vectors[[row]].toarray()[0]).astype(float).round(6)
    cosine[row] = 0
    nearest = np.argsort(-cosine, kind="stable")[:top]
    nearest = nearest[cosine[nearest] > 0]
    return pd.DataFrame(
        {
            "field": columns.names.take(nearest),
            "cosine": cosine[nearest],
            "is_class": columns.is_class[nearest],
        }
    )


def _find_column(result: Result, columns: NamedVectors, name: str) -> int:
    def rows_named(wanted: str, is_class: bool) -> np.ndarray:
        matches = names.flags(pc.equal(columns.names, wanted))
        return np.flatnonzero(matches & (columns.is_class == is_class))

    rows = rows_named(name, is_class=False)
    if not len(rows):
        rows = rows_named(_class_of(result, name) or name, is_class=True)
    if len(rows):
        return int(rows[0])
    close = ", ".join(map(repr, _close_spellings(columns.names, name)))
    mend = f"Did you mean {close}?" if close else "It may be too rare for `min_occurrences`."
    raise InputError(f"No field {name!r} has a loading in this result. {mend}")


def _class_of(result: Result, field: str) -> str | None:
    for part in result.tables.get("class_members", list)():
        found = part.filter(pc.equal(part["field"].cast(names.TEXT), field))
        if len(found):
            return found["class"][0].as_py()
    return None


def _close_spellings(fields: pa.Array, wanted: str) -> list[str]:
    """By the last part of the name, since a class has lost its members' program and record."""
    bare, fields = _last_part(wanted), fields.unique()
    triples = {bare[i : i + 3] for i in range(min(max(len(bare) - 2, 1), 40))}
    upper = pc.utf8_upper(fields)
    shared = np.sum([names.flags(pc.match_substring(upper, triple)) for triple in triples], axis=0)
    order = np.lexsort([pc.utf8_length(fields).to_numpy(), -shared])
    shortlist = fields.take(order[:SHORTLIST]).to_pylist()

    def likeness(name: str) -> tuple[float, float]:
        return _ratio(_last_part(name), bare), _ratio(name.upper(), wanted.upper())

    closest = sorted(shortlist, key=likeness, reverse=True)[:SPELLINGS]
    return [name for name in closest if _ratio(_last_part(name), bare) >= LEAST_LIKENESS]


def _last_part(name: str) -> str:
    return name.upper().replace(":", ".").rpartition(".")[2]


def _ratio(left: str, right: str) -> float:
    return difflib.SequenceMatcher(None, left, right).ratio()
