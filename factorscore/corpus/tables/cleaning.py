"""From a table's raw columns to clean, coded names, or an error that says which row is wrong."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factorscore.corpus.tables.schema import USAGE, Kind, ReadOptions
from factorscore.errors import InputError
from factorscore.io import names
from factorscore.io.files import File
from factorscore.io.names import TEXT, coded, codes_of, flags

LONGEST_NAME = 4096  # bytes
BLANKS = "\0" + "".join(
    filter(str.isspace, map(chr, range(0x3001)))
)  # mainframes pad with nulls too

Columns = dict[str, pa.DictionaryArray]


@dataclass(frozen=True)
class Raw:
    """Rows as they were read, under our names for their columns."""

    columns: Mapping[str, pa.ChunkedArray | pa.Array]
    where: str
    partial: bool = False  # the file has more rows than these


def raw_of_file(
    file: File,
    headers: list[str],
    read: Callable[[list[int]], pa.Table],
    kind: Kind,
    reading: ReadOptions,
) -> Raw:
    """`read` gives the columns at some places. A column that the file lacks may be named by its Hive-style folders."""
    stored = kind.match(headers, reading)
    folders = {
        key: value
        for key, value in file.partition_values().items()
        if kind.match([key], reading).keys() - stored
    }
    places = kind.locate([*headers, *folders], reading, str(file))
    inside = [place for place in places.values() if place < len(headers)]
    table = read(inside)
    constants = [coded(np.zeros(len(table)), names.texts([value])) for value in folders.values()]
    columns = dict(zip(inside, table.columns, strict=True)) | dict(
        enumerate(constants, len(headers))
    )
    return Raw({name: columns[place] for name, place in places.items()}, str(file))


def clean(raw: Raw, kind: Kind, reading: ReadOptions) -> pa.Table:
    columns = {name: _as_names(column, name, raw.where) for name, column in raw.columns.items()}
    columns = _without_blanks(columns, raw)
    columns = _uses(columns, raw) if kind == USAGE else columns
    if "program" in columns and reading.field_scope == "program":
        columns["field"] = names.qualified(columns["program"], columns["field"])
    if kind != USAGE:
        columns["program"] = _members_programs(columns)
    return pa.table({name: names.compact(columns[name]) for name in kind.cleaned})


def _as_names(column: pa.ChunkedArray | pa.Array, name: str, where: str) -> pa.DictionaryArray:
    """Trimmed text, with null as the empty name."""
    chunks = [
        _coded_text(chunk, name, where)
        for chunk in getattr(column, "chunks", [column])
        if len(chunk)
    ]
    trimmed = [coded(codes_of(chunk), pc.utf8_trim(chunk.dictionary, BLANKS)) for chunk in chunks]
    # A file's own dictionary may repeat a name, but later steps number all names afresh.
    result = trimmed[0] if len(trimmed) == 1 else names.concatenate(trimmed)
    if (longest := pc.max(pc.binary_length(result.dictionary)).as_py() or 0) > LONGEST_NAME:
        raise InputError(
            f"{where} has a {name} of {longest:,} bytes; the limit is {LONGEST_NAME:,}. "
            "Check the column, and look for a quote that is never closed."
        )
    return result


def _coded_text(chunk: pa.Array, name: str, where: str) -> pa.DictionaryArray:
    if not pa.types.is_dictionary(chunk.type):
        chunk = pc.dictionary_encode(chunk.cast(TEXT) if pa.types.is_null(chunk.type) else chunk)
    kind = chunk.type.value_type
    is_text = any(
        word in str(kind) for word in ("string", "binary", "null")
    ) and not pa.types.is_nested(kind)
    is_whole = pa.types.is_integer(kind) or (pa.types.is_decimal(kind) and kind.scale == 0)
    if not (is_text or is_whole or name == "count" or not len(chunk.dictionary)):
        raise InputError(
            f"Column {name!r} of {where} holds {kind} values. Names are text or whole numbers: cast it."
        )
    try:
        text = (
            chunk.dictionary.cast(pa.int8()) if pa.types.is_boolean(kind) else chunk.dictionary
        ).cast(TEXT)
    except pa.ArrowException:
        raise InputError(
            f"Column {name!r} of {where} holds values that are not UTF-8 text. Convert it."
        ) from None
    codes = chunk.indices.cast(pa.int32())
    if codes.null_count:
        codes, text = codes.fill_null(len(text)), pa.concat_arrays([text, names.texts([""])])
    return coded(codes.to_numpy(), text.fill_null(""))


def _where(column: pa.DictionaryArray, pattern: str) -> np.ndarray:
    return flags(pc.match_substring_regex(column.dictionary, pattern))[codes_of(column)]


def _select(columns: Columns, kept: np.ndarray) -> Columns:
    return (
        columns if kept.all() else {name: column.filter(kept) for name, column in columns.items()}
    )


def _refuse(faulty: np.ndarray, columns: Columns, raw: Raw, fault: str, mend: str) -> None:
    if count := int(faulty.sum()):
        first = int(faulty.argmax())
        example = ", ".join(
            f"{name}={column[first].as_py()[:80]!r}" for name, column in columns.items()
        )
        rows = f"{'at least ' if raw.partial else ''}{count:,} {'row' if count == 1 else 'rows'}"
        raise InputError(f"{raw.where} has {rows} {fault}, such as: {example}. {mend}")


def _without_blanks(columns: Columns, raw: Raw) -> Columns:
    blank = {
        name: flags(pc.equal(column.dictionary, ""))[codes_of(column)]
        for name, column in columns.items()
    }
    filled = ~np.logical_and.reduce(list(blank.values()))
    for name in [name for name in columns if name != "program" or "class" not in columns]:
        _refuse(
            blank[name] & filled,
            columns,
            raw,
            f"with a null or empty {name}",
            "Fill in or remove such rows.",
        )
    return _select(columns, filled)


def _uses(columns: Columns, raw: Raw) -> Columns:
    if "count" in columns:
        # Only zero or not matters, so 1,5 and 1.500 need no locale.
        is_number = _where(
            columns["count"], r"^(\+?[.,]?\d[\d.,'\pZ]*([eE][-+]?\d+)?|-0([.,]0*)?)$"
        )
        _refuse(
            ~is_number,
            columns,
            raw,
            "whose count is negative or not a number",
            "A count is 0 or more.",
        )
        columns = _select(columns, _where(columns["count"], r"^[^eE]*[1-9]"))
    if "program" not in columns:
        mend = "Add a program column, or name yours with --columns program=HEADER."
        fault = "with no program: there is no program column, and the paragraph is not written PROGRAM:PARAGRAPH"
        _refuse(~_where(columns["paragraph"], "(?s)^[^:]+:."), columns, raw, fault, mend)
        columns["program"], columns["paragraph"] = _split_at_colon(
            columns["paragraph"], with_rest=True
        )
    return columns


def _split_at_colon(
    column: pa.DictionaryArray, with_rest: bool = False
) -> list[pa.DictionaryArray]:
    """What comes before the first colon (nothing, if there is none), and on request what comes after."""
    text = column.dictionary
    if (has_colon := pc.match_substring(text, ":")).false_count:
        text = pc.if_else(has_colon, text, pa.scalar(":", TEXT))
    halves = pc.split_pattern(text, ":", max_splits=1)
    parts = [pc.dictionary_encode(pc.list_element(halves, i)) for i in range(1 + with_rest)]
    return [
        coded(codes_of(part)[codes_of(column)], pc.utf8_trim(part.dictionary, BLANKS))
        for part in parts
    ]


def _members_programs(columns: Columns) -> pa.DictionaryArray:
    """A class member's program is given, or else is its name up to the first colon."""
    if "program" not in columns:
        return _split_at_colon(columns["field"])[0]
    if not (blank := _where(columns["program"], "^$")).any():
        return columns["program"]
    both = names.concatenate([columns["program"], _split_at_colon(columns["field"])[0]])
    return both.take(np.arange(len(blank)) + blank * len(blank))
