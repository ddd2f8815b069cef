"""What each service is called."""

import re
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from factorscore.insight.domains.evidence import Evidence
from factorscore.insight.domains.graph import NOWHERE, Labels
from factorscore.insight.domains.placing import UTILITIES

APART = {UTILITIES: "utilities", NOWHERE: "unconnected"}  # their kinds, and their names
# What COBOL's record names say of their storage, rather than of the business.
RECORD_WORDS = {"REC", "RECORD", "DATA", "AREA", "REQUEST", "COMMON", "WS", "FD", "CA", "LK"}
# A work area or a routine's parameters, such as WRK-PARA or SGETTEMP-AREA, says little of a domain.
WORK_AREA = r"^(WRK|WK|WORK)-|AREA\b"
WORK_AREA_WEIGHT = 0.1


def name_domains(evidence: Evidence, labels: Labels, given: dict[int, str]) -> dict[int, str]:
    """Each label's name, all different. The `given` names stand.

    A service is called after the aggregate that its programs use most, or without one after such a
    field, or else after its first program.
    """
    set_of_field = evidence.set_of_field
    set_use = _use_at_home(evidence.set_users.tocoo(), labels.programs, labels.sets)
    set_use *= set_use / np.maximum(evidence.set_users.sum(axis=0), 1)  # few others should use it
    aggregate_use = _use_at_home(evidence.uses.matrix().tocoo(), labels.programs, labels.aggregates)
    aggregate_use[_is_work_area(evidence)] *= WORK_AREA_WEIGHT
    fields = evidence.catalogue.fields["field"]
    wanted = _leaders(labels.programs, np.zeros(len(labels.programs)), evidence.catalogue.programs)
    wanted |= _leaders(labels.sets[set_of_field], set_use[set_of_field], fields)
    leaders = _leaders(labels.aggregates, aggregate_use, evidence.aggregates["name"])
    wanted |= {label: subject_of(name) for label, name in leaders.items()}

    names = APART | given
    taken = {name.casefold() for name in names.values()}
    times: Counter[str] = Counter()
    for label, base in sorted(wanted.items()):
        name = base
        while label not in names and name.casefold() in taken:
            times[base] += 1
            name = f"{base} ({times[base] + 1})"
        taken.add(names.setdefault(label, name).casefold())
    return names


def subject_of(aggregate: str) -> str:
    """WS-ACCOUNT-RECORD → Account, so that a domain does not read like its aggregate.

    A name that is not COBOL's, such as one that the architect gave, stays as it is.
    """
    name = re.match(r"[A-Z][A-Z0-9_-]*(?=$|…| [(+])", aggregate)
    if not name or not aggregate.isupper():
        return aggregate
    words = re.findall("[A-Z0-9]+", name[0])
    return " ".join([word for word in words if word not in RECORD_WORDS] or words).capitalize()


def _is_work_area(evidence: Evidence) -> np.ndarray:
    """The aggregates that are named like one, and that no program stores."""
    is_named_so = pc.match_substring_regex(evidence.aggregates["name"], WORK_AREA)
    return is_named_so.to_numpy() & ~evidence.is_stored()


def _use_at_home(uses: sp.coo_array, programs: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """For each column, the use that its own domain makes of it."""
    at_home = programs[uses.row] == columns[uses.col]
    return np.bincount(uses.col, uses.data * at_home, len(columns)).astype(np.float64)


def _leaders(
    labels: np.ndarray, merit: np.ndarray, names: pa.Array | pa.ChunkedArray
) -> dict[int, str]:
    """For each label, the name of its first member with the most merit."""
    best = pd.Series(merit).groupby(labels).idxmax()
    leaders = names.take(best.to_numpy(np.int64)).to_pylist()
    return dict(zip(best.index.tolist(), leaders, strict=True))
