"""The fields that each program of a block holds, with all that their names and layout say."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factorscore.corpus.blocks import Block, Labels
from factorscore.corpus.tables.access import READ, STORE, WRITE
from factorscore.insight.aggregates.storage import Storage
from factorscore.insight.naming import bare_names, unqualified
from factorscore.io import names
from factorscore.io.names import codes_of, contiguous, flags
from factorscore.kernels.hashing import mix
from factorscore.kernels.rows import row_of_each
from factorscore.runtime.sizes import Sized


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
    is_typed: np.ndarray  # its piece is the same thing in every program

    def select(self, rows: np.ndarray) -> "Holdings":
        at = np.flatnonzero(rows)
        return Holdings(**{name: values.take(at) for name, values in vars(self).items()})


@dataclass(frozen=True)
class Entries(Sized):
    """How each entry of a block bears on an aggregate."""

    access: np.ndarray  # with loads from a file counted as reads
    counts: np.ndarray  # false where a program only passes an overlay on, within its record


class Details(NamedTuple):
    """What a block has beside its matrix."""

    members: pa.Table
    access: np.ndarray | None
    named: pa.Table | None
    storage: Storage | None


def read_block(
    block: Block, labels: Labels, details: Details, factor_of_column: np.ndarray
) -> tuple[Holdings, Entries]:
    holdings = _holdings(block, labels, details, factor_of_column)
    access = np.zeros(block.X.nnz, np.int8) if details.access is None else details.access
    entries = Entries(access, np.ones(block.X.nnz, bool))
    if details.storage is None:
        return holdings, entries
    entries = replace(
        entries, access=_with_loads_as_reads(block, holdings, access, details.storage)
    )
    if details.named is None:
        return holdings, entries
    return _without_passing(block, holdings, entries, details.named)


def _holdings(
    block: Block, labels: Labels, details: Details, factor_of_column: np.ndarray
) -> Holdings:
    layout, members = block.layout, details.members
    columns = labels.columns(layout.label)
    used = layout.by_program(block.X)
    is_field = ~flags(columns["is_class"])[used.indices]
    own = used.indices[is_field]
    program = np.concatenate([row_of_each(used)[is_field], members["program"].to_numpy()])
    column = np.concatenate([own, members["column"].to_numpy()])
    member = contiguous(members["field"]).dictionary_decode()
    field = pa.concat_arrays([columns["field"].take(own), member.cast(names.TEXT)])
    key = pc.dictionary_encode(unqualified(field))
    name, record = _split(key)
    group, part, dataset = _places(field, details.storage)
    joins, has_record = layout.joins[column], ~names.is_blank(record)
    # With no record, a column goes with those that its factor explains; with no factor, alone.
    factor = factor_of_column[column]
    stand_in = np.where(factor < 0, layout.column_hash[column], (2 * factor + joins).astype("u8"))
    is_named_so = _hashes(key) == names.hashes(columns["field"])[column]
    is_named_so &= details.storage is None  # in COBOL, unrelated records often share a name
    piece = mix(mix(_hashes(record), _hashes(part)), _hashes(dataset))
    is_table = np.isin(_hashes(dataset), details.storage.tables if details.storage else [])
    return Holdings(
        program=program,
        column=column,
        name=name,
        record=record,
        group=group,
        part=part,
        dataset=dataset,
        table=np.where(is_table, _hashes(dataset), np.uint64(0)),
        piece=np.where(has_record, piece, stand_in),
        is_typed=joins & (is_named_so | ~has_record),
    )


def _hashes(column: pa.DictionaryArray) -> np.ndarray:
    return names.hashes(column.dictionary)[codes_of(column)]


def _split(key: pa.DictionaryArray) -> tuple[pa.DictionaryArray, pa.DictionaryArray]:
    """RECORD.FIELD → FIELD and RECORD."""
    name = bare_names(key.dictionary)
    record = pc.replace_substring_regex(key.dictionary, r"\.?[^.]*$", "", max_replacements=1)
    return pc.dictionary_encode(name).take(key.indices), pc.dictionary_encode(record).take(
        key.indices
    )


def _places(field: pa.Array, storage: Storage | None) -> list[pa.DictionaryArray]:
    """Each field's group, part and dataset."""
    if storage is None:
        return [names.repeated("", len(field))] * 3
    row = pc.index_in(field, contiguous(storage.fields["field"]))
    return [
        pc.dictionary_encode(
            contiguous(storage.fields[name]).take(row).dictionary_decode().fill_null("")
        )
        for name in ("group", "part", "dataset")
    ]


def _holding_of_entries(block: Block, holdings: Holdings, wanted: np.ndarray) -> np.ndarray:
    """For each entry, one of the wanted holdings that it may stand for, or -1."""
    X, at = block.X, np.flatnonzero(wanted)
    # A program may hold a class twice. Take the same one whatever the order of the input.
    at = at[np.lexsort([holdings.piece[at], _hashes(holdings.name)[at]])]
    cell = block.layout.program_of_row[row_of_each(X)].astype(np.int64) * X.shape[1] + X.indices
    held = holdings.program[at].astype(np.int64) * X.shape[1] + holdings.column[at]
    return np.append(at, -1)[names.find_hashes(held, cell)]


def _with_loads_as_reads(
    block: Block, holdings: Holdings, access: np.ndarray, storage: Storage
) -> np.ndarray:
    """READ INTO and FETCH change a field in memory, yet the program only reads the data."""
    holding = _holding_of_entries(block, holdings, ~names.is_blank(holdings.dataset))
    written = np.flatnonzero((access == WRITE) & (holding >= 0))
    paragraph = block.layout.row_hash[row_of_each(block.X)[written]]
    source = mix(paragraph, _hashes(holdings.dataset)[holding[written]])
    access = access.copy()
    access[written[np.isin(source, storage.loads)]] = READ
    return access


def _without_passing(
    block: Block, holdings: Holdings, entries: Entries, named: pa.Table
) -> tuple[Holdings, Entries]:
    """Leave out the overlays that a program neither names nor stores.

    To pass a whole COMMAREA on is not to use every request that it might hold.
    """
    in_part = ~names.is_blank(holdings.part)
    holding = _holding_of_entries(block, holdings, in_part)
    overlay = mix(_hashes(holdings.record), _hashes(holdings.part))
    copy = mix(block.layout.program_hash[holdings.program], overlay)
    pairs = named.filter(holding[named["entry"].to_numpy()] >= 0)
    of_pair = holding[pairs["entry"].to_numpy()]
    is_inside = _names_inside(holdings, of_pair, contiguous(pairs["named"]))
    stored = holding[(entries.access == STORE) & (holding >= 0)]
    meant = ~in_part | np.isin(copy, copy[np.concatenate([of_pair[is_inside], stored])])
    counts = _holding_of_entries(block, holdings, meant) >= 0
    return holdings.select(meant), replace(entries, counts=counts)


def _names_inside(holdings: Holdings, at: np.ndarray, named: pa.DictionaryArray) -> np.ndarray:
    """Whether each name is that of its holding's overlay, or of something in it."""
    part = holdings.part.take(at)
    pair, parts, written = names.pairs(part, named)
    texts = zip(
        part.dictionary.take(parts).to_pylist(),
        named.dictionary.take(written).to_pylist(),
        strict=True,
    )
    is_above = np.array([name in path.split(".")[:-1] for path, name in texts], bool)
    return ~is_above[pair] & (_hashes(named) != _hashes(holdings.record)[at])
