"""Copybook fields: which are shared, which are constants, and what each is most often called."""

from fnmatch import fnmatch
from pathlib import PurePosixPath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factorscore.cobol.estate import Estate
from factorscore.cobol.shapes import Shapes


class CopybookFields:
    """Arrays with an item for each field of each copybook, in the order of `nodes`."""

    def __init__(self, estate: Estate, shapes: Shapes, no_class: tuple[str, ...]) -> None:
        self._shapes = shapes
        self._rows = np.flatnonzero(shapes.origin)
        self.nodes, self._node = np.unique(shapes.origin[self._rows], return_inverse=True)
        records = _Records(estate, shapes)
        shape = shapes.shape[self._rows]

        self.copies = np.bincount(self._node, records.copies[shape], len(self.nodes))
        self.first_program = self._reduce(np.minimum, records.first_program[shape], 2**62)
        self.is_shared = self.first_program < self._reduce(np.maximum, records.last_program[shape])
        self.is_used = self._any(shapes.used[self._rows])

        labels = pc.binary_join_element_wise(
            records.names.take(shape), shapes.table["name"].take(self._rows), "."
        )
        leading = self._leading_rows(labels, records.copies[shape])
        self.labels = labels.take(leading)
        files = shapes.table["copybook"].take(self._rows[leading]).combine_chunks()
        books = files.dictionary_encode()
        self.files = files
        self._book = books.indices.to_numpy()
        barred = [_is_listed(name, no_class) for name in books.dictionary.to_pylist()]
        self.is_barred = np.array(barred, bool)[self._book]
        self.is_constant = self._constants(records.is_filled[shape])

    def place(self, node: int) -> int | None:
        at = int(self.nodes.searchsorted(node))
        return at if at < len(self.nodes) and self.nodes[at] == node else None

    def _any(self, flags: np.ndarray) -> np.ndarray:
        return np.bincount(self._node, flags, len(self.nodes)) > 0

    def _reduce(self, how: np.ufunc, values: np.ndarray, start: int = 0) -> np.ndarray:
        result = np.full(len(self.nodes), start)
        how.at(result, self._node, values)
        return result

    def _leading_rows(self, labels: pa.ChunkedArray, copies: np.ndarray) -> np.ndarray:
        """For each field, its row in the record that most programs declare."""
        table = pa.table({"node": self._node, "rarity": -copies, "label": labels})
        order = pc.sort_indices(table, [(name, "ascending") for name in table.column_names])
        _, firsts = np.unique(self._node[order.to_numpy()], return_index=True)
        return order.to_numpy()[firsts].astype(np.int64)

    def _constants(self, is_filled: np.ndarray) -> np.ndarray:
        """Fields that have a VALUE and that nothing writes hold no datum to share.

        A write to one field changes those that overlay it. So overlaid fields, and tables laid
        over constants, count only where nothing in their whole copybook is written.
        """
        table = self._shapes.table
        valued = self._any(table["valued"].to_numpy()[self._rows])
        overlaid = self._any(table["overlaid"].to_numpy()[self._rows])
        changed = self._any(self._shapes.changed[self._rows] | is_filled)
        book_is_changed = np.bincount(self._book, changed) > 0
        book_is_valued = 2 * np.bincount(self._book, valued) >= np.bincount(self._book)
        in_constant_book = (book_is_valued & ~book_is_changed)[self._book]
        return in_constant_book | (valued & ~changed & ~overlaid)


class _Records:
    """Arrays with an item for each shape."""

    def __init__(self, estate: Estate, shapes: Shapes) -> None:
        places = {shape: place for place, shape in enumerate(shapes.spans)}
        names = [""] * len(places)
        self.copies = np.zeros(len(places), np.int64)
        self.first_program = np.zeros(len(places), np.int64)
        self.last_program = np.zeros(len(places), np.int64)
        self.is_filled = np.zeros(len(places), bool)  # from a file, where VALUE means nothing
        before = 0
        for source in estate.sources:
            for area in source.facts.areas:
                place = places[area.shape]
                if not self.copies[place]:
                    names[place] = area.name
                    self.first_program[place] = before + area.program
                self.copies[place] += 1
                self.last_program[place] = before + area.program
                if area.section == "file":
                    self.is_filled[place] = True
            before += len(source.programs)
        self.names = pa.array(names, pa.string())


def _is_listed(file: str, patterns: tuple[str, ...]) -> bool:
    name = PurePosixPath(file).name.upper()
    stem = name.partition(".")[0]
    return any(fnmatch(stem, each.upper()) or fnmatch(name, each.upper()) for each in patterns)
