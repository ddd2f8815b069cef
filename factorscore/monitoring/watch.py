"""What a results folder remembers from run to run: its reference, its alarms, and its history.

All of it is in the scorecard, which is replaced in one step, so no crash can part an alarm from
the run that raised it.
"""

from dataclasses import asdict
from typing import Any

from factorscore.monitoring.judgement import ACCEPTED, OWN_FOLDER, Judgement
from factorscore.monitoring.levels import Level, Levels, highest, levels_of
from factorscore.results.result import Result

RUNS_REMEMBERED = 400
ALARMS_REMEMBERED = 10  # of each run

Card = dict[str, Any]  # a scorecard, as in JSON

_NEW_FOLDER: Card = {
    "last_passed": None,
    "watch": {"against": None, "alarms": [], "unmet": [], "since": None},
    "history": [],
    "history_left_out": 0,
}


def remembered(before: Card | None, card: Card, result: Result, judgement: Judgement) -> Card:
    """The keys to add to a run's `card`, in a folder whose scorecard until now was `before`."""
    before = before or _NEW_FOLDER
    if _becomes_reference(before, judgement):
        memory = _as_reference(card, result, judgement)
    else:
        memory = _beside_reference(before, card, judgement)
    if OWN_FOLDER in (before["watch"]["against"], judgement.against):
        memory["watch"]["against"] = OWN_FOLDER
    history = [*before["history"], history_entry(card | memory)]
    return memory | {
        "history": history[-RUNS_REMEMBERED:],
        "history_left_out": before["history_left_out"] + len(history[:-RUNS_REMEMBERED]),
    }


def _becomes_reference(before: Card, judgement: Judgement) -> bool:
    """A run that passed only because it skipped the folder's gates must not take that place."""
    watch = before["watch"]
    if not judgement.passed:
        return False
    if judgement.accept or judgement.against == OWN_FOLDER:
        return True
    if watch["against"] == OWN_FOLDER:
        return False
    if watch["alarms"]:
        return judgement.against == watch["against"]
    if watch["unmet"] and before["last_passed"]:
        return bool(judgement.verdicts or judgement.against)
    return True


def _as_reference(card: Card, result: Result, judgement: Judgement) -> Card:
    best = levels_of(result, card["created"])
    if not judgement.accept:
        best = highest(judgement.best, best)
    return {
        "last_passed": card["run"],
        "best": {name: asdict(level) for name, level in best.items()},
        "watch": _NEW_FOLDER["watch"] | {"against": judgement.against},
    }


def _beside_reference(before: Card, card: Card, judgement: Judgement) -> Card:
    watch = dict(before["watch"])
    if judgement.alarms:
        watch |= {"against": judgement.against, "alarms": first_few(judgement.alarms)}
    if judgement.unmet:
        watch["unmet"] = judgement.unmet
    if not judgement.passed:
        watch["since"] = watch["since"] or card["created"]
    return {"last_passed": before["last_passed"], "best": None, "watch": watch}


def best_levels(reference: Result, card: Card) -> Levels:
    """The highest levels since the last acceptance, up to the reference, whose `card` this is."""
    stored = {name: Level(**level) for name, level in (card["best"] or {}).items()}
    return highest(stored, levels_of(reference, card["created"]))


def history_entry(card: Card) -> Card:
    counts = ("programs", "paragraphs", "columns", "entries")
    return {
        "created": card["created"],
        "status": card["status"],
        "passed": card["passed"],
        "accepted": card["status"] == ACCEPTED,
        "reference": card["last_passed"] == card["run"],
        **{name: card["corpus"][name] for name in counts},
        "auc": [round_["auc"] for round_ in card["rounds"]],
        "unmet": [gate["requirement"] for gate in card["gates"] if not gate["passed"]],
        "alarms": first_few(card["alarms"]),
        "alarm_count": len(card["alarms"]),
    }


def monitoring_of(card: Card) -> Card:
    """What a `Result` keeps of this. One that is not stored has no time and no history."""
    keys = ("created", "status", "passed", "gates", "alarms", "comparison", "history")
    return {key: card[key] for key in keys if key in card}


def first_few(alarms: list[str], most: int = ALARMS_REMEMBERED) -> list[str]:
    if len(alarms) <= most:
        return alarms
    return [*alarms[:most], f"And {len(alarms) - most:,} more."]
