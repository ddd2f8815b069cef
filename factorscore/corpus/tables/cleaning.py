"""From a table's raw columns to clean, coded names, or an error that says which row is wrong."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factorscore.corpus.tables.access import clean_access
from factorscore.corpus.tables.schema import USAGE, ReadOptions, Schema
from factorscore.corpus.tables.values import BLANKS, Column, as_text
from factorscore.errors import InputError
from factorscore.io import names
from factorscore.io.files import File
from factorscore.io.names import TEXT, coded, codes_of, flags

LONGEST_NAME = 4096  # bytes

# Only zero or not matters, so 1,5 and 1.500 need no locale.
_COUNT = r"^(\+?[.,]?\d[\d.,'\pZ]*([eE][-+]?\d+)?|-0([.,]0*)?)$"
_ABOVE_ZERO = r"^[^eE]*[1-9]"

Columns = dict[str, pa.DictionaryArray]


@dataclass(frozen=True)
class RawTable:
    """Rows as they were read, under our names for their columns."""

    columns: Mapping[str, Column]
    where: str  # the file or table, for messages
    partial: bool = False  # it has more rows than these


def read_with_folders(
    file: File,
    headers: list[str],
    read_columns: Callable[[list[int]], pa.Table],
    schema: Schema,
    options: ReadOptions,
) -> dict[str, Column]:
    """Our columns of a file. One that the file lacks may be given by its Hive-style folders."""
    in_file = schema.match(headers, options)
    folders = {}
    for key, value in file.partition_values().items():
        if schema.match([key], options).keys() - in_file:
            folders[key] = value
    places = schema.locate([*headers, *folders], options, str(file))
    file_places = sorted({place for place in places.values() if place < len(headers)})
    table = read_columns(file_places)
    columns = dict(zip(file_places, table.columns, strict=True))
    for place, value in enumerate(folders.values(), len(headers)):
        columns[place] = names.repeated(value, len(table))
    return {name: columns[place] for name, place in places.items()}


def clean(raw: RawTable, schema: Schema, options: ReadOptions) -> pa.Table:
    """The schema's cleaned columns, and those of its details that the table has."""
    columns = {}
    for name in raw.columns:
        if name not in schema.details:
            columns[name] = _names(raw, name)
    is_kept = _find_filled_rows(columns, raw, schema)
    if "count" in columns:
        is_kept &= _find_uses(columns, is_kept, raw)
    columns |= _details(raw)
    if not is_kept.all():
        columns = {name: column.filter(is_kept) for name, column in columns.items()}

    if schema == USAGE and "program" not in columns:
        columns["program"], columns["paragraph"] = _split_paragraphs(columns, raw)
    if "program" in columns and options.field_scope == "program":
        columns["field"] = names.qualified(columns["program"], columns["field"])
    if schema != USAGE:
        columns["program"] = _programs_of_members(columns)
    if "access" in columns:
        columns["access"] = clean_access(columns["access"])
    wanted = [name for name in schema.cleaned + schema.details if name in columns]
    return pa.table({name: names.compact(columns[name]) for name in wanted})


def _names(raw: RawTable, name: str) -> pa.DictionaryArray:
    column = as_text(raw.columns[name], name, raw.where)
    longest = pc.max(pc.binary_length(column.dictionary)).as_py() or 0
    if longest > LONGEST_NAME:
        raise InputError(
            f"{raw.where} has a {name} of {longest:,} bytes; the limit is {LONGEST_NAME:,}. "
            "Check the column, and look for a quote that is never closed."
        )
    return column


def _details(raw: RawTable) -> Columns:
    """A column may have one of these headers by chance, so nothing in it is an error."""
    columns = {}
    for name in USAGE.details:
        if name not in raw.columns:
            continue
        column = raw.columns[name]
        try:
            columns[name] = as_text(column, name, raw.where)
        except InputError:
            if name == "access":
                columns[name] = names.repeated(f"({column.type})", len(column))
    return columns


def _matches(column: pa.DictionaryArray, pattern: str) -> np.ndarray:
    return flags(pc.match_substring_regex(column.dictionary, pattern))[codes_of(column)]


def _refuse(faulty: np.ndarray, columns: Columns, raw: RawTable, *, fault: str, mend: str) -> None:
    count = int(faulty.sum())
    if not count:
        return
    first = int(faulty.argmax())
    cells = [f"{name}={column[first].as_py()[:80]!r}" for name, column in columns.items()]
    rows = "1 row" if count == 1 else f"{count:,} rows"
    if raw.partial:
        rows = f"at least {rows}"
    raise InputError(f"{raw.where} has {rows} {fault}, such as: {', '.join(cells)}. {mend}")


def _find_filled_rows(columns: Columns, raw: RawTable, schema: Schema) -> np.ndarray:
    """A row may be wholly blank, but not in part."""
    is_blank = {name: names.is_blank(column) for name, column in columns.items()}
    is_filled = ~np.logical_and.reduce(list(is_blank.values()))
    for name in columns:
        if schema == USAGE or name in schema.required:
            fault, mend = f"with a null or empty {name}", "Fill in or remove such rows."
            _refuse(is_blank[name] & is_filled, columns, raw, fault=fault, mend=mend)
    return is_filled


def _find_uses(columns: Columns, is_filled: np.ndarray, raw: RawTable) -> np.ndarray:
    faulty = is_filled & ~_matches(columns["count"], _COUNT)
    fault = "whose count is negative or not a number"
    _refuse(faulty, columns, raw, fault=fault, mend="A count is 0 or more.")
    return _matches(columns["count"], _ABOVE_ZERO)


def _split_paragraphs(
    columns: Columns, raw: RawTable
) -> tuple[pa.DictionaryArray, pa.DictionaryArray]:
    """The two halves of PROGRAM:PARAGRAPH."""
    paragraph = columns["paragraph"]
    _refuse(
        ~_matches(paragraph, "(?s)^[^:]+:."),
        columns,
        raw,
        fault="with no program: there is no program column, and the paragraph is not written "
        "PROGRAM:PARAGRAPH",
        mend="Add a program column, or name yours with `columns={'program': 'HEADER'}`.",
    )
    halves = _split_at_colon(paragraph)
    return _half(paragraph, halves, 0), _half(paragraph, halves, 1)


def _split_at_colon(column: pa.DictionaryArray) -> pa.Array:
    """Each name of the dictionary in two, at its first colon. Without one, both are empty."""
    text = column.dictionary
    has_colon = pc.match_substring(text, ":")
    if has_colon.false_count:
        text = pc.if_else(has_colon, text, pa.scalar(":", TEXT))
    return pc.split_pattern(text, ":", max_splits=1)


def _half(column: pa.DictionaryArray, halves: pa.Array, side: int) -> pa.DictionaryArray:
    half = pc.dictionary_encode(pc.list_element(halves, side))
    return coded(codes_of(half)[codes_of(column)], pc.utf8_trim(half.dictionary, BLANKS))


def _programs_of_members(columns: Columns) -> pa.DictionaryArray:
    """A class member's program is given, or else is its name up to the first colon."""
    given = columns.get("program")
    if given is not None and not names.is_blank(given).any():
        return given
    from_name = _half(columns["field"], _split_at_colon(columns["field"]), 0)
    if given is None:
        return from_name
    row = np.arange(len(given))
    both = names.concatenate([given, from_name])
    return both.take(np.where(names.is_blank(given), row + len(given), row))
