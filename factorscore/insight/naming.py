"""What each factor is called, and what kind of thing it is. The kinds are a heuristic."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from factorscore.io import names
from factorscore.models.ranges import place_in

SHARED_RECORD, HUB, LOCAL = "shared record", "hub", "local"
LEAST_CLASS_LOADING = 0.4
HUB_SHARE = 0.4  # of the programs
HUB_LEAST_PROGRAMS = 8  # in a tiny estate, any shared record is in a large share of the programs
SECOND_RECORD = 0.25  # of the top loading, to be named as well
FILLER = r"(?i)^filler([-_]?\d+)?$"
_RECORD_OR_FIRST_WORD = r"(?s)^(?:(?P<record>.+)\.[^.]*$|(?P<word>.[^-_]*)|)"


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
    matches = names.flags(pc.match_substring_regex(distinct.dictionary, FILLER))
    return matches[names.codes_of(distinct)]


def records_of(top_fields: pa.Table) -> pa.Array:
    """PROGRAM:RECORD.FIELD → RECORD. A class goes by its member; a bare name, by its first word."""
    named = names.contiguous(pc.coalesce(top_fields["member"], top_fields["field"]))
    rest = pc.dictionary_encode(unqualified(named))  # few, since programs repeat records
    parts = pc.extract_regex(rest.dictionary, _RECORD_OR_FIRST_WORD)
    record, word = parts.field("record").cast(names.TEXT), parts.field("word").cast(names.TEXT)
    return names.joined(record, word).take(rest.indices)


def name_parts(factors: range, top_fields: pa.Table, users: pa.Table) -> pa.Table:
    """For each factor of a range: its `record`, and the `program` and `field` to tell it by."""
    parts = {
        "record": _main_records(factors, top_fields),
        "program": _single_programs(factors, users),
        "field": names.joined(" (", _leading_fields(top_fields), "…)"),
    }
    return pa.table(parts)


def _main_records(factors: range, top_fields: pa.Table) -> pa.Array:
    """For each factor, the record with most of its top loading, and a second that has much."""
    record = pc.dictionary_encode(records_of(top_fields))
    size = pc.abs(top_fields["loading"])
    shares = pd.DataFrame({"factor": top_fields["factor"], "record": record.indices, "size": size})
    shares = shares.groupby(["factor", "record"], sort=False)["size"].sum().reset_index()
    shares["size"] = (shares["size"] / shares.groupby("factor")["size"].transform("sum")).round(4)
    shares = shares.sort_values(["factor", "size"], ascending=[True, False], kind="stable")
    shares = shares.groupby("factor").head(2)
    shares = shares[~shares["factor"].duplicated() | (shares["size"] >= SECOND_RECORD)]
    texts = record.dictionary.take(shares["record"].to_numpy())
    lengths = np.bincount(shares["factor"] - factors.start, minlength=len(factors))
    pairs = pa.LargeListArray.from_arrays(np.append(0, np.cumsum(lengths)), texts)
    return pc.binary_join(pairs, pa.scalar(" + ", names.TEXT))


def name_factors(parts: list[pa.Table]) -> list[pa.Array]:
    """By range. Factors of one record are told apart by their one program, then by a field."""
    table = pa.concat_tables(parts)
    titles = names.contiguous(table["record"])
    for ending in ("program", "field"):
        titles = _told_apart(titles, names.contiguous(table[ending]))
    ends = np.cumsum([len(part) for part in parts])
    return [titles.take(rows) for rows in np.split(np.arange(len(titles)), ends[:-1])]


def _single_programs(factors: range, users: pa.Table) -> pa.Array:
    place, is_strong = place_in(factors, users), users["strong_users"].to_numpy() > 0
    _, first_rows = np.unique(place, return_index=True)
    programs = names.contiguous(users["program"]).take(first_rows)
    is_single = np.bincount(place[is_strong], minlength=len(factors)) == 1
    return pc.if_else(is_single, names.joined(" in ", programs), "")


def _leading_fields(top_fields: pa.Table) -> pa.Array:
    factor = top_fields["factor"].to_numpy()
    bare = bare_names(names.contiguous(top_fields["field"]))
    order = np.argsort(2 * factor + is_filler(bare), kind="stable")
    return bare.take(order[np.diff(factor[order], prepend=0) > 0])


def _told_apart(titles: pa.Array, endings: pa.Array) -> pa.Array:
    title = names.distinct(titles)
    return pc.if_else(np.bincount(title)[title] > 1, names.joined(titles, endings), titles)


def kinds_of(factors: pa.Table, programs: int) -> np.ndarray:
    in_classes = factors["class_loading"].to_numpy() >= LEAST_CLASS_LOADING
    is_shared = (factors["strong_programs"].to_numpy() > 1) & in_classes
    is_common = factors["user_programs"].to_numpy() >= max(HUB_SHARE * programs, HUB_LEAST_PROGRAMS)
    return np.select([is_shared & is_common, is_shared], [HUB, SHARED_RECORD], LOCAL)
