"""Reading a stored result back."""

import math
from collections.abc import Collection
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from factorscore.corpus.blocks import Counts
from factorscore.errors import InputError
from factorscore.io.locations import Location, reporting
from factorscore.io.names import CODED, TEXT
from factorscore.results.result import Result
from factorscore.results.round import Round
from factorscore.results.tables import LOADINGS, in_memory
from factorscore.store.folder import Folder

ATTEMPTS = 5

Stored = tuple[Result, dict[str, Any]]  # and its scorecard


def load(
    folder: Location, *, loadings: bool = True, storage_options: dict[str, Any] | None = None
) -> Result:
    """The result that `out` stored in a folder. `loadings=False` leaves out W and H."""
    return load_latest(Folder(folder, storage_options), () if loadings else LOADINGS)[0]


def load_latest(folder: Folder, skip: Collection[str] = ()) -> Stored:
    if not (stored := _load(folder, skip, reference=False)):
        raise InputError(
            f"{folder.name} holds no result. Name a folder that `factorscore score --out` wrote."
        )
    return stored


def load_reference(folder: Folder) -> Result | None:
    """The last run that passed its gates, without W and H. None if there is none yet."""
    if not folder.scorecard():
        folder.check_ours()  # a mistyped path must not pass as a first night
    stored = _load(folder, LOADINGS, reference=True)
    return stored[0] if stored else None


def _load(folder: Folder, skip: Collection[str], reference: bool) -> Stored | None:
    """A writer may replace the run, and delete its files, while they are read."""
    find = folder.last_passed if reference else folder.scorecard
    card = find()
    for _ in range(ATTEMPTS):
        if not card:
            return None
        try:
            with reporting(
                f"Cannot read the result in {folder.name}", "It is damaged: run the scoring again."
            ):
                return _result(folder, card, skip), card
        except InputError:
            if card == (card := find()):
                raise
    raise InputError(f"The result in {folder.name} kept changing while it was read. Try again.")


def _result(folder: Folder, card: dict[str, Any], skip: Collection[str]) -> Result:
    of_run, *of_rounds = ([name for name in names if name not in skip] for names in card["tables"])
    tables = {
        name: _read_table(folder, card["run"], name)
        for name in {name for names in (of_run, *of_rounds) for name in names}
    }
    rounds = []
    for number, (values, names) in enumerate(zip(card["rounds"], of_rounds, strict=True), 1):
        own = {
            name: tables[name].filter(pc.equal(tables[name]["round"], number)).drop_columns("round")
            for name in names
        }
        rounds.append(
            Round.from_dict(values, {name: in_memory(table) for name, table in own.items()})
        )
    overall: dict[str, Any] = {
        key: _number(card[key]) for key in ("uses_admitted", "uses_explained", "overall_auc")
    }
    rest = {key: card[key] for key in ("settings", "fingerprint", "timings")}
    return Result(
        Counts(**card["corpus"]),
        rounds,
        **overall,
        **rest,
        tables={name: in_memory(tables[name]) for name in of_run},
    )


def _number(value: float | None) -> float:
    return math.nan if value is None else value


def _read_table(folder: Folder, run: str, name: str) -> pa.Table:
    repeating = {
        "fields": ["field"],
        "large_fields": ["field"],
        "paragraphs": ["program", "paragraph"],
    }.get(name, [])
    with folder.fs.open(folder / f"{run}/{name}.parquet", "rb") as stream:
        table = pq.ParquetFile(
            stream, read_dictionary=repeating, page_checksum_verification=True
        ).read()
    types = {
        field.name: CODED
        if field.name in repeating
        else TEXT
        if field.type == pa.string()
        else field.type
        for field in table.schema
    }
    return table.cast(pa.schema(types))
