"""A field's nearest fields, by the cosine of their loadings."""

import difflib
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from factorscore.errors import InputError
from factorscore.insight.signatures import across_rounds, unit_rows
from factorscore.io import names
from factorscore.results.result import Result
from factorscore.results.round import Round

SPELLINGS = 5


def related(result: Result, field: str, top: int = 10) -> pd.DataFrame:
    """`field` and `cosine` for the fields nearest to this one, under the model of the result's last round."""
    if top < 1:
        raise InputError(f"--top takes a whole number of 1 or more, not {top}.")
    fields, vectors = loading_vectors(
        [r for r in result.rounds if r.model == result.rounds[-1].model], "fields"
    )
    if (place := pc.index(fields, field.strip()).as_py()) < 0:
        close = ", ".join(map(repr, _close_spellings(fields, field.strip())))
        mend = (
            f"Did you mean {close}?"
            if close
            else "It may be too rare for --min-occurrences, or go by its class's name."
        )
        raise InputError(f"No field {field!r} has a loading in this result. {mend}")
    vectors = unit_rows(vectors)
    table = pd.DataFrame(
        {
            "field": fields,
            "cosine": (vectors @ vectors[[place]].toarray()[0]).astype(float).round(6),
        }
    )
    table = table.drop(index=place)[lambda rows: rows["cosine"] > 0].nlargest(
        top, "cosine", keep="all"
    )
    return (
        table.sort_values(["cosine", "field"], ascending=[False, True])
        .head(top)
        .reset_index(drop=True)
    )


def loading_vectors(rounds: Sequence[Round], of: str) -> tuple[pa.Array, sp.csr_array]:
    """The names of the fields, or paragraphs, with any loading; and their loadings on all these rounds' factors."""
    fitted = [round_ for round_ in rounds if round_.factors]
    if not fitted:
        raise InputError("This result has no factors. Lower --min-occurrences.")
    table = across_rounds(fitted, of)
    if of == "fields":
        name = names.concatenate(table["field"].chunks)
    else:
        name = names.qualified(
            *(names.concatenate(table[column].chunks) for column in ("program", "paragraph"))
        )
    name = names.in_name_order(names.compact(name))
    cells, shape = (
        (names.codes_of(name), table["factor"].to_numpy()),
        (len(name.dictionary), sum(r.factors for r in fitted)),
    )
    return name.dictionary, sp.csr_array((table["loading"].to_numpy(), cells), shape)


def _close_spellings(fields: pa.Array, wanted: str) -> list[str]:
    """By the last part of the name, since a field that is in a class has lost its program and record."""
    bare = _last_part(wanted)
    triples = {bare[i : i + 3] for i in range(min(max(len(bare) - 2, 1), 40))}
    upper = pc.utf8_upper(fields)
    shared = np.sum([names.flags(pc.match_substring(upper, triple)) for triple in triples], axis=0)
    shortlist = fields.take(
        np.lexsort([pc.utf8_length(fields).to_numpy(), -shared])[:500]
    ).to_pylist()

    def likeness(name: str) -> tuple[float, float]:
        return _ratio(_last_part(name), bare), _ratio(name.upper(), wanted.upper())

    return [
        name
        for name in sorted(shortlist, key=likeness, reverse=True)[:SPELLINGS]
        if likeness(name)[0] >= 0.7
    ]


def _last_part(name: str) -> str:
    return name.upper().replace(":", ".").rpartition(".")[2]


def _ratio(left: str, right: str) -> float:
    return difflib.SequenceMatcher(None, left, right).ratio()
