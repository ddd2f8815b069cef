"""Corpora of known structure, a run of programs at a time. Each function gives a usage and a classes table."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factorscore.io.names import TEXT, coded, joined, texts
from factorscore.kernels.rows import expand

Tables = tuple[pa.Table, pa.Table]

MASTER_RECORDS = 400


def tables_of(uses: list[tuple[str, str, str]], members: list[tuple[str, str]]) -> Tables:
    usage = {
        name: texts([row[i] for row in uses])
        for i, name in enumerate(("program", "paragraph", "field"))
    }
    return pa.table(usage), pa.table(
        {name: texts([row[i] for row in members]) for i, name in enumerate(("field", "class"))}
    )


def planted(programs: range, seed: int) -> Tables:
    """Three full blocks in a 14 × 14 matrix."""
    blocks = [
        ("A", range(6), range(5)),
        ("A", range(6, 12), range(5, 10)),
        ("B", range(12, 14), range(10, 14)),
    ]
    uses = [
        (p, f"P{i}", f"{p}:R.F{j}") for p, rows, columns in blocks for i in rows for j in columns
    ]
    return tables_of(uses, [("A:R.F0", "F0"), ("Z:R.OTHER", "F0")])


def random(programs: range, seed: int) -> Tables:
    """No structure: each of a program's 22 paragraphs draws 70 times from its 200 fields."""
    rng, count = np.random.default_rng([seed, programs.start]), len(programs)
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
    return pa.table(usage), tables_of([], [])[1]


def estate(programs: range, seed: int) -> Tables:
    """Each program has a few master records, some of them joined into classes, its own work areas, and scratch."""
    rng = np.random.default_rng([seed, programs.start, 1])
    paragraphs = rng.lognormal(2.1, 0.85, len(programs)).clip(2, 300).astype(int)
    program_of_row, step = expand(paragraphs)
    records = _Records(rng, paragraphs, np.random.default_rng(seed).integers(5, 40, MASTER_RECORDS))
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
    return pa.table(usage), pa.table(
        {"field": fields.filter(is_member), "class": bare.filter(is_member)}
    )


class _Records:
    """The records of some programs: for each, first its masters, then its work areas, then its scratch fields."""

    def __init__(
        self, rng: np.random.Generator, paragraphs: np.ndarray, master_size: np.ndarray
    ) -> None:
        masters = rng.integers(1, 4, len(paragraphs))
        count = masters + 2 + paragraphs // 4
        self.program, place = expand(count)
        self.first, self.scratch = np.cumsum(count) - count, np.cumsum(count) - 1
        # The largest of popularity plus Gumbel noise are a weighted draw without replacement.
        merit = rng.gumbel(size=(len(paragraphs), MASTER_RECORDS)) - 0.8 * np.log(
            np.arange(1, MASTER_RECORDS + 1)
        )
        master = np.argsort(-merit, axis=1)[self.program, place.clip(max=2)]
        self.is_master = place < masters[self.program]
        self.number = np.where(self.is_master, master, place - masters[self.program])
        work_size = rng.lognormal(2.2, 0.9, len(place)).clip(2, 300).astype(int)
        self.size = np.where(self.is_master, master_size[master], work_size)
        self.size[self.scratch] = 2 * paragraphs

    def draw_uses(
        self, rng: np.random.Generator, program_of_row: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """A paragraph uses one to three records, each whole or in part, and about two scratch fields."""
        first_field, fields = np.cumsum(self.size) - self.size, self.size.sum()
        edges = np.concatenate([[0], np.cumsum(rng.lognormal(0, 1, len(self.size)))])
        row = expand(rng.integers(1, 4, len(program_of_row)))[0]
        low, high = edges[self.first[program_of_row[row]]], edges[self.scratch[program_of_row[row]]]
        record = np.searchsorted(edges, rng.uniform(low, high), "right") - 1
        share = np.where(rng.random(len(row)) < 0.5, 1, rng.uniform(0.2, 0.9, len(row)))
        draw, offset = expand(self.size[record])
        cells = (row[draw] * fields + first_field[record[draw]] + offset)[
            rng.random(len(draw)) < share[draw]
        ]
        row = expand(rng.poisson(2, len(program_of_row)))[0]
        scratch = self.scratch[program_of_row[row]]
        cells = np.sort(
            np.append(cells, row * fields + first_field[scratch] + rng.integers(self.size[scratch]))
        )
        return np.divmod(cells[np.diff(cells, prepend=-1) > 0], fields)

    def field_names(self) -> tuple[np.ndarray, pa.Array]:
        """Each field's record, and its name without the program."""
        record, offset = expand(self.size)
        master = joined(_numbered("MASTER", self.number, 3), _numbered(".M", self.number, 3), "-F")
        is_scratch = np.isin(np.arange(len(self.size)), self.scratch)
        other = pc.if_else(
            is_scratch, pa.scalar("SCRATCH.T", TEXT), joined(_numbered("WS", self.number, 2), ".F")
        )
        digits = pc.if_else(
            self.is_master[record], _numbered("", offset, 2), _numbered("", offset, 3)
        )
        return record, joined(pc.if_else(self.is_master, master, other).take(record), digits)


def _numbered(prefix: str, numbers: np.ndarray, digits: int) -> pa.Array:
    return joined(prefix, pc.utf8_lpad(pa.array(numbers).cast(TEXT), digits, "0"))
