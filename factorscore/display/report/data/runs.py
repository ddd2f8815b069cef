"""The runs that a results folder remembers."""

import numpy as np
import pandas as pd

from factorscore.display.report.data import columns
from factorscore.display.report.data.columns import Column, Tables
from factorscore.display.report.verdict import moment
from factorscore.monitoring.watch import Card


def numbered_runs(card: Card) -> pd.DataFrame:
    """Oldest first, from 1. `auc` is the first round's."""
    runs = pd.DataFrame(card["history"])
    runs["number"] = runs.index + card["history_left_out"] + 1
    runs["auc"] = runs["auc"].str[0].astype(float)
    runs["created"] = runs["created"].map(moment)
    return runs


def run_tables(card: Card) -> Tables:
    runs = numbered_runs(card)[::-1].reset_index(drop=True)
    table = {name: columns.words(runs[name]) for name in ("created", "status")}
    for name in ("number", "programs", "paragraphs", "columns", "entries", "alarm_count"):
        table[name] = columns.counts(runs[name])
    table["auc"] = columns.figures(runs["auc"], decimals=3)
    table["reference"] = columns.flagged(runs["reference"], "reference")
    places, notes = [], []
    for place, run in enumerate(runs.itertuples()):
        own = [f"Not met: {requirement}" for requirement in run.unmet] + run.alarms
        places += [place] * len(own)
        notes += own
    of_notes = {"run": Column(np.array(places, int), table="runs"), "text": columns.words(notes)}
    return {"runs": table, "run_notes": of_notes}
