"""The values of the `access` column."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factorscore.io import names
from factorscore.io.names import coded, codes_of, flags

UNKNOWN, READ, WRITE, STORE = range(4)
ACCESS_LEVELS = {"": UNKNOWN, "r": READ, "read": READ, "w": WRITE, "write": WRITE, "store": STORE}


def clean_access(column: pa.DictionaryArray) -> pa.DictionaryArray:
    """The column in lower case. If it has other values, the first of them stands for all rows."""
    column = names.compact(column)
    lower = pc.utf8_lower(column.dictionary)
    is_known = flags(pc.is_in(lower, names.texts(list(ACCESS_LEVELS))))
    if is_known.all():
        return coded(codes_of(column), lower)
    other = pc.min(column.dictionary.filter(~is_known)).as_py()
    return names.repeated(other[:80], len(column))


def levels_of(column: pa.DictionaryArray) -> np.ndarray:
    levels = [ACCESS_LEVELS[value] for value in column.dictionary.to_pylist()]
    return np.array(levels, np.int8)[codes_of(column)]
