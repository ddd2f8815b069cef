"""Arrow arrays of names, which never become Python strings in bulk.

A column whose names repeat is coded: a dictionary of names, and a code for each row.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factorscore.kernels.hashing import hash_texts
from factorscore.kernels.texts import Texts, number_texts

TEXT = pa.large_string()
CODED = pa.dictionary(pa.int32(), TEXT)
MANY_NAMES = 200_000  # fewer are numbered as fast by Arrow, which needs no compiling


def texts(values: Sequence[str]) -> pa.Array:
    return pa.array(values, TEXT)


def coded(codes: np.ndarray, names: pa.Array) -> pa.DictionaryArray:
    return pa.DictionaryArray.from_arrays(codes.astype(np.int32, copy=False), names, safe=False)


def repeated(name: str, rows: int) -> pa.DictionaryArray:
    return coded(np.zeros(rows, np.int32), texts([name]))


def is_blank(column: pa.DictionaryArray) -> np.ndarray:
    blanks = flags(pc.equal(column.dictionary, ""))
    return blanks[codes_of(column)] if blanks.any() else np.zeros(len(column), bool)


def codes_of(column: pa.DictionaryArray) -> np.ndarray:
    return column.indices.to_numpy()


def flags(array: pa.Array) -> np.ndarray:
    return array.to_numpy(zero_copy_only=False)


def contiguous(column: pa.ChunkedArray | pa.Array) -> pa.Array:
    """A column in one piece, without a copy if it is in one already."""
    if isinstance(column, pa.Array):
        return column
    if not column.num_chunks:  # as an empty table is, once it has crossed the network
        return pa.nulls(0, column.type)
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def joined(*parts: pa.Array | str, between: str = "") -> pa.Array:
    """The parts end to end, row by row. A string stands in every row."""
    columns = [pa.scalar(part, TEXT) if isinstance(part, str) else part for part in parts]
    return pc.binary_join_element_wise(*columns, pa.scalar(between, TEXT))


def hashes(names: pa.Array) -> np.ndarray:
    return hash_texts(*_buffers(names))


def _buffers(names: pa.Array) -> Texts:
    if not len(names):
        return Texts(np.zeros(1, np.uint64), np.zeros(0, np.uint8))
    _, offsets, data = names.buffers()
    starts = np.frombuffer(offsets, np.uint64, len(names) + 1, 8 * names.offset)
    return Texts(starts, np.frombuffer(data or b"", np.uint8))


def number(lists: Sequence[pa.Array]) -> tuple[list[np.ndarray], pa.Array]:
    """Number the distinct names of several lists. Gives each list as numbers, and the names."""
    if sum(map(len, lists)) >= MANY_NAMES:
        numbers, (offsets, data) = number_texts([_buffers(names.cast(TEXT)) for names in lists])
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
        return numbers, pa.Array.from_buffers(TEXT, len(offsets) - 1, buffers)
    filled = [names for names in lists if len(names)]
    encoded = pc.dictionary_encode(pa.chunked_array(filled, TEXT))
    chunks = iter(encoded.chunks)
    numbers = []
    for names in lists:
        numbers.append(codes_of(next(chunks)) if len(names) else np.zeros(0, np.int32))
    distinct_names = encoded.chunks[-1].dictionary if filled else texts([])
    return numbers, distinct_names


def encode(names: pa.Array) -> pa.DictionaryArray:
    """Names, none of them null, as a coded column."""
    (codes,), dictionary = number([names])
    return coded(codes, dictionary)


def concatenate(columns: Sequence[pa.DictionaryArray]) -> pa.DictionaryArray:
    """Coded columns end to end, with each name in the dictionary once."""
    numbers, names = number([column.dictionary for column in columns])
    codes, first = np.empty(sum(map(len, columns)), np.int32), 0
    for new, column in zip(numbers, columns, strict=True):
        codes[first : first + len(column)] = new.take(codes_of(column))
        first += len(column)
    return coded(codes, names)


def compact(column: pa.DictionaryArray) -> pa.DictionaryArray:
    """A coded column without the names that no row uses."""
    used = np.zeros(len(column.dictionary), bool)
    used[codes_of(column)] = True
    if used.all():
        return column
    new_code = np.cumsum(used, dtype=np.int32) - 1
    return coded(new_code[codes_of(column)], column.dictionary.filter(used))


def ranks(order: np.ndarray) -> np.ndarray:
    """Each item's place, from the items in order."""
    rank = np.empty(len(order), np.int32)
    rank[order] = np.arange(len(order), dtype=np.int32)
    return rank


