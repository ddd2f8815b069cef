"""The fields that each program of a block holds, with all that their names and layout say."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factorscore.corpus.blocks import Block, Labels
from factorscore.insight.aggregates.storage import Storage
from factorscore.insight.naming import bare_names, unqualified
from factorscore.io import names
from factorscore.io.names import codes_of, contiguous, flags
from factorscore.kernels.hashing import mix
from factorscore.kernels.rows import row_of_each
from factorscore.runtime.sizes import Sized

MEMBERS = pa.schema({"program": pa.int32(), "column": pa.int32(), "field": names.TEXT})


@dataclass(frozen=True)
class Holdings(Sized):
    """A row for each field that a program uses. A class column has one for each member."""

    program: np.ndarray
    column: np.ndarray
    name: pa.DictionaryArray  # FIELD
    record: pa.DictionaryArray  # blank if its name has none
    group: pa.DictionaryArray  # the path of the groups around it, if the layout is known
    part: pa.DictionaryArray  # the path of the overlay that it lies in, if any
    dataset: pa.DictionaryArray
    table: np.ndarray  # a hash of its dataset if that is in a database, else 0
    piece: np.ndarray  # a hash of its record, part and dataset; or with no record, of its factor
    is_typed: np.ndarray  # its column's name says that its piece is one thing in every program

    def select(self, rows: np.ndarray) -> "Holdings":
        at = np.flatnonzero(rows)
        return Holdings(**{name: values.take(at) for name, values in vars(self).items()})


def hashes_of(column: pa.DictionaryArray) -> np.ndarray:
    return names.hashes(column.dictionary)[codes_of(column)]


def list_holdings(
    block: Block,
    labels: Labels,
    used_members: list[pa.Table],
    storage: Storage | None,
    factor_of_column: np.ndarray,
) -> Holdings:
    """A program that is cut has the same columns, and so the same holdings, in all its blocks."""
    layout, columns = block.layout, labels.columns(block.layout.label)
    used, members = layout.program_columns, _distinct_members(used_members)
    is_field = ~flags(columns["is_class"])[used.indices]
    own = used.indices[is_field]
    column = np.concatenate([own, members["column"].to_numpy()])
    field = pa.concat_arrays([columns["field"].take(own), contiguous(members["field"])])
    key = unqualified(field).dictionary_encode()
    name, record = _split(key)
    group, part, dataset = _places(field, storage)
    joins, has_record = layout.joins[column], ~names.is_blank(record)
    piece = mix(mix(hashes_of(record), hashes_of(part)), hashes_of(dataset))
    # With no record, a column goes with those that its factor explains; with no factor, alone.
    factor = factor_of_column[column]
    stand_in = np.where(factor < 0, layout.column_hash[column], (2 * factor + joins).astype("u8"))
    is_named_so = hashes_of(key) == names.hashes(columns["field"])[column]
    is_named_so &= storage is None  # in COBOL, unrelated records often share a name
    is_table = np.isin(hashes_of(dataset), storage.tables if storage else [])
    return Holdings(
        program=np.concatenate([row_of_each(used)[is_field], members["program"].to_numpy()]),
        column=column,
        name=name,
        record=record,
        group=group,
        part=part,
        dataset=dataset,
        table=np.where(is_table, hashes_of(dataset), np.uint64(0)),
        piece=np.where(has_record, piece, stand_in),
        is_typed=joins & (is_named_so | ~has_record),
    )


def _distinct_members(parts: list[pa.Table]) -> pa.Table:
    table = pa.concat_tables(part.select(MEMBERS.names).cast(MEMBERS) for part in parts)
    if len(parts) == 1:
        return table
    return table.take(np.unique(names.distinct(table["field"]), return_index=True)[1])


def _split(key: pa.DictionaryArray) -> tuple[pa.DictionaryArray, pa.DictionaryArray]:
    """RECORD.FIELD → FIELD and RECORD."""
    name = bare_names(key.dictionary).dictionary_encode()
    record = pc.replace_substring_regex(key.dictionary, r"\.?[^.]*$", "", max_replacements=1)
    return name.take(key.indices), record.dictionary_encode().take(key.indices)


def _places(field: pa.Array, storage: Storage | None) -> list[pa.DictionaryArray]:
    """Each field's group, part and dataset. They are blank for one that the layout lacks."""
    if storage is None:
        return [names.repeated("", len(field))] * 3
    row = pc.index_in(field, contiguous(storage.fields["field"]))
    found = (contiguous(storage.fields[name]).take(row) for name in ("group", "part", "dataset"))
    return [place.dictionary_decode().fill_null("").dictionary_encode() for place in found]
