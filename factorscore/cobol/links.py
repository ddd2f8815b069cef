"""The links table: each call and each file, table or segment, under its resolved name."""

from collections.abc import Iterator

import pyarrow as pa

from factorscore.cobol.batches import table_of
from factorscore.cobol.datasets import Datasets
from factorscore.cobol.estate import Estate, Program, Source
from factorscore.cobol.facts import Link
from factorscore.cobol.parts import Stored

CALLS = ("call", "link", "xctl")
FILES = ("file", "cics-file")
_TRANSACTIONS = ("start", "return")
_TEXTS = ("program", "paragraph", "kind", "target", "name", "record", "item", "access", "file")
_LINKS = pa.schema(dict.fromkeys(_TEXTS, pa.string()) | {"line": pa.int32()})


def links_table(estate: Estate, datasets: Datasets) -> pa.Table:
    rows = []
    for program in estate.programs:
        for link in program.facts.links:
            kind = "file" if link.kind in FILES else link.kind
            for target in _targets(estate, datasets, program, link):
                origin = (program.name, program.prefix + link.paragraph)
                data = (link.record and program.prefix + link.record, link.item, link.access)
                rows.append((*origin, kind, target, link.target, *data, link.file, link.line))
    return table_of(rows, _LINKS)


def _targets(estate: Estate, datasets: Datasets, program: Program, link: Link) -> list[str]:
    if not link.resolved:
        return [f"{program.name}:{link.target}"]  # so that it is taken for no other's
    if link.kind in FILES:
        return [dataset.name for dataset in datasets.resolve(program, link.kind, link.target)]
    name = link.target
    if link.kind in _TRANSACTIONS:
        name = datasets.program_of(name) or name
    callee = estate.callee(name, program) if link.kind in CALLS + _TRANSACTIONS else None
    return [callee.name if callee else name]


def stored_fields(source: Source, datasets: Datasets) -> Iterator[Stored]:
    for program in source.programs:
        for view in program.facts.views:
            if view.kind in FILES:
                name = datasets.resolve(program, view.kind, view.name)[0].name
                yield Stored(view.area, view.first, view.last, name)
            elif view.kind == "segment":
                yield Stored(view.area, view.first, view.last, view.name)
        for column in program.facts.columns:
            if "," not in column.table:
                yield Stored(column.area, column.field, column.field + 1, column.table)
