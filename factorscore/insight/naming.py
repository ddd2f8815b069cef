"""What each factor is called, and what kind of thing it is. The kinds are a heuristic."""

from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from factorscore.io import names

SHARED_RECORD, HUB, LOCAL = "shared record", "hub", "local"
LEAST_CLASS_LOADING = 0.4
HUB_SHARE = 0.4  # of the programs
HUB_LEAST_PROGRAMS = 8  # in a tiny estate, any shared record is in a large share of the programs
SECOND_RECORD = 0.25  # of the top loading, to be named as well
FILLER = r"(?i)^filler([-_]?\d+)?$"


def bare_names(fields: pa.Array) -> pa.Array:
    """PROGRAM:RECORD.FIELD → FIELD."""
    return _after(".", _after(":", fields, last=True), last=True)


def unqualified(fields: pa.Array) -> pa.Array:
    """PROGRAM:RECORD.FIELD → RECORD.FIELD."""
    return _after(":", fields, last=False)


def _after(mark: str, texts: pa.Array, last: bool) -> pa.Array:
    halves = names.contiguous(pc.split_pattern(texts, mark, max_splits=1, reverse=last))
    return halves.flatten().take(halves.offsets.to_numpy()[1:] - 1)


def is_filler(bare: pa.Array) -> np.ndarray:
    distinct = pc.dictionary_encode(bare)
    return names.flags(pc.match_substring_regex(distinct.dictionary, FILLER))[
        names.codes_of(distinct)
    ]


def records_of(top_fields: pa.Table) -> pa.Array:
    """PROGRAM:RECORD.FIELD → RECORD, through a member for a class. A name with no record gives its first word."""
    field = pc.dictionary_encode(
        names.contiguous(pc.coalesce(top_fields["member"], top_fields["field"]))
    )
    rest = pc.dictionary_encode(
        unqualified(field.dictionary)
    )  # far fewer, since programs repeat their records
    parts = pc.extract_regex(rest.dictionary, r"(?s)^(?:(?P<record>.+)\.[^.]*$|(?P<word>.[^-_]*)|)")
    return names.joined(*(parts.field(name).cast(names.TEXT) for name in ("record", "word"))).take(
        rest.indices.take(field.indices)
    )


def main_records(top_fields: pa.Table, factors: int) -> list[str]:
    """For each factor, the record that holds most of its top loading, and a second if it holds much."""
    record = pc.dictionary_encode(records_of(top_fields))
    shares = pd.DataFrame(
        {
            "factor": top_fields["factor"],
            "record": record.indices,
            "size": pc.abs(top_fields["loading"]),
        }
    )
    shares = shares.groupby(["factor", "record"], sort=False)["size"].sum().reset_index()
    shares["size"] = (shares["size"] / shares.groupby("factor")["size"].transform("sum")).round(4)
    shares = (
        shares.sort_values(["factor", "size"], ascending=[True, False], kind="stable")
        .groupby("factor")
        .head(2)
    )
    words: list[list[str]] = [[] for _ in range(factors)]
    texts = record.dictionary.take(shares["record"].to_numpy()).to_pylist()
    for factor, size, text in zip(
        shares["factor"].tolist(), shares["size"].tolist(), texts, strict=True
    ):
        if not words[factor - 1] or size >= SECOND_RECORD:
            words[factor - 1].append(text)
    return [" + ".join(pair) for pair in words]


def name_factors(records: list[str], top_fields: pa.Table, users: pa.Table) -> list[str]:
    """Factors of one record are told apart by their program, if they have just one, and then by a leading field."""
    factor, is_strong = users["factor"].to_numpy(), users["strong_users"].to_numpy() > 0
    programs = users["program"].take(np.unique(factor, return_index=True)[1]).to_pylist()
    is_single = np.bincount(factor[is_strong])[1:] == 1
    titles = _extended(
        records,
        [f" in {name}" * single for name, single in zip(programs, is_single.tolist(), strict=True)],
    )
    factor, bare = (
        top_fields["factor"].to_numpy(),
        bare_names(names.contiguous(top_fields["field"])),
    )
    order = np.lexsort([is_filler(bare), factor])
    leads = bare.take(order[np.unique(factor[order], return_index=True)[1]]).to_pylist()
    return _extended(titles, [f" ({lead}…)" for lead in leads])


def _extended(titles: list[str], endings: list[str]) -> list[str]:
    times = Counter(titles)
    return [
        title + ending * (times[title] > 1) for title, ending in zip(titles, endings, strict=True)
    ]


def kinds_of(factors: pa.Table, programs: int) -> np.ndarray:
    users, strong, in_classes = (
        factors[name].to_numpy() for name in ("user_programs", "strong_programs", "class_loading")
    )
    is_shared = (strong > 1) & (in_classes >= LEAST_CLASS_LOADING)
    is_hub = is_shared & (users >= max(HUB_SHARE * programs, HUB_LEAST_PROGRAMS))
    return np.select([is_hub, is_shared], [HUB, SHARED_RECORD], LOCAL)
