"""What crosses the domains' borders, and the order of migration that follows from it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from factorscore.corpus.tables.access import WRITE
from factorscore.insight.domains.evidence import Evidence, Ties
from factorscore.insight.domains.graph import Labels

USE_KINDS = np.array(["use", "read", "write", "store"])  # by access
CALL = "call"
NAMES_IN_A_REASON = 3


class Entanglement(NamedTuple):
    """What stands between a service and its migration. Only other services count."""

    contested: int  # aggregates that it owns and another owns too
    writes: int  # others' aggregates that it writes or stores
    written: int  # its aggregates that others write or store
    reads: int  # others' aggregates that it only reads
    calls: int  # others' programs
    dependents: int  # services that use its aggregates or call it

    def rank(self) -> tuple[int, int, int]:
        """Shared ownership blocks a split, a write needs a transaction, and a read only a query."""
        return self.contested, self.writes + self.written, self.reads + self.calls + self.dependents


def find_flows(evidence: Evidence, labels: Labels) -> pd.DataFrame:
    """`domain`, `other`, `kind`, `target` (an aggregate's row or a program) and `programs`."""
    uses, calls = evidence.uses, evidence.calls
    of_data = _crossings(uses, labels.programs, labels.aggregates, USE_KINDS[uses.access])
    of_calls = _crossings(calls, labels.programs, labels.programs, CALL)
    return pd.concat([of_data, of_calls], ignore_index=True)


def _crossings(
    ties: Ties, programs: np.ndarray, targets: np.ndarray, kind: np.ndarray | str
) -> pd.DataFrame:
    ends = {"domain": programs[ties.program], "other": targets[ties.target]}
    table = pd.DataFrame(ends | {"kind": kind, "target": ties.target})
    table = table[table["domain"] != table["other"]]
    return table.groupby(list(table.columns)).size().reset_index(name="programs")


def find_conflicts(evidence: Evidence, labels: Labels) -> pd.DataFrame:
    """`target`, `domain` and `program`, for the owners of aggregates that several services own."""
    owners = evidence.owners()
    domain = labels.programs[owners.program]
    table = pd.DataFrame({"target": owners.target, "domain": domain, "program": owners.program})
    table = table[domain >= 0]
    is_contested = table.groupby("target")["domain"].transform("nunique") > 1
    return table[is_contested].sort_values(list(table.columns))


def count_entanglement(
    flows: pd.DataFrame, conflicts: pd.DataFrame, services: int
) -> list[Entanglement]:
    flows = flows[(flows["domain"] >= 0) & (flows["other"] >= 0)]
    changes = flows[flows["kind"].isin(USE_KINDS[WRITE:])]
    is_call = flows["kind"] == CALL

    def distinct(rows: pd.DataFrame, by: str, what: str) -> np.ndarray:
        return np.bincount(rows[[by, what]].drop_duplicates()[by], minlength=services)

    writes = distinct(changes, "domain", "target")
    counts = {
        "contested": distinct(conflicts, "domain", "target"),
        "writes": writes,
        "written": distinct(changes, "other", "target"),
        "reads": distinct(flows[~is_call], "domain", "target") - writes,
        "calls": distinct(flows[is_call], "domain", "target"),
        "dependents": distinct(flows, "other", "domain"),
    }
    return [Entanglement(**row) for row in pd.DataFrame(counts).to_dict("records")]


def migration_order(entanglement: list[Entanglement], cohesion: np.ndarray) -> np.ndarray:
    """Each service's place, from 1: the least entangled first, and of equals the more cohesive."""
    keys = [(*knots.rank(), -share) for knots, share in zip(entanglement, cohesion, strict=True)]
    order = np.empty(len(keys), np.int32)
    order[sorted(range(len(keys)), key=keys.__getitem__)] = np.arange(1, len(keys) + 1)
    return order


def give_reason(knots: Entanglement, contested: list[str], has_access: bool) -> str:
    """Why a service has its place. `contested` names the aggregates that another owns too."""
    sentences = []
    if contested:
        sentences.append(f"It shares the ownership of {_listed(contested)}, which blocks a split.")
    needs = []
    if knots.writes:
        needs.append(f"changes {_counted(knots.writes, 'aggregate')}")
    if knots.reads:
        needs.append(f"{'reads' if has_access else 'uses'} {_counted(knots.reads, 'aggregate')}")
    if knots.calls:
        needs.append(f"calls {_counted(knots.calls, 'program')}")
    if needs:
        sentences.append(f"It {_listed(needs)} of other domains.")
    else:
        sentences.append("It needs no other domain's aggregates or programs.")
    if knots.dependents:
        sentences.append(f"It is needed by {_counted(knots.dependents, 'other domain')}.")
        if knots.written:
            sentences.append(f"Other domains change {knots.written:,} of its aggregates.")
    else:
        sentences.append("No other domain needs it.")
    return " ".join(sentences)


def _counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def _listed(items: list[str]) -> str:
    if len(items) > NAMES_IN_A_REASON:
        items = [*items[:NAMES_IN_A_REASON], f"{len(items) - NAMES_IN_A_REASON:,} more"]
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} and {items[-1]}"