def name_order(names: pa.Array) -> np.ndarray:
    """UTF-8 sorts by code point."""
    return pc.array_sort_indices(names).to_numpy().astype(np.int64)


def in_name_order(column: pa.DictionaryArray) -> pa.DictionaryArray:
    order = name_order(column.dictionary)
    return coded(ranks(order)[codes_of(column)], column.dictionary.take(order))


def pairs(
    first: pa.DictionaryArray, second: pa.DictionaryArray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Number the distinct pairs of codes, in order.

    Gives each row's number, and each pair's two codes.
    """
    width = max(len(second.dictionary), 1)
    key_of_row = codes_of(first).astype(np.int64) * width + codes_of(second)
    encoded = pc.dictionary_encode(pa.array(key_of_row))
    keys = encoded.dictionary.to_numpy()
    order = np.argsort(keys)
    first_code, second_code = np.divmod(keys[order], width)
    pair_of_row = ranks(order)[codes_of(encoded)]
    return pair_of_row, first_code.astype(np.int32), second_code.astype(np.int32)


def qualified(program: pa.DictionaryArray, name: pa.DictionaryArray) -> pa.DictionaryArray:
    """PROGRAM:NAME, unless the name is written so already or has no program."""
    pair_of_row, program_codes, name_codes = pairs(program, name)
    programs = program.dictionary.take(program_codes)
    names = name.dictionary.take(name_codes)
    prefix = pc.list_element(pc.split_pattern(names, ":", max_splits=1), 0)
    has_prefix = pc.and_(pc.equal(prefix, programs), pc.not_equal(prefix, names))
    stays = pc.or_(has_prefix, pc.equal(programs, ""))
    return coded(pair_of_row, pc.if_else(stays, names, joined(programs, names, between=":")))


def totals_by(table: pa.Table, group: np.ndarray, totals: Mapping[str, np.ufunc]) -> pa.Table:
    """A row for each group, with some columns reduced and the rest as in its first row.

    Arrow's own group_by complains of tables that have crossed the network.
    """
    order = np.argsort(group, kind="stable")
    starts = np.flatnonzero(np.diff(group[order], prepend=-1))
    firsts = table.drop_columns(list(totals)).take(order[starts])
    columns = {}
    for name in table.column_names:
        if name in totals:
            columns[name] = totals[name].reduceat(table[name].to_numpy()[order], starts)
        else:
            columns[name] = firsts[name]
    return pa.table(columns)


def distinct(column: pa.ChunkedArray) -> np.ndarray:
    """A number for each row, equal where the names are."""
    return codes_of(pc.dictionary_encode(contiguous(column)))


def positions_by(destination: np.ndarray, destinations: int) -> list[np.ndarray]:
    """For each destination, the positions that go there, ascending."""
    order = np.argsort(destination.astype(np.uint16), kind="stable").astype(np.int32)
    return np.split(order, np.cumsum(np.bincount(destination, minlength=destinations))[:-1])


def shard_of(names: pa.Array, shards: int) -> np.ndarray:
    return (hashes(names) % np.uint64(shards)).astype(np.int32)


def take_rows(table: pa.Table, positions: np.ndarray) -> pa.Table:
    """Some rows of a table of coded columns, ready to send: with only the names that they use."""
    if len(positions) == len(table):
        return table
    return pa.table(
        {name: compact(contiguous(table[name]).take(positions)) for name in table.column_names}
    )


def _column_or_blank(table: pa.Table, name: str) -> pa.DictionaryArray:
    if name in table.column_names:
        return contiguous(table[name])
    return repeated("", len(table))


def stack_column(tables: Sequence[pa.Table], name: str) -> pa.DictionaryArray:
    """One coded column of several tables, end to end. It is blank where a table lacks it."""
    return concatenate([_column_or_blank(table, name) for table in tables])


def stack(tables: Sequence[pa.Table], columns: Sequence[str]) -> pa.Table:
    """Tables of coded columns, one under another."""
    if len(tables) == 1:
        return tables[0]
    return pa.table({name: stack_column(tables, name) for name in columns})
