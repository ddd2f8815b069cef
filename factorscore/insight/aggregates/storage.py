"""What an extracted corpus knows of storage: each field's groups and file, and who loads files."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from factorscore.corpus.corpus import Corpus
from factorscore.corpus.plan import Plan
from factorscore.errors import InputError
from factorscore.io import names
from factorscore.io.names import codes_of, contiguous
from factorscore.kernels import ascending
from factorscore.kernels.hashing import mix
from factorscore.runtime.graph import PerBlock, each, exchange

LAYOUT = ("program", "field", "record", "group", "offset", "dataset")
LINKS = ("program", "paragraph", "kind", "target", "access")
TABLES = ("table", "segment")  # the kinds of link to a database
# A smaller overlay is only another view of a date or a key.
LEAST_FIELDS = 4
LEAST_SPAN = 32  # bytes, from its first field to its last


class Storage(NamedTuple):
    """For the programs of one block."""

    fields: pa.Table  # `field`, and its `group` path, `part` and `dataset`, each blank if none
    loads: np.ndarray  # a hash of each paragraph and a dataset that it reads
    tables: np.ndarray  # a hash of each dataset that is in a database
    sources: list[str]  # the datasets that are read, or are in a database


def open_storage(corpus: Corpus, plan: Plan) -> PerBlock[Storage] | None:
    """None for a corpus with no layout table."""
    layout, links = corpus.side_table("layout"), corpus.side_table("links")
    if not layout:
        return None
    routed_links = exchange(each(_route, links, LINKS, plan), plan.blocks) if links else []
    routed_layout = exchange(each(_route, each(_checked, layout), LAYOUT, plan), plan.blocks)
    return each(_storage, routed_layout, routed_links)


def _checked(layout: pa.Table) -> pa.Table:
    if not {"program", "field"} <= set(layout.column_names):
        raise InputError(
            "layout.parquet needs the columns program and field, as `factorscore extract` writes "
            "them. Add them, or move the file out of the corpus folder."
        )
    return layout


def _route(part: pa.Table, columns: tuple[str, ...], plan: Plan) -> list[pa.Table]:
    """For each block, the rows of its programs. A column that the table lacks is null."""
    present = {name: part[name] for name in columns if name in part.column_names}
    table = pa.table(dict.fromkeys(columns, pa.nulls(len(part))) | present)
    program = _coded(table["program"])
    run = plan.run_of(program.dictionary)[codes_of(program)]
    by_run = [table.take(at) for at in names.positions_by(run, len(plan.widths))]
    return [rows for rows, width in zip(by_run, plan.widths, strict=True) for _ in range(width)]


def _text(column: pa.ChunkedArray) -> pa.Array:
    return contiguous(column.cast(names.TEXT)).fill_null("")


def _coded(column: pa.ChunkedArray) -> pa.DictionaryArray:
    return _text(column).dictionary_encode()


def _stack(parts: list[pa.Table], columns: tuple[str, ...]) -> pa.Table:
    filled = [part for part in parts if len(part)]
    if not filled:
        return pa.table(dict.fromkeys(columns, pa.nulls(0)))
    return pa.concat_tables(filled, promote_options="permissive")


def _storage(layout_parts: list[pa.Table], link_parts: list[pa.Table]) -> Storage:
    layout, links = _stack(layout_parts, LAYOUT), _stack(link_parts, LINKS)
    field, group = _text(layout["field"]), _coded(layout["group"])
    rows = pd.DataFrame(
        {
            "record": names.pairs(_coded(layout["program"]), _coded(layout["record"]))[0],
            "path": codes_of(group),
            "offset": layout["offset"].cast(pa.int64()).fill_null(-1).to_numpy(),
            "fields": ~names.flags(pc.match_substring(field, "FILLER")),
        }
    )
    fields = {
        "field": field,
        "group": group,
        "part": _parts(rows, group.dictionary.to_pylist()),
        "dataset": _coded(layout["dataset"]),
    }
    is_read = pc.equal(_text(links["access"]), "read")
    is_table = pc.is_in(_text(links["kind"]), names.texts(TABLES))
    target = _text(links["target"])
    return Storage(
        fields=pa.table(fields),
        loads=_loads(links.filter(is_read)),
        tables=ascending.distinct(names.hashes(target.filter(is_table))),
        sources=target.filter(pc.or_(is_read, is_table)).unique().to_pylist(),
    )


def _parts(rows: pd.DataFrame, paths: list[str]) -> pa.DictionaryArray:
    """For each field, the path of the innermost group around it that is one of several overlays.

    Large groups that redefine one another are alternatives, such as a motor and a house policy.
    """
    by_path = rows.groupby(["record", "path"])
    sizes = {"first": ("offset", "min"), "last": ("offset", "max"), "fields": ("fields", "sum")}
    leaves = by_path.agg(**sizes).reset_index()
    ancestry, groups = _ancestry(paths)
    inside = leaves.reset_index(names="leaf").merge(ancestry, on="path")
    by_group = inside.groupby(["record", "parent", "group"])
    inside["start"] = by_group["first"].transform("min")
    span = by_group["last"].transform("max") - inside["start"]
    inside = inside[(by_group["fields"].transform("sum") >= LEAST_FIELDS) & (span >= LEAST_SPAN)]
    overlays = inside.groupby(["record", "parent", "start"])["group"].transform("nunique")
    innermost = inside[overlays > 1].sort_values("depth").drop_duplicates("leaf", keep="last")
    part = np.zeros(len(leaves), np.int32)
    part[innermost["leaf"]] = innermost["group"]
    return names.coded(part[by_path.ngroup().to_numpy()], names.texts(groups))


def _ancestry(paths: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """Each path's groups, by number, with their parents. Group 0 is the record itself."""
    numbers, rows = {"": 0}, []
    for place, path in enumerate(paths):
        steps, parent = path.split(".") if path else [], 0
        for depth in range(1, len(steps) + 1):
            group = numbers.setdefault(".".join(steps[:depth]), len(numbers))
            rows.append((place, group, parent, depth))
            parent = group
    return pd.DataFrame(rows, columns=["path", "group", "parent", "depth"], dtype=int), list(
        numbers
    )


def _loads(reads: pa.Table) -> np.ndarray:
    program, paragraph, dataset = (
        names.hashes(_text(reads[name])) for name in ("program", "paragraph", "target")
    )
    return ascending.distinct(mix(mix(program, paragraph), dataset))
