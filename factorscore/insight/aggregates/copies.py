"""From the blocks' holdings to the one task that joins them, and back to the blocks' columns."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from factorscore.corpus.blocks import Layout
from factorscore.insight.aggregates.groups import numbered
from factorscore.insight.aggregates.holdings import Holdings
from factorscore.insight.aggregates.joins import Shapes, join_copies
from factorscore.insight.naming import is_filler
from factorscore.io import names
from factorscore.io.names import codes_of, contiguous
from factorscore.kernels.hashing import mix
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


def find_concepts(
    runtime: Runtime, holdings: PerBlock[Holdings], layouts: PerBlock[Layout]
) -> Concepts:
    listed = each(_list_shapes, holdings, layouts)
    joined = call(_join_blocks, list(listed.part(0)))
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
    key, first, row, copies = np.unique(
        mix(shape[copy], field), return_index=True, return_inverse=True, return_counts=True
    )
    table = {
        "key": key,
        "shape": shape[copy[first]],
        "copies": copies.astype(np.int32) if layout.leads else np.zeros(len(key), np.int32),
        "name": names.compact(holdings.name.take(first)),
        "record": names.compact(holdings.record.take(first)),
        "piece": holdings.piece[first],
        "column": column_hash[first],
        "table": holdings.table[first],
        "is_typed": holdings.is_typed[first],
    }
    return pa.table(table), row.astype(np.int32)


def _join_blocks(parts: list[pa.Table]) -> tuple[list[np.ndarray], _ColumnData, pa.Table]:
    """Gives the datum of each block's rows and of the joined columns, and the table of data."""

    def stacked(column: str) -> np.ndarray:
        return np.concatenate([part[column].to_numpy() for part in parts])

    def in_order(column: str) -> pa.DictionaryArray:
        return names.in_name_order(names.concatenate([contiguous(part[column]) for part in parts]))

    _, first, row = np.unique(stacked("key"), return_index=True, return_inverse=True)
    name, record = in_order("name").take(first), in_order("record").take(first)
    column, table = stacked("column")[first], stacked("table")[first]
    shapes = Shapes(
        shape=numbered(stacked("shape")[first]),
        copies=np.bincount(row, stacked("copies")),
        name=codes_of(name),
        record=codes_of(record),
        piece=numbered(stacked("piece")[first]),
        column=np.where(column == NONE, -1, numbered(column)),
        table=np.where(table == NONE, -1, numbered(table)),
        is_typed=stacked("is_typed")[first],
        is_bare=names.is_blank(record),
        is_filler=is_filler(name.dictionary)[codes_of(name)],
    )
    joins = join_copies(shapes)
    datum = joins.datum.astype(np.int32)
    joined, at = np.unique(column, return_index=True)
    data = {
        "concept": joins.concept,
        "name": name.take(joins.example).dictionary_decode(),
        "record": record.take(joins.example).dictionary_decode(),
        "is_filler": shapes.is_filler[joins.example],
    }
    by_block = np.split(datum[row], np.cumsum([len(part) for part in parts])[:-1])
    return by_block, _ColumnData(joined, datum[at]), pa.table(data)


def _data_of_columns(
    holdings: Holdings, layout: Layout, row: np.ndarray, of_rows: np.ndarray, known: _ColumnData
) -> np.ndarray:
    datum = np.full(len(layout.joins), -1, np.int32)
    datum[holdings.column] = of_rows[row]
    place = names.find_hashes(known.column_hash, layout.column_hash[layout.joins])
    datum[layout.joins] = np.append(known.datum, -1)[place]
    return datum
