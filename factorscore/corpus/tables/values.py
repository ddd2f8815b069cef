"""From a column of any Arrow type to coded text."""

import uuid
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from factorscore.errors import InputError
from factorscore.io import names
from factorscore.io.names import TEXT, coded, codes_of

# Mainframes pad with nulls too. No blank lies above the ideographic space.
BLANKS = "\0" + "".join(chr(code) for code in range(0x3001) if chr(code).isspace())

Column: TypeAlias = pa.ChunkedArray | pa.Array


def as_text(column: Column, name: str, where: str) -> pa.DictionaryArray:
    """Trimmed text, with null as the empty name."""
    chunks = column.chunks if isinstance(column, pa.ChunkedArray) else [column]
    trimmed = []
    for chunk in chunks:
        if len(chunk):
            text = _coded_text(chunk, name, where)
            trimmed.append(coded(codes_of(text), pc.utf8_trim(text.dictionary, BLANKS)))
    # A file's own dictionary may repeat a name, but later steps number all names afresh.
    return trimmed[0] if len(trimmed) == 1 else names.concatenate(trimmed)


def _coded_text(chunk: pa.Array, name: str, where: str) -> pa.DictionaryArray:
    if chunk.null_count == len(chunk):
        return names.repeated("", len(chunk))
    if pa.types.is_run_end_encoded(chunk.type):
        chunk = pc.run_end_decode(chunk)
    is_coded = pa.types.is_dictionary(chunk.type)
    value_type = chunk.type.value_type if is_coded else chunk.type
    if not (_is_name_type(value_type) or (name == "count" and _is_count_type(value_type))):
        raise InputError(
            f"Column {name!r} of {where} holds {value_type} values. "
            "Names are text or whole numbers, and a count is a number: cast it."
        )
    if not is_coded:
        chunk = _encode(chunk)
    try:
        text = _format(_hashable(chunk.dictionary), value_type)
    except pa.ArrowException:
        raise InputError(
            f"Column {name!r} of {where} holds values that are not UTF-8 text. Convert it."
        ) from None
    codes = chunk.indices.cast(pa.int32())
    if codes.null_count:
        codes = codes.fill_null(len(text))
        text = pa.concat_arrays([text, names.texts([""])])
    return coded(codes.to_numpy(), text.fill_null(""))


def _encode(values: pa.Array) -> pa.DictionaryArray:
    if values.type in (pa.string(), TEXT) and not values.null_count:
        return names.encode(values.cast(TEXT))
    return pc.dictionary_encode(_hashable(values))


def _is_name_type(value_type: pa.DataType) -> bool:
    if pa.types.is_decimal(value_type):
        return value_type.scale == 0
    if pa.types.is_integer(value_type) or value_type == pa.uuid():
        return True
    spelling = str(value_type).partition("[")[0]
    return spelling.removeprefix("large_").removesuffix("_view") in (
        "string",
        "binary",
        "fixed_size_binary",
    )


def _is_count_type(value_type: pa.DataType) -> bool:
    tests = (pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean)
    return any(test(value_type) for test in tests)


def _hashable(values: pa.Array) -> pa.Array:
    """The same values, in a type that Arrow can code and print."""
    if isinstance(values, pa.ExtensionArray):
        return values.storage
    if pa.types.is_decimal(values.type) and values.type.bit_width < 128:
        return values.cast(pa.decimal128(38, values.type.scale))
    if pa.types.is_float16(values.type):
        return values.cast(pa.float32())
    if pa.types.is_boolean(values.type):
        return values.cast(pa.int8())
    return values


def _format(values: pa.Array, original_type: pa.DataType) -> pa.Array:
    if original_type == pa.uuid():
        return names.texts([value and str(uuid.UUID(bytes=value)) for value in values.to_pylist()])
    return values.cast(TEXT)
