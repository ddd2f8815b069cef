"""Usage that is already a matrix: a sparse one with its names, or cobble's output folder."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from factorscore.errors import InputError
from factorscore.io.locations import Location, open_location, reporting
from factorscore.io.names import coded

if TYPE_CHECKING:
    import sparse

SparseMatrix: TypeAlias = "sp.sparray | sp.spmatrix | sparse.SparseArray"
ParagraphNames = Sequence[str] | Sequence[tuple[str, str]]

_COBBLE_MEND = (
    "A cobble folder holds matrix.npz, meta.json and perhaps unified.jsonl, all from one run."
)


def is_matrix(source: object) -> TypeGuard[SparseMatrix]:
    return sp.issparse(source) or hasattr(source, "asformat")


def usage_of_matrix(
    matrix: SparseMatrix, paragraphs: ParagraphNames | None, fields: Sequence[str] | None
) -> pa.Table:
    """A row for each stored cell. A paragraph is (program, paragraph), or "PROGRAM:PARAGRAPH"."""
    if paragraphs is None or fields is None:
        raise InputError(
            "A matrix needs its names: pass paragraphs= for its rows and fields= for its columns."
        )
    if matrix.shape != (len(paragraphs), len(fields)):
        raise InputError(
            f"The matrix has shape {matrix.shape}, but there are {len(paragraphs):,} paragraphs "
            f"and {len(fields):,} fields. Rows are paragraphs, and columns are fields."
        )
    mend = "Give paragraphs as (program, paragraph) pairs."
    with reporting("Cannot read the matrix and its names", mend):
        if not sp.issparse(matrix):
            matrix = matrix.asformat("coo").to_scipy_sparse()
        cells = sp.coo_array(matrix)
        columns = {}
        for name, values in _row_names(paragraphs).items():
            columns[name] = coded(cells.row, pa.array(values))
        columns["field"] = coded(cells.col, pa.array(list(fields)))
        columns["count"] = np.asarray(cells.data)
        return pa.table(columns)


def _row_names(paragraphs: Sequence[Any]) -> dict[str, list[str]]:
    if all(isinstance(paragraph, str) for paragraph in paragraphs):
        return {"paragraph": list(paragraphs)}
    return {
        "program": [program for program, _ in paragraphs],
        "paragraph": [paragraph for _, paragraph in paragraphs],
    }


def read_cobble(
    folder: Location, storage_options: dict[str, Any] | None
) -> tuple[pa.Table, pa.Table | None]:
    """Gives usage and classes."""
    fs, path = open_location(folder, storage_options)
    with reporting(f"Cannot read {folder}/matrix.npz", _COBBLE_MEND):
        with fs.open(f"{path}/matrix.npz", "rb") as stream:
            matrix = sp.load_npz(stream)  # refuses pickles
        if hasattr(matrix, "check_format"):
            matrix.check_format()
    with reporting(f"Cannot read {folder}/meta.json", _COBBLE_MEND):
        meta = json.loads(fs.cat_file(f"{path}/meta.json"))
        paragraphs = [(row["program"], row["paragraph"]) for row in meta["paragraphs"]]
        fields = meta["fields"]
    if matrix.shape != (len(paragraphs), len(fields)):
        raise InputError(
            f"meta.json and matrix.npz in {path} differ in their numbers of paragraphs or fields. "
            + _COBBLE_MEND
        )
    classes = None
    with reporting(f"Cannot read {folder}/unified.jsonl", _COBBLE_MEND):
        if fs.exists(f"{path}/unified.jsonl"):
            classes = _cobble_classes(fs.cat_file(f"{path}/unified.jsonl"))
    return usage_of_matrix(matrix, paragraphs, fields), classes


def _cobble_classes(json_lines: bytes) -> pa.Table:
    """Each class takes the name of its first member."""
    fields, classes = [], []
    for line in filter(bytes.strip, json_lines.splitlines()):
        members = json.loads(line)["members"]
        fields += members
        classes += members[:1] * len(members)
    return pa.table({"field": fields, "class": classes})
