"""Merging pairs of fields into sets, in which no record has two fields."""

import numpy as np

from factorscore.cobol.joins.windows import Field, Pair
from factorscore.cobol.shapes import Shapes


class Merger:
    def __init__(self, shapes: Shapes) -> None:
        self.accepted: list[Pair] = []
        self.fields: dict[int, Field] = {}  # by node
        self._shapes = shapes
        self._parent: dict[int, int] = {}
        self._rows: dict[int, dict[int, int]] = {}  # of each set: its one row in each shape
        self._order = np.argsort(shapes.origin, kind="stable")
        self._origins = shapes.origin[self._order]

    def add(self, pair: Pair) -> None:
        one, other = self._root_of(pair.one), self._root_of(pair.other)
        if one == other:
            return
        small, large = sorted((one, other), key=lambda root: len(self._rows[root]))
        ours, theirs = self._rows[small], self._rows[large]
        if all(theirs.get(shape, row) == row for shape, row in ours.items()):
            theirs.update(self._rows.pop(small))
            self._parent[small] = large
            self.accepted.append(pair)

    def sets(self) -> list[list[Field]]:
        members: dict[int, list[Field]] = {}
        for field in self.fields.values():
            members.setdefault(self._root_of(field), []).append(field)
        return [fields for fields in members.values() if len(fields) > 1]

    def _root_of(self, field: Field) -> int:
        node = field.node
        if node not in self._parent:
            self.fields[node] = field
            self._parent[node] = node
            self._rows[node] = self._rows_of(field)
        while self._parent[node] != node:
            self._parent[node] = self._parent[self._parent[node]]
            node = self._parent[node]
        return node

    def _rows_of(self, field: Field) -> dict[int, int]:
        shapes = self._shapes
        if not shapes.origin[field.row]:
            return {int(shapes.shape[field.row]): field.row}
        start, stop = self._origins.searchsorted([field.node, field.node + 1])
        rows = self._order[start:stop]
        return dict(zip(shapes.shape[rows].tolist(), rows.tolist(), strict=True))
