"""A corpus's size, from one pass over its tables that keeps none of them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from factorscore.corpus.plan import Plan, add_sizes, make_plan
from factorscore.corpus.source import OpenTables
from factorscore.corpus.uses import NO_USES, count_rows
from factorscore.errors import InputError
from factorscore.io import names
from factorscore.io.names import codes_of, contiguous
from factorscore.kernels.hashing import mix
from factorscore.runtime.base import Runtime
from factorscore.runtime.graph import Node, call, each, tree
from factorscore.runtime.sums import add_all

SAMPLED = 16_384  # names, which give their number to about 1%


@dataclass(frozen=True)
class NameSample:
    """The names with the least hashes, and each one's rows. The parts' samples add up exactly."""

    hashes: np.ndarray
    rows: np.ndarray

    @classmethod
    def of(cls, hashes: np.ndarray, rows: np.ndarray) -> "NameSample":
        distinct, place = np.unique(hashes[rows > 0], return_inverse=True)
        return cls(distinct[:SAMPLED], np.bincount(place, rows[rows > 0])[:SAMPLED])

    def __add__(self, other: "NameSample") -> "NameSample":
        return NameSample.of(np.append(self.hashes, other.hashes), np.append(self.rows, other.rows))

    @property
    def share(self) -> float:
        """Of all the names, that it holds."""
        return 1.0 if len(self.hashes) < SAMPLED else float(self.hashes[-1]) / 2**64

    @property
    def count(self) -> int:
        return round(len(self.hashes) / self.share)


_NO_NAMES = NameSample(np.zeros(0, np.uint64), np.zeros(0))


class Admitted(NamedTuple):
    columns: int
    entries: int


@dataclass(frozen=True)
class Census:
    """Rows that repeat, and those of excluded fields, count like any other."""

    plan: Plan
    programs: int
    rows: int
    paragraphs: NameSample
    fields: NameSample
    members: NameSample  # of classes
    classes: NameSample

    def admitted(self, threshold: int) -> Admitted:
        """About what a first round admits, if it admits every class."""
        share = min(self.fields.share, self.members.share)
        is_alone = ~np.isin(self.fields.hashes, self.members.hashes)
        rows = self.fields.rows[is_alone & (self.fields.hashes <= share * 2**64)]
        columns = self.classes.count + (rows >= threshold).sum() / share
        entries = self.rows - rows[rows < threshold].sum() / share
        return Admitted(round(columns), max(round(entries), 0))


def take_census(runtime: Runtime, tables: OpenTables, block_entries: int) -> Census:
    usage = tables.usage.parts()
    sizes = tree(add_sizes, each(count_rows, usage), "count-rows-sum")
    planned: Node = call(_plan, sizes, block_entries)
    used: Node = tree(add_all, each(_sample_uses, usage), "sample-uses-sum")
    planned, used = runtime.keep([planned, used])  # as one graph, so that each part is read once
    classed = (_NO_NAMES, _NO_NAMES)
    if tables.classes:
        classed = runtime.total(each(_sample_classes, tables.classes.parts()))
    plan, programs, rows = runtime.fetch(planned)
    paragraphs, fields = runtime.fetch(used)
    return Census(plan, programs, rows, paragraphs, fields, *classed)


def _plan(sizes: pa.Table, block_entries: int) -> tuple[Plan, int, int]:
    if not len(sizes):
        raise InputError(NO_USES)
    return make_plan(sizes, block_entries), len(sizes), int(sizes["uses"].to_numpy().sum())


def _sample_uses(table: pa.Table) -> tuple[NameSample, NameSample]:
    program, paragraph = contiguous(table["program"]), contiguous(table["paragraph"])
    pair, of_program, of_paragraph = names.pairs(program, paragraph)
    programs, paragraphs = names.hashes(program.dictionary), names.hashes(paragraph.dictionary)
    hashes = mix(programs[of_program], paragraphs[of_paragraph])
    return NameSample.of(hashes, np.bincount(pair)), _sample(table["field"])


def _sample_classes(table: pa.Table) -> tuple[NameSample, NameSample]:
    return _sample(table["field"]), _sample(table["class"])


def _sample(column: pa.ChunkedArray) -> NameSample:
    coded = contiguous(column)
    rows = np.bincount(codes_of(coded), minlength=len(coded.dictionary))
    return NameSample.of(names.hashes(coded.dictionary), rows)
