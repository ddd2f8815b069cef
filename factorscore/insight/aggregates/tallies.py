"""Counting, block by block, who uses each aggregate and how."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from factorscore.corpus.blocks import Block, Labels, Layout
from factorscore.corpus.tables.access import READ, STORE
from factorscore.insight.aggregates.access import Entries
from factorscore.insight.aggregates.holdings import Holdings
from factorscore.io import names
from factorscore.kernels.rows import row_of_each
from factorscore.runtime.pools import Pool

ACCESS_LEVELS = STORE + 1
DATUM_COUNTS = ("columns", "entries", "reads", "stores", "on_file")
PLACES = ("record", "group", "dataset")


class Uses(NamedTuple):
    """A row for each paragraph of a block and aggregate that it uses."""

    aggregate: np.ndarray
    row: np.ndarray
    access: np.ndarray
    fields: np.ndarray


def aggregate_of_columns(
    datum_of_column: np.ndarray, data: pa.Table, aggregate_of_concept: np.ndarray
) -> np.ndarray:
    """0 for a column that is in none."""
    of_datum = aggregate_of_concept[data["concept"].to_numpy()]
    return np.append(of_datum, 0).astype(np.int32)[datum_of_column]


def uses_in(block: Block, entries: Entries, aggregate_of_column: np.ndarray) -> Uses:
    aggregate = aggregate_of_column[block.X.indices]
    inside = (aggregate > 0) & entries.counts
    height = max(block.X.shape[0], 1)
    key = aggregate[inside].astype(np.int64) * height + row_of_each(block.X)[inside]
    # One sort of plain numbers, which leaves each use's strongest access last.
    key, access = np.divmod(np.sort(key * ACCESS_LEVELS + entries.access[inside]), ACCESS_LEVELS)
    last = np.flatnonzero(np.diff(key, append=-1))
    fields = np.diff(last, prepend=-1)
    return Uses(*np.divmod(key[last], height), access[last].astype(np.int8), fields)


def count_programs(
    block: Block,
    labels: Labels,
    holdings: Holdings,
    entries: Entries,
    aggregate_of_column: np.ndarray,
) -> pd.DataFrame:
    """Each aggregate's programs."""
    layout, uses = block.layout, uses_in(block, entries, aggregate_of_column)
    programs, width = max(len(labels.programs), 1), max(block.X.shape[1], 1)
    pair = uses.aggregate * programs + layout.program_of_row[uses.row]  # in order, as rows are
    first = np.flatnonzero(np.diff(pair, prepend=-1))
    pair, inside = pair[first], aggregate_of_column[holdings.column] > 0
    # A program may hold several members of one class.
    held = np.sort(holdings.program[inside].astype(np.int64) * width + holdings.column[inside])
    program, column = np.divmod(held[np.diff(held, prepend=-1) > 0], width)
    held = np.sort(aggregate_of_column[column].astype(np.int64) * programs + program)
    table = {
        "aggregate": pair // programs,
        "program": labels.programs.take(pair % programs).to_pandas(),
        "access": np.maximum.reduceat(uses.access, first),
        "paragraphs": np.diff(first, append=len(uses.row)),
        "fields": np.searchsorted(held, pair, "right") - np.searchsorted(held, pair),
    }
    return pd.DataFrame(table)


def add_programs(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """`aggregate`, `program`, `access`, `paragraphs` and `fields`."""
    rows = pd.concat(parts, ignore_index=True)
    totals = {"access": "max", "paragraphs": "sum", "fields": "max"}  # for a program that is cut
    return rows.groupby(["aggregate", "program"]).agg(totals).reset_index()


def count_data(
    block: Block, holdings: Holdings, entries: Entries, datum_of_column: np.ndarray
) -> Pool:
    """DATUM_COUNTS, for each datum that the block has."""
    column, width = block.X.indices, block.X.shape[1]
    on_file = ~names.is_blank(holdings.dataset)
    by_column = [
        block.layout.owned,
        np.bincount(column[entries.counts], minlength=width),
        np.bincount(column[entries.counts & (entries.access == READ)], minlength=width),
        np.bincount(column[entries.access == STORE], minlength=width),
        np.bincount(holdings.column[on_file], minlength=width),
    ]
    inside = datum_of_column >= 0
    data, datum = np.unique(datum_of_column[inside], return_inverse=True)
    counts = [np.bincount(datum, values[inside], len(data)) for values in by_column]
    return Pool(data, np.column_stack(counts).astype(np.int64))


def with_counts(data: pa.Table, counts: Pool) -> pa.Table:
    """The table of data, with DATUM_COUNTS. Some block has each datum."""
    columns = {name: data[name] for name in data.column_names}
    return pa.table(columns | dict(zip(DATUM_COUNTS, counts.values.T, strict=True)))


def count_places(
    layout: Layout, holdings: Holdings, aggregate_of_column: np.ndarray
) -> pd.DataFrame:
    """How many of each aggregate's `fields` lie in each record, group and dataset."""
    codes = {name: names.codes_of(getattr(holdings, name)) for name in PLACES}
    rows = pd.DataFrame({"aggregate": aggregate_of_column[holdings.column], **codes})
    table = (
        rows[(rows["aggregate"] > 0) & layout.leads]
        .value_counts(sort=False)
        .reset_index(name="fields")
    )
    for name in PLACES:
        texts: pa.Array = getattr(holdings, name).dictionary
        table[name] = texts.take(table[name].to_numpy()).to_pandas()
    return table
