"""Complete lists of a corpus's programs, columns and uses, so that any name can be looked up."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from factorscore.corpus.blocks import Block, Blocks, Labels, Layout
from factorscore.corpus.corpus import Corpus
from factorscore.corpus.tables.access import UNKNOWN
from factorscore.io import names
from factorscore.io.names import TEXT
from factorscore.kernels.rows import row_of_each
from factorscore.pipeline.held import by_blocks
from factorscore.results.tables import TableParts, in_memory
from factorscore.runtime.base import Runtime
from factorscore.runtime.graph import PerBlock, each

MEMBERS = pa.schema(dict.fromkeys(("field", "class", "program"), TEXT))


def access_names(levels: np.ndarray) -> pa.DictionaryArray:
    """READ, WRITE and STORE as words, with null for UNKNOWN."""
    codes = pa.array(levels.astype(np.int32) - 1, mask=levels == UNKNOWN)
    return pa.DictionaryArray.from_arrays(codes, names.texts(["read", "write", "store"]))


def inventory_tables(
    runtime: Runtime, corpus: Corpus, blocks: Blocks, aggregate_of_column: PerBlock[np.ndarray]
) -> dict[str, TableParts]:
    cells = blocks.ones()
    sizes = runtime.fetch_all(each(_program_sizes, cells, blocks.labels))
    return _problems(runtime, corpus) | {
        "program_sizes": in_memory(_add_sizes(sizes)),
        "columns": partial(
            by_blocks, runtime, _columns, blocks.layouts, blocks.labels, aggregate_of_column
        ),
        "uses": partial(by_blocks, runtime, _uses, cells, blocks.labels, blocks.access),
        "class_members": partial(_class_members, runtime, corpus),
    }


def _problems(runtime: Runtime, corpus: Corpus) -> dict[str, TableParts]:
    """Those of an extracted corpus, whose own folder may be a temporary one."""
    parts = corpus.side_table("problems")
    if parts is None or corpus.side_table("layout") is None:
        return {}
    return {"problems": in_memory(pa.concat_tables(runtime.fetch_all(parts)))}


def _program_sizes(block: Block, labels: Labels) -> pa.Table:
    layout, count = block.layout, len(labels.programs)
    sizes = {
        "program": labels.programs,
        "paragraphs": np.bincount(layout.program_of_row, minlength=count),
        "entries": np.bincount(layout.program_of_row, np.diff(block.X.indptr), count).astype(int),
    }
    return pa.table(sizes).filter(sizes["paragraphs"] > 0)


def _add_sizes(parts: list[pa.Table]) -> pa.Table:
    """A program that is cut has a row in each of its blocks."""
    table = pa.concat_tables(parts).sort_by("program")
    totals = {"paragraphs": np.add, "entries": np.add}
    return names.totals_by(table, names.distinct(table["program"]), totals)


def _columns(layout: Layout, labels: Labels, aggregate: np.ndarray) -> pa.Table:
    at = np.flatnonzero(layout.owned)
    facts = {
        "occurrences": layout.occurrences[at],
        "joins": layout.joins[at],
        "aggregate": pa.array(aggregate[at], mask=aggregate[at] == 0),
    }
    return pa.table(labels.columns(at) | facts)


def _uses(block: Block, labels: Labels, access: np.ndarray | None) -> pa.Table:
    X, row = block.X, row_of_each(block.X)
    columns = labels.columns(block.layout.label)
    # A class and a field may share a name, and so may the paragraphs of two programs.
    field, paragraph = columns["field"].dictionary_encode(), labels.paragraphs.dictionary_encode()
    table = {
        "program": names.coded(block.layout.program_of_row[row], labels.programs),
        "paragraph": paragraph.take(row),
        "field": field.take(X.indices),
        "is_class": columns["is_class"].take(X.indices),
        "access": access_names(np.zeros(X.nnz, np.int8) if access is None else access),
    }
    return pa.table(table)


def _class_members(runtime: Runtime, corpus: Corpus) -> Iterator[pa.Table]:
    yield MEMBERS.empty_table()
    if parts := corpus.class_members():
        yield from by_blocks(runtime, _members, parts)


def _members(part: pa.Table) -> pa.Table:
    return part.select(MEMBERS.names).cast(MEMBERS)
