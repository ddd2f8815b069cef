"""From the blocks' holdings to the one task that joins them, and back to the blocks' columns."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from factorscore.corpus.blocks import Layout
from factorscore.insight.aggregates.groups import distinct_keys, numbered
from factorscore.insight.aggregates.holdings import Holdings
from factorscore.insight.aggregates.joins import Shapes, join_copies
from factorscore.insight.naming import is_filler
from factorscore.io import names
from factorscore.io.names import codes_of, contiguous
from factorscore.kernels.hashing import find_hashes, mix
from factorscore.runtime.base import Runtime
from factorscore.runtime.graph import Node, PerBlock, call, each
from factorscore.runtime.sizes import Sized

NONE = np.uint64(0)  # in place of a hash


class Concepts(NamedTuple):
    """Sets of data that may be aggregates. A datum is a field, with all its copies."""

    data: Node[pa.Table]  # a row for each datum: its `concept`, `name`, `record` and `is_filler`
    datum_of_column: PerBlock[np.ndarray]  # -1 if it is in no concept


@dataclass(frozen=True)
class _ColumnData(Sized):
    """The datum of each column that joins programs."""

    column_hash: np.ndarray
    datum: np.ndarray


@dataclass(frozen=True)
class _Merged(Sized):
    """The distinct shapes of all blocks."""

    shapes: Shapes
    names: pa.Array  # by their numbers in the shapes
    records: pa.Array
    column_hash: np.ndarray
    rows: list[np.ndarray]  # for each block, the row of the shapes that each of its own is


def find_concepts(
    runtime: Runtime, holdings: PerBlock[Holdings], layouts: PerBlock[Layout]
) -> Concepts:
    listed = each(_list_shapes, holdings, layouts)
    # Two tasks, so that the blocks' lists are freed before the join.
    joined = call(_join_shapes, call(_merge_shapes, list(listed.part(0))))
    of_rows = joined.part(0)
    answers = PerBlock(of_rows.part(block) for block in range(len(holdings)))
    data_of_columns = each(
        _data_of_columns, holdings, layouts, listed.part(1), answers, joined.part(1)
    )
    datum_of_column, (data,) = runtime.keep_all(data_of_columns, [joined.part(2)])
    return Concepts(data, datum_of_column)


def _list_shapes(holdings: Holdings, layout: Layout) -> tuple[pa.Table, np.ndarray]:
    """A row for each field of each distinct copy in the block, and each holding's row."""
    column = holdings.column
    column_hash = np.where(layout.joins, layout.column_hash, NONE)[column]
    name_hash = names.hashes(holdings.name.dictionary)[codes_of(holdings.name)]
    field = mix(mix(holdings.piece, name_hash), column_hash)
    copy = numbered(mix(layout.program_hash[holdings.program], holdings.piece))
    shape = np.zeros(len(copy), np.uint64)
    np.add.at(shape, copy, field)
    key = mix(shape[copy], field)
    first, row = distinct_keys(key)
    copies = np.bincount(row, minlength=len(first)) * layout.leads
    table = {
        "key": key[first],
        "shape": shape[copy[first]],
        "copies": copies.astype(np.int32),
        "name": names.compact(holdings.name.take(first)),
        "record": names.compact(holdings.record.take(first)),
        "piece": holdings.piece[first],
        "column": column_hash[first],
        "table": holdings.table[first],
        "is_typed": holdings.is_typed[first],
    }
    return pa.table(table), row


def _merge_shapes(parts: list[pa.Table]) -> _Merged:
    def stacked(column: str) -> np.ndarray:
        return np.concatenate([part[column].to_numpy() for part in parts])

    def in_order(column: str) -> pa.DictionaryArray:
        return names.in_name_order(names.concatenate([contiguous(part[column]) for part in parts]))

    first, row = distinct_keys(stacked("key"))
    name, record = in_order("name").take(first), in_order("record").take(first)
    column, column_hash = _numbered_or_none(stacked("column")[first])
    shapes = Shapes(
        shape=numbered(stacked("shape")[first]),
        copies=np.bincount(row, stacked("copies")).astype(np.int32),
        name=codes_of(name),
        record=codes_of(record),
        piece=numbered(stacked("piece")[first]),
        column=column,
        table=_numbered_or_none(stacked("table")[first])[0],
        is_typed=stacked("is_typed")[first],
        is_bare=names.is_blank(record),
        is_filler=is_filler(name.dictionary)[codes_of(name)],
    )
    rows = np.split(row, np.cumsum([len(part) for part in parts])[:-1])
    return _Merged(shapes, name.dictionary, record.dictionary, column_hash, rows)


def _numbered_or_none(hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each hash's number, or -1 for NONE; and each number's hash."""
    is_set, number = hashes != NONE, np.full(len(hashes), -1, np.int32)
    distinct, number[is_set] = np.unique(hashes[is_set], return_inverse=True)
    return number, distinct


def _join_shapes(merged: _Merged) -> tuple[list[np.ndarray], _ColumnData, pa.Table]:
    """Gives the datum of each block's rows and of the joined columns, and the table of data."""
    shapes = merged.shapes
    datum, concept, example = join_copies(shapes)
    joined = np.flatnonzero(shapes.is_joined)
    first_of_column = joined[distinct_keys(shapes.column[joined])[0]]
    data = {
        "concept": concept,
        "name": merged.names.take(shapes.name[example]),
        "record": merged.records.take(shapes.record[example]),
        "is_filler": shapes.is_filler[example],
    }
    of_columns = _ColumnData(merged.column_hash, datum[first_of_column])
    return [datum[rows] for rows in merged.rows], of_columns, pa.table(data)


def _data_of_columns(
    holdings: Holdings, layout: Layout, row: np.ndarray, of_rows: np.ndarray, known: _ColumnData
) -> np.ndarray:
    datum = np.full(len(layout.joins), -1, np.int32)
    datum[holdings.column] = of_rows[row]
    place = find_hashes(known.column_hash, layout.column_hash[layout.joins])
    datum[layout.joins] = np.append(known.datum, -1)[place]
    return datum
