"""Usage that is already a matrix: a sparse one with its names, or the output folder of cobble."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from factorscore.errors import InputError
from factorscore.io.locations import Location, open_location, reporting
from factorscore.io.names import coded


def is_matrix(source: object) -> bool:
    return sp.issparse(source) or hasattr(source, "asformat")


def usage_of_matrix(
    matrix: Any, paragraphs: Sequence[Any] | None, fields: Sequence[str] | None
) -> pa.Table:
    """A row for each stored cell. Paragraphs are (program, paragraph) pairs, or are written PROGRAM:PARAGRAPH."""
    if paragraphs is None or fields is None:
        raise InputError(
            "A matrix needs its names: pass paragraphs= for its rows and fields= for its columns."
        )
    if matrix.shape != (len(paragraphs), len(fields)):
        raise InputError(
            f"The matrix has shape {matrix.shape}, but there are {len(paragraphs):,} paragraphs and "
            f"{len(fields):,} fields. Rows are paragraphs, and columns are fields."
        )
    with reporting(
        "Cannot read the matrix and its names", "Give paragraphs as (program, paragraph) pairs."
    ):
        cells = sp.coo_array(
            matrix if sp.issparse(matrix) else matrix.asformat("coo").to_scipy_sparse()
        )
        if all(isinstance(paragraph, str) for paragraph in paragraphs):
            rows = {"paragraph": list(paragraphs)}
        else:
            rows = {
                "program": [program for program, _ in paragraphs],
                "paragraph": [name for _, name in paragraphs],
            }
        columns = {name: coded(cells.row, pa.array(values)) for name, values in rows.items()}
        return pa.table(
            columns
            | {"field": coded(cells.col, pa.array(list(fields))), "count": np.asarray(cells.data)}
        )


def read_cobble(
    folder: Location, options: dict[str, Any] | None
) -> tuple[pa.Table, pa.Table | None]:
    """Gives usage and classes."""
    fs, path = open_location(folder, options)
    mend = (
        "A cobble folder holds matrix.npz, meta.json and perhaps unified.jsonl, all from one run."
    )
    with (
        reporting(f"Cannot read {folder}/matrix.npz", mend),
        fs.open(f"{path}/matrix.npz", "rb") as stream,
    ):
        matrix = sp.load_npz(stream)  # refuses pickles
        if hasattr(matrix, "check_format"):
            matrix.check_format()
    with reporting(f"Cannot read {folder}/meta.json", mend):
        meta = json.loads(fs.cat_file(f"{path}/meta.json"))
        paragraphs, fields = (
            [(row["program"], row["paragraph"]) for row in meta["paragraphs"]],
            meta["fields"],
        )
    if matrix.shape != (len(paragraphs), len(fields)):
        raise InputError(
            f"meta.json and matrix.npz in {path} differ in their numbers of paragraphs or fields. {mend}"
        )
    usage = usage_of_matrix(matrix, paragraphs, fields)
    if not fs.exists(f"{path}/unified.jsonl"):
        return usage, None
    with reporting(f"Cannot read {folder}/unified.jsonl", mend):
        lines = fs.cat_file(f"{path}/unified.jsonl").splitlines()
        classes = [json.loads(line)["members"] for line in lines if line.strip()]
        members = [(member, members[0]) for members in classes for member in members]
        return usage, pa.table(
            {"field": [member for member, _ in members], "class": [name for _, name in members]}
        )
