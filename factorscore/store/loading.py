"""Reading a stored result back."""

import math
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import pyarrow as pa

from factorscore.corpus.blocks import Counts
from factorscore.errors import InputError
from factorscore.io.locations import Location, reporting
from factorscore.monitoring.watch import Card, monitoring_of
from factorscore.results.result import Result
from factorscore.results.round import Round
from factorscore.results.tables import INVENTORY, LOADINGS, TableParts, in_memory
from factorscore.store.folder import Folder
from factorscore.store.tables import RunGone, StoredTable

ATTEMPTS = 5

# These grow with the corpus.
_OF_TOPS = ("top_fields", "top_paragraphs")
_UNUSED_BY_COMPARISON = (*LOADINGS, *INVENTORY, *_OF_TOPS, "aggregate_uses", "domain_fields")
_LARGE = (*_UNUSED_BY_COMPARISON, "aggregate_fields", "large_fields", "programs")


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
        False leaves out W and H and the lists of every use and name, which may be large.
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
    place = Folder(folder, storage_options)
    skip = () if loadings else (*LOADINGS, *INVENTORY)
    return _existing(place, _load(place, place.scorecard, skip=skip)).result


def open_latest(folder: Folder) -> Stored:
    """The latest result, whose large tables stay in the folder and are read a part at a time."""
    return _existing(folder, _load(folder, folder.scorecard, lazy=_LARGE))


def open_reference(folder: Folder) -> Stored | None:
    """The last run that passed its gates, or None if no run has."""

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

    return _load(folder, find, lazy=_UNUSED_BY_COMPARISON)


def _existing(folder: Folder, stored: Stored | None) -> Stored:
    if not stored:
        raise InputError(f"{folder.name} holds no result. Name a folder that `out` wrote.")
    return stored


def _load(
    folder: Folder,
    find: Callable[[], Card | None],
    *,
    skip: Collection[str] = (),
    lazy: Collection[str] = (),
) -> Stored | None:
    """A writer may replace the run, and delete its files, while they are read."""
    card = find()
    for _ in range(ATTEMPTS):
        if not card:
            return None
        try:
            with reporting(f"Cannot read the result in {folder.name}", "It is damaged."):
                return Stored(_result(folder, card, skip, lazy), card)
        except RunGone:
            tried, card = card, find()
            if card == tried:
                raise InputError(
                    f"The result in {folder.name} is damaged: {tried['run']} is gone."
                ) from None
    raise RunGone(f"The result in {folder.name} kept changing while it was read. Try again.")


def _result(folder: Folder, card: Card, skip: Collection[str], lazy: Collection[str]) -> Result:
    def tables(names: list[str], number: int | None = None) -> dict[str, TableParts]:
        found: dict[str, TableParts] = {}
        for name in names:
            if name not in skip:
                parts = StoredTable(folder, card["run"], name, number)
                found[name] = parts if name in lazy else in_memory(pa.concat_tables(parts()))
        return found

    of_run, *of_rounds = card["tables"]
    rounds = [
        Round.from_dict(values, tables(names, number))
        for number, (values, names) in enumerate(zip(card["rounds"], of_rounds, strict=True), 1)
    ]
    return Result(
        Counts(**card["corpus"]),
        rounds,
        uses_admitted=_number(card["uses_admitted"]),
        uses_explained=_number(card["uses_explained"]),
        overall_auc=_number(card["overall_auc"]),
        settings=card["settings"],
        fingerprint=card["fingerprint"],
        timings=card["timings"],
        insight=card.get("insight", {}),
        monitoring=monitoring_of(card),
        tables=tables(of_run),
    )


def _number(value: float | None) -> float:
    return math.nan if value is None else value
