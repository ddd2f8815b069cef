"""From the name of a program, a paragraph or a field to its row in the page's tables."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factorscore.display.report.data import columns
from factorscore.display.report.data.columns import NONE, Column, NameList, Table, Texts
from factorscore.io import names
from factorscore.kernels import ascending


def _in_order(lists: Sequence[Texts]) -> NameList:
    """The distinct names of several lists."""
    used = []
    for texts in lists:
        column = columns.coded(texts)
        used.append(column.dictionary.take(pc.unique(column.indices).drop_null()))
    distinct = pc.unique(pa.chunked_array(used, names.TEXT))
    return NameList(distinct.take(names.name_order(distinct)))


class Programs:
    """In name order."""

    def __init__(self, lists: Sequence[Texts]) -> None:
        self._names = _in_order(lists)
        self.names = self._names.texts

    def __len__(self) -> int:
        return len(self.names)

    def find(self, texts: Texts) -> np.ndarray:
        return self._names.find(texts)

    def aligned(self, table: pa.Table) -> pa.Table:
        """A table that has a row for each `program`, in this order."""
        listed = names.contiguous(table["program"]).cast(names.TEXT)
        return table.take(pc.index_in(self.names, listed))

    def column(self, texts: Texts) -> Column:
        return Column(self.find(texts), table="programs")

    def table(self) -> Table:
        return {"name": Column(np.arange(len(self)), self.names)}


class Paragraphs:
    """By program, then by name. Each part has `program` and `paragraph`."""

    def __init__(self, programs: Programs, parts: Sequence[pa.Table]) -> None:
        self._programs = programs
        self._names = _in_order([part["paragraph"] for part in parts])
        self._keys = ascending.distinct(
            np.concatenate([np.zeros(0, int), *map(self._keys_of, parts)])
        )
        self.program, self._name = np.divmod(self._keys, max(len(self._names), 1))

    def __len__(self) -> int:
        return len(self._keys)

    def find(self, part: pa.Table) -> np.ndarray:
        return columns.places_among(self._keys, self._keys_of(part))

    def table(self) -> Table:
        return {
            "name": Column(self._name, self._names.texts),
            "program": Column(self.program, table="programs"),
        }

    def _keys_of(self, part: pa.Table) -> np.ndarray:
        program = self._programs.find(part["program"]).astype(np.int64)
        return program * len(self._names) + self._names.find(part["paragraph"])


class Fields:
    """The matrix's columns, in name order. Each part has `field` and `is_class`.

    A class and a field may share a name. The class is then the first.
    """

    def __init__(self, parts: Sequence[pa.Table]) -> None:
        self._names = _in_order([part["field"] for part in parts])
        keys = ascending.distinct(np.concatenate([np.zeros(0, int), *map(self._keys_of, parts)]))
        self._name, self._is_plain = np.divmod(keys, 2)
        self._row_of_key = np.full(2 * len(self._names), NONE, np.int32)
        self._row_of_key[keys] = np.arange(len(keys))

    def __len__(self) -> int:
        return len(self._name)

    @property
    def names(self) -> pa.Array:
        return self._names.texts.take(self._name)

    def find(self, part: pa.Table) -> np.ndarray:
        return columns.followed(self._row_of_key, self._keys_of(part).clip(NONE))

    def find_classes(self, texts: Texts) -> np.ndarray:
        return columns.followed(self._row_of_key[::2], self._names.find(texts))

    def spread(self, part: pa.Table, values: np.ndarray) -> np.ndarray:
        """For each field, the value of its row in a part."""
        spread = np.full(len(self), NONE, np.int32)
        spread[self.find(part)] = values
        return spread

    def table(self) -> Table:
        return {
            "name": Column(self._name, self._names.texts),
            "kind": Column(self._is_plain, ["class", "field"]),
        }

    def _keys_of(self, part: pa.Table) -> np.ndarray:
        is_plain = ~names.flags(names.contiguous(part["is_class"]))
        return 2 * self._names.find(part["field"]) + is_plain
