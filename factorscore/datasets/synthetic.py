"""Corpora of known structure, a run of programs at a time."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factorscore.io.names import TEXT, coded, joined, texts
from factorscore.kernels.rows import expand

MASTER_RECORDS = 400


class Tables(NamedTuple):
    usage: pa.Table
    classes: pa.Table


def tables_of(uses: list[tuple[str, str, str]], members: list[tuple[str, str]]) -> Tables:
    usage = _table_of(uses, ["program", "paragraph", "field"])
    return Tables(usage, _table_of(members, ["field", "class"]))


def _table_of(rows: Sequence[tuple[str, ...]], headers: list[str]) -> pa.Table:
    columns = [texts([row[place] for row in rows]) for place in range(len(headers))]
    return pa.table(columns, names=headers)


def planted(programs: range, seed: int) -> Tables:
    """Three full blocks in a 14 × 14 matrix."""
    blocks = [
        ("A", range(6), range(5)),
        ("A", range(6, 12), range(5, 10)),
        ("B", range(12, 14), range(10, 14)),
    ]
    uses = []
    for program, rows, columns in blocks:
        for row, column in product(rows, columns):
            uses.append((program, f"P{row}", f"{program}:R.F{column}"))
    return tables_of(uses, [("A:R.F0", "F0"), ("Z:R.OTHER", "F0")])


def random(programs: range, seed: int) -> Tables:
    """No structure: each of a program's 22 paragraphs draws 70 times from its 200 fields."""
    rng = np.random.default_rng([seed, programs.start])
    count = len(programs)
    used = np.zeros((count * 22, 200), bool)
    np.put_along_axis(used, rng.integers(0, 200, (count * 22, 70)), True, axis=1)
    row, column = np.nonzero(used)
    program = _numbered("PGM", np.array(programs), 6)
    fields = joined(
        program.take(np.arange(count * 200) // 200),
        _numbered(":R.F", np.arange(count * 200) % 200, 3),
    )
    usage = {
        "program": coded(row // 22, program),
        "paragraph": coded(row % 22, _numbered("P", np.arange(22), 2)),
        "field": coded(row // 22 * 200 + column, fields),
    }
    return Tables(pa.table(usage), tables_of([], []).classes)


def estate(programs: range, seed: int) -> Tables:
    """Each program has a few master records, some joined into classes, work areas and scratch."""
    rng = np.random.default_rng([seed, programs.start, 1])
    paragraphs = rng.lognormal(2.1, 0.85, len(programs)).clip(2, 300).astype(int)
    program_of_row, step = expand(paragraphs)
    master_size = np.random.default_rng(seed).integers(5, 40, MASTER_RECORDS)  # alike in all parts
    records = _Records(rng, paragraphs, master_size)
    row, field = records.draw_uses(rng, program_of_row)
    program = _numbered("PGM", np.array(programs), 6)
    record_of_field, bare = records.field_names()
    fields = joined(program.take(records.program[record_of_field]), bare, between=":")
    usage = {
        "program": coded(program_of_row[row], program),
        "paragraph": coded(step[row], joined(_numbered("", np.arange(300), 4), "-STEP")),
        "field": coded(field, fields),
    }
    is_member = (records.is_master & (rng.random(len(records.size)) < 0.25))[record_of_field]
    classes = {"field": fields.filter(is_member), "class": bare.filter(is_member)}
    return Tables(pa.table(usage), pa.table(classes))


class _Records:
    """The records of some programs: for each, its masters, its work areas, then its scratch."""

    def __init__(
        self, rng: np.random.Generator, paragraphs: np.ndarray, master_size: np.ndarray
    ) -> None:
        masters = rng.integers(1, 4, len(paragraphs))
        count = masters + 2 + paragraphs // 4
        self.program, place = expand(count)
        self.first = np.cumsum(count) - count
        self.scratch = np.cumsum(count) - 1
        # The largest of popularity plus Gumbel noise are a weighted draw without replacement.
        popularity = -0.8 * np.log(np.arange(1, MASTER_RECORDS + 1))
        merit = popularity + rng.gumbel(size=(len(paragraphs), MASTER_RECORDS))
        master = np.argsort(-merit, axis=1)[self.program, place.clip(max=2)]
        self.is_master = place < masters[self.program]
        self.number = np.where(self.is_master, master, place - masters[self.program])
        work_size = rng.lognormal(2.2, 0.9, len(place)).clip(2, 300).astype(int)
        self.size = np.where(self.is_master, master_size[master], work_size)
        self.size[self.scratch] = 2 * paragraphs
        self.first_field = np.cumsum(self.size) - self.size

    def draw_uses(
        self, rng: np.random.Generator, program_of_row: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The row and the field of each use, once and in order."""
        width = self.size.sum()
        record_rows, record_fields = self._draw_records(rng, program_of_row)
        scratch_rows, scratch_fields = self._draw_scratch(rng, program_of_row)
        cells = np.append(record_rows, scratch_rows) * width
        cells += np.append(record_fields, scratch_fields)
        cells.sort()
        return np.divmod(cells[np.diff(cells, prepend=-1) > 0], width)

    def _draw_records(
        self, rng: np.random.Generator, program_of_row: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """A paragraph uses one to three records, each whole or in part."""
        # Each record has a stretch of one line, as long as it is popular.
        edges = np.concatenate([[0], np.cumsum(rng.lognormal(0, 1, len(self.size)))])
        row, _ = expand(rng.integers(1, 4, len(program_of_row)))
        program = program_of_row[row]
        point = rng.uniform(edges[self.first[program]], edges[self.scratch[program]])
        record = np.searchsorted(edges, point, "right") - 1
        share = np.where(rng.random(len(row)) < 0.5, 1, rng.uniform(0.2, 0.9, len(row)))
        draw, offset = expand(self.size[record])
        is_used = rng.random(len(draw)) < share[draw]
        field = self.first_field[record[draw]] + offset
        return row[draw][is_used], field[is_used]

    def _draw_scratch(
        self, rng: np.random.Generator, program_of_row: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """A paragraph uses about two scratch fields."""
        row, _ = expand(rng.poisson(2, len(program_of_row)))
        scratch = self.scratch[program_of_row[row]]
        return row, self.first_field[scratch] + rng.integers(self.size[scratch])

    def field_names(self) -> tuple[np.ndarray, pa.Array]:
        """Each field's record, and its name without the program."""
        record, offset = expand(self.size)
        master = joined(_numbered("MASTER", self.number, 3), _numbered(".M", self.number, 3), "-F")
        work_area = joined(_numbered("WS", self.number, 2), ".F")
        is_scratch = np.isin(np.arange(len(self.size)), self.scratch)
        private = pc.if_else(is_scratch, pa.scalar("SCRATCH.T", TEXT), work_area)
        prefix = pc.if_else(self.is_master, master, private).take(record)
        in_master = self.is_master[record]
        digits = pc.if_else(in_master, _numbered("", offset, 2), _numbered("", offset, 3))
        return record, joined(prefix, digits)


def _numbered(prefix: str, numbers: np.ndarray, digits: int) -> pa.Array:
    return joined(prefix, pc.utf8_lpad(pa.array(numbers).cast(TEXT), digits, "0"))
