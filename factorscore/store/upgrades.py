"""Scorecards of earlier format versions, given the keys of today's."""

from factorscore.monitoring.judgement import ACCEPTED, FAILED, OWN_FOLDER, PASSED
from factorscore.monitoring.watch import Card, first_few, history_entry


def upgraded(card: Card) -> Card:
    """Version 1 kept no history, and no word on whether a run was accepted."""
    if "history" in card:
        return card
    alarms = card["comparison"]["alarms"] if card["comparison"] else []
    status = ACCEPTED if alarms else PASSED
    card = card | {"status": status if card["passed"] else FAILED, "alarms": alarms, "best": None}
    stands = card["last_passed"] != card["run"]
    unmet = [f"Not met: {gate['requirement']}" for gate in card["gates"] if not gate["passed"]]
    watch = {
        # It did not record which folder. Taking it for this one errs towards keeping an alarm.
        "against": OWN_FOLDER if card["comparison"] else None,
        "alarms": first_few(alarms) if stands else [],
        "unmet": unmet if stands else [],
        "since": card["created"] if stands else None,
    }
    return card | {"watch": watch, "history": [history_entry(card)], "history_left_out": 0}
