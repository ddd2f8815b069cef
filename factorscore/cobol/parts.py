"""Writing one batch's part of the large tables: usage, classes and layout."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from factorscore.cobol.batches import Batch, load_table
from factorscore.cobol.facts import PASS, STORE, WRITE
from factorscore.cobol.shapes import first_areas, ranges, spans_of

PARTED = ("usage", "classes", "layout")
_ACCESSES = pa.array(["read", "write", "store"])


class AreaName(NamedTuple):
    program: str
    record: str
    section: str
    shape: int
    id: int


class Stored(NamedTuple):
    """Fields `first` to `last` - 1 of an area are kept in a dataset, table or segment."""

    area: int
    first: int
    last: int
    dataset: str


class FilePlan(NamedTuple):
    number: int  # in its batch
    programs: list[str]
    prefixes: list[str]  # of each program's paragraphs
    areas: list[AreaName]
    stored: list[Stored]


class PartPlan(NamedTuple):
    """What only the whole estate could tell of a batch's files."""

    batch: Batch
    files: list[FilePlan]
    members: Path
    folder: Path
    name: str


def write_part(plan: PartPlan) -> Counter[str]:
    """Gives the number of uses, and of fields in classes by reason."""
    declared = _Declared(plan)
    usage, used = _usage(plan, declared)
    classes, in_class = _classes(plan, declared)
    layout = _layout(plan, declared, np.flatnonzero(used | in_class))
    for name, table in zip(PARTED, (usage, classes, layout), strict=True):
        write_parquet(table, plan.folder / f"{name}.parquet" / plan.name)
    counts = Counter({"uses": len(usage)})
    for reason in pc.value_counts(classes["reason"]).to_pylist():
        counts[reason["values"]] = reason["counts"]
    return counts


def write_parquet(table: pa.Table, path: Path) -> None:
    """Without Arrow's own schema, coded columns read back as plain text."""
    pq.write_table(table, path, store_schema=False, write_statistics=False)


def _coded(texts: list[str] | pa.ChunkedArray, places: np.ndarray) -> pa.DictionaryArray:
    array = pa.array(texts, pa.string()) if isinstance(texts, list) else texts.combine_chunks()
    return array.dictionary_encode().take(places)


class _Declared:
    """Arrays with an item for each field that each program declares."""

    def __init__(self, plan: PartPlan) -> None:
        self.fields = plan.batch.fields()
        self.areas = [area for file in plan.files for area in file.areas]
        spans = spans_of(self.fields)
        starts, counts = np.array([spans[a.shape] for a in self.areas], np.int64).reshape(-1, 2).T
        self.first = np.cumsum(counts) - counts  # of each area
        self.area = np.repeat(np.arange(len(self.areas)), counts)
        self.row = ranges(starts, counts)  # in `fields`
        own = ranges(np.array([area.id for area in self.areas], np.int64), counts)
        origin = self.fields["origin"].to_numpy()[self.row]
        self.node = np.where(origin, origin, own)

    def names(self, places: np.ndarray) -> pa.Array:
        prefixes = pa.array([f"{area.program}:{area.record}" for area in self.areas], pa.string())
        names = self.fields["name"].combine_chunks().take(self.row[places])
        return pc.binary_join_element_wise(prefixes.take(self.area[places]), names, ".")

    def of_areas(self, attribute: str, places: np.ndarray) -> pa.DictionaryArray:
        return _coded([getattr(area, attribute) for area in self.areas], self.area[places])


def _usage(plan: PartPlan, declared: _Declared) -> tuple[pa.Table, np.ndarray]:
    uses = plan.batch.uses()
    files = uses["file"].to_numpy()
    areas = first_areas([(file.number, len(file.areas)) for file in plan.files], files)
    programs = first_areas([(file.number, len(file.programs)) for file in plan.files], files)
    area, program, first, last, bits = (
        uses[name].to_numpy() for name in ("area", "program", "first", "last", "access")
    )
    current = np.flatnonzero(areas >= 0)
    counts = (last - first)[current]
    use = np.repeat(current, counts)
    field = ranges(declared.first[(areas + area)[current]] + first[current], counts)

    used = np.zeros(len(declared.row), bool)
    used[field] = True
    codes = (np.cumsum(used, dtype=np.int32) - 1)[field]
    access = np.select([bits & STORE > 0, bits & (WRITE | PASS) > 0], [2, 1]).astype(np.int8)
    names = [name for file in plan.files for name in file.programs]
    prefixes = pa.array([prefix for file in plan.files for prefix in file.prefixes], pa.string())
    program = np.where(programs < 0, 0, programs + program)
    paragraphs = pc.binary_join_element_wise(prefixes.take(program), uses["paragraph"], "")
    columns = {
        "program": _coded(names, program[use]),
        "paragraph": _coded(paragraphs, use),
        "field": pa.DictionaryArray.from_arrays(codes, declared.names(np.flatnonzero(used))),
        "access": pa.DictionaryArray.from_arrays(access[use], _ACCESSES),
        "named": _coded(uses["named"], use),
    }
    return pa.table(columns), used


def _classes(plan: PartPlan, declared: _Declared) -> tuple[pa.Table, np.ndarray]:
    members = load_table(plan.members)
    member = pc.index_in(pa.array(declared.node), value_set=members["node"].combine_chunks())
    in_class = member.is_valid().to_numpy(zero_copy_only=False)
    places = np.flatnonzero(in_class)
    rows = members.take(member.drop_null())
    columns = {
        "field": declared.names(places),
        "class": rows["class"],
        "program": declared.of_areas("program", places),
        "reason": rows["reason"],
    }
    return pa.table(columns), in_class


def _layout(plan: PartPlan, declared: _Declared, places: np.ndarray) -> pa.Table:
    fields, rows = declared.fields, declared.row[places]
    columns = {
        "program": declared.of_areas("program", places),
        "field": declared.names(places),
        "record": declared.of_areas("record", places),
        "group": _coded(fields["group"], rows),
        **{name: fields[name].take(rows) for name in ("offset", "size", "occurs")},
        **{name: _coded(fields[name], rows) for name in ("picture", "usage")},
        "section": declared.of_areas("section", places),
        "copybook": _coded(fields["copybook"], rows),
        "dataset": _datasets(plan, declared).take(places),
    }
    return pa.table(columns)


def _datasets(plan: PartPlan, declared: _Declared) -> pa.DictionaryArray:
    """Where a field is kept in several, the first in the program counts."""
    codes = np.full(len(declared.row), -1, np.int32)
    names: dict[str, int] = {}
    areas_before = 0
    for file in plan.files:
        for area, first, last, dataset in reversed(file.stored):
            start = declared.first[areas_before + area]
            codes[start + first : start + last] = names.setdefault(dataset, len(names))
        areas_before += len(file.areas)
    indices = pa.array(codes, mask=codes < 0)
    return pa.DictionaryArray.from_arrays(indices, pa.array(list(names), pa.string()))
