"""Reading a stored result back."""

import math
from collections.abc import Callable, Collection
from itertools import chain
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from factorscore.corpus.blocks import Counts
from factorscore.errors import InputError, RunError
from factorscore.io.locations import Location, reporting
from factorscore.io.names import CODED, TEXT
from factorscore.monitoring.watch import Card
from factorscore.results.result import Result
from factorscore.results.round import Round
from factorscore.results.tables import LOADINGS, TableParts, in_memory
from factorscore.store.folder import Folder

ATTEMPTS = 5

_REPEATING = {  # names that are far smaller in memory when coded
    "fields": ["field"],
    "large_fields": ["field"],
    "paragraphs": ["program", "paragraph"],
}


class Stored(NamedTuple):
    result: Result
    card: Card


def load(
    folder: Location, *, loadings: bool = True, storage_options: dict[str, Any] | None = None
) -> Result:
    """Read back the latest result that `score` stored in a folder, with any release.

    Parameters
    ----------
    folder : str or path
        What was given as `out`: a folder or an fsspec URL.
    loadings : bool, default True
        False leaves out W and H, which may be large.
    storage_options : dict, optional
        For the folder's file system, such as credentials.

    Returns
    -------
    Result

    Raises
    ------
    InputError
        If the folder holds no result, a damaged one, or one from a later release.
    RunError
        If its store is down or busy.

    Examples
    --------
    >>> import factorscore as fs
    >>> fs.generate("planted", "corpus")
    >>> result = fs.score("corpus", [(4, 2)], out="scores")
    >>> fs.load("scores").rounds[0].auc
    1.0
    """
    return load_latest(Folder(folder, storage_options), () if loadings else LOADINGS).result


def load_latest(folder: Folder, skip: Collection[str] = ()) -> Stored:
    stored = _load(folder, folder.scorecard, skip)
    if not stored:
        raise InputError(f"{folder.name} holds no result. Name a folder that `out` wrote.")
    return stored


def load_reference(folder: Folder) -> Stored | None:
    """The last run that passed its gates, without its large tables. None if no run has."""

    def find() -> Card | None:
        card = folder.latest()
        if not card or not card["last_passed"]:
            return None
        reference = folder.reference(card)
        if not reference:
            raise InputError(
                f"The last run that passed, {card['last_passed']}, is gone from {folder.name}."
            )
        return reference

    return _load(folder, find, LOADINGS)


def _load(folder: Folder, find: Callable[[], Card | None], skip: Collection[str]) -> Stored | None:
    """A writer may replace the run, and delete its files, while they are read."""
    card = find()
    for _ in range(ATTEMPTS):
        if not card:
            return None
        try:
            with reporting(f"Cannot read the result in {folder.name}", "It is damaged."):
                return Stored(_result(folder, card, skip), card)
        except InputError:
            tried, card = card, find()
            if card == tried:
                raise
    raise RunError(f"The result in {folder.name} kept changing while it was read. Try again.")


def _result(folder: Folder, card: Card, skip: Collection[str]) -> Result:
    wanted = set(chain.from_iterable(card["tables"])) - set(skip)
    tables = {name: _read_table(folder, card["run"], name) for name in wanted}
    of_run, *of_rounds = card["tables"]
    rounds = []
    for number, (values, names) in enumerate(zip(card["rounds"], of_rounds, strict=True), 1):
        own = {name: _of_round(tables[name], number) for name in names if name in wanted}
        rounds.append(Round.from_dict(values, own))
    return Result(
        Counts(**card["corpus"]),
        rounds,
        uses_admitted=_number(card["uses_admitted"]),
        uses_explained=_number(card["uses_explained"]),
        overall_auc=_number(card["overall_auc"]),
        settings=card["settings"],
        fingerprint=card["fingerprint"],
        timings=card["timings"],
        tables={name: in_memory(tables[name]) for name in of_run if name in wanted},
    )


def _of_round(table: pa.Table, number: int) -> TableParts:
    return in_memory(table.filter(pc.equal(table["round"], number)).drop_columns("round"))


def _number(value: float | None) -> float:
    return math.nan if value is None else value


def _read_table(folder: Folder, run: str, name: str) -> pa.Table:
    coded = _REPEATING.get(name, [])
    with folder.fs.open(folder / f"{run}/{name}.parquet", "rb") as stream:
        file = pq.ParquetFile(stream, read_dictionary=coded, page_checksum_verification=True)
        table = file.read()
    types = {field.name: field.type for field in table.schema}
    types |= {column: TEXT for column, kind in types.items() if kind == pa.string()}
    types |= dict.fromkeys(coded, CODED)
    return table.cast(pa.schema(types))
