"""The architect's last word on where a program or an aggregate belongs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from factorscore.insight.domains.evidence import Evidence, places
from factorscore.insight.domains.graph import Labels
from factorscore.insight.domains.naming import name_domains
from factorscore.insight.domains.placing import UTILITIES, place_data, vote
from factorscore.io import names


@dataclass(frozen=True)
class Pins:
    """Domain names, by program name and by aggregate number.

    A name that a domain already has, in any letter case, means that domain. Any other starts one.
    """

    programs: Mapping[str, str] = field(default_factory=dict)
    aggregates: Mapping[int, str] = field(default_factory=dict)


class Pinned(NamedTuple):
    labels: Labels
    names: dict[int, str]  # of the domains that have pins
    programs: np.ndarray  # true for those that are pinned
    aggregates: np.ndarray
    unmatched: list[str]  # pinned programs that the corpus lacks


def apply_pins(evidence: Evidence, labels: Labels, pins: Pins) -> Pinned:
    """Move what is pinned. Programs follow their pinned data, and data its pinned programs."""
    program_at = places(names.texts(list(pins.programs)), evidence.catalogue.programs)
    numbers = names.contiguous(evidence.aggregates["aggregate"])
    aggregate_at = places(pa.array(list(pins.aggregates), numbers.type), numbers)
    unmatched = [name for name, at in zip(pins.programs, program_at, strict=True) if at < 0]
    of_programs = _matched(program_at, pins.programs)
    of_aggregates = _matched(aggregate_at, pins.aggregates)
    is_program = np.isin(np.arange(len(labels.programs)), program_at)
    is_aggregate = np.isin(np.arange(len(labels.aggregates)), aggregate_at)
    if not of_programs and not of_aggregates:
        return Pinned(labels, {}, is_program, is_aggregate, unmatched)

    wanted = [*of_programs.values(), *of_aggregates.values()]
    label_of = _find_labels(wanted, name_domains(evidence, labels, {}))
    aggregates = labels.aggregates.copy()
    for at, name in of_aggregates.items():
        aggregates[at] = label_of[name]
    programs = _follow_aggregates(evidence, labels.programs, aggregates, is_aggregate)
    for at, name in of_programs.items():
        programs[at] = label_of[name]
    moved = place_data(evidence, labels, programs)
    moved = moved._replace(aggregates=np.where(is_aggregate, aggregates, moved.aggregates))
    given = {label: name for name, label in reversed(label_of.items()) if label >= 0}
    return Pinned(moved, given, is_program, is_aggregate, unmatched)


def _matched(at: np.ndarray, pins: Mapping) -> dict[int, str]:
    pairs = zip(at.tolist(), pins.values(), strict=True)
    return {place: name for place, name in pairs if place >= 0}


def _find_labels(wanted: list[str], found: dict[int, str]) -> dict[str, int]:
    known = {name.casefold(): label for label, name in found.items()}
    labels = {}
    for name in sorted(wanted):
        labels[name] = known.setdefault(name.casefold(), max(*known.values(), -1) + 1)
    return labels


def _follow_aggregates(
    evidence: Evidence, programs: np.ndarray, aggregates: np.ndarray, is_pinned: np.ndarray
) -> np.ndarray:
    """A program goes with the aggregates pinned to one service, if they are most of its own.

    Its own are those that it uses, and that are pinned or in its domain.
    """
    uses = evidence.uses.matrix().tocoo()
    uses.data *= is_pinned[uses.col] | (aggregates[uses.col] == programs[uses.row])
    uses.eliminate_zeros()
    tally = vote(uses, aggregates)
    follows = (tally.share > 0.5) & (programs != UTILITIES)
    return np.where(follows, tally.winner, programs)
