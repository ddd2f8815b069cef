"""Finding what a run is to be compared with. Only a folder's true first night has nothing."""

from dataclasses import dataclass, field

from factorscore.errors import InputError
from factorscore.monitoring.judgement import OWN_FOLDER
from factorscore.monitoring.levels import Levels
from factorscore.monitoring.watch import best_levels
from factorscore.results.result import Result
from factorscore.store.folder import Folder
from factorscore.store.loading import open_reference


@dataclass(frozen=True)
class Reference:
    folder: str  # its name, or OWN_FOLDER
    result: Result | None = None
    best: Levels = field(default_factory=dict)
    alarms: list[str] = field(default_factory=list)  # why there is no result, if there should be


def find_reference(against: Folder, out: Folder | None, accept: bool) -> Reference:
    is_own = out is not None and against.is_same(out)
    name = OWN_FOLDER if is_own else against.name
    card = against.latest()
    if card is None:
        against.check_ours()
        if is_own:
            return Reference(name)
        raise InputError(
            f"{against.name} holds no result to compare against. Check the path. "
            "On a first night, give the same folder as `out`."
        )
    try:
        stored = open_reference(against)
    except InputError as error:
        if accept:
            return Reference(name, alarms=[str(error)])
        raise InputError(f"{error} Restore it, or start afresh with `accept=True`.") from None
    if stored:
        return Reference(name, stored.result, best_levels(*stored))
    watch = card["watch"]
    if is_own and not watch["alarms"]:
        return Reference(name)  # every night so far missed a requirement
    # So that an alarm outlives the night, when each night has a folder of its own.
    alarm = f"No run in {against.name} has passed its gates, so there is none to compare against."
    earlier = [text for text in watch["alarms"] if not text.startswith("No run in ")]
    return Reference(name, alarms=[alarm, *earlier])
