"""The last task: from the communities of the corpus and its samples to the tables."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from factorscore.insight.domains import measures
from factorscore.insight.domains.evidence import Evidence
from factorscore.insight.domains.graph import NOWHERE, Communities, Labels
from factorscore.insight.domains.naming import name_domains
from factorscore.insight.domains.pins import Pinned, Pins, apply_pins
from factorscore.insight.domains.placing import (
    UTILITIES,
    dissolve_remnants,
    find_utilities,
    place_data,
    place_loose_programs,
)
from factorscore.insight.domains.tables import Partition, make_tables
from factorscore.kernels import ascending


class Settled(NamedTuple):
    tables: dict[str, pa.Table]
    of_aggregates: np.ndarray
    unmatched: list[str]


def settle(evidence: Evidence, whole: Communities, samples: list[Labels], pins: Pins) -> Settled:
    programs = place_loose_programs(evidence, whole.labels)
    programs[find_utilities(evidence, programs)] = UTILITIES
    placed = dissolve_remnants(evidence, place_data(evidence, whole.labels, programs))
    pinned = apply_pins(evidence, placed, pins)
    fields = _place_fields(evidence, pinned)

    number, services = _number_by_size(pinned.labels, fields)
    labels = Labels(*(number[part] for part in pinned.labels))
    given = {int(number[label]): name for label, name in pinned.names.items()}
    is_moved = pinned.programs | (pinned.labels.programs != placed.programs)
    partition = Partition(
        labels=labels,
        fields=number[fields],
        pinned=pinned.programs,
        names=name_domains(evidence, labels, given),
        cohesion=measures.cohesion(evidence, whole.graph, labels, services),
        stability=_stability(evidence, labels, is_moved, samples, services),
    )
    tables = make_tables(evidence, partition)
    return Settled(tables, partition.numbers(labels.aggregates), pinned.unmatched)


def _place_fields(evidence: Evidence, pinned: Pinned) -> np.ndarray:
    """A field goes with its aggregate, if that is placed by its owners or a pin, or is plumbing.

    Without `store`, plumbing is only what most programs touch, which must hold for the field too.
    """

    def lies_in(aggregates: np.ndarray) -> np.ndarray:
        return np.isin(evidence.aggregate_of_field, np.flatnonzero(aggregates))

    fields = pinned.labels.sets[evidence.set_of_field]
    is_plumbing = lies_in(~evidence.is_data)
    if not evidence.has_store:
        users = evidence.set_users.sum(axis=0)[evidence.set_of_field]
        is_plumbing &= 2 * users > len(evidence.catalogue.programs)
    follows = is_plumbing | lies_in(evidence.is_stored() | pinned.aggregates)
    fields[follows] = pinned.labels.aggregates[evidence.aggregate_of_field[follows]]
    return fields


def _stability(
    evidence: Evidence, labels: Labels, is_moved: np.ndarray, samples: list[Labels], services: int
) -> np.ndarray:
    """A service is judged by its programs that no pin moved, or without any by its data."""
    programs = np.where(is_moved, NOWHERE, labels.programs)
    sets = np.where(np.isin(labels.sets, labels.programs), NOWHERE, labels.sets)
    sampled = []
    for sample in samples:
        sampled_programs = place_loose_programs(evidence, sample)
        sampled.append(np.concatenate([sampled_programs, sample.sets]))
    return measures.stability(np.concatenate([programs, sets]), sampled, services)


def _number_by_size(labels: Labels, fields: np.ndarray) -> tuple[np.ndarray, int]:
    """A new label for each, with the services from 0 and largest first; and how many those are."""
    highest = np.concatenate(labels).max()
    members = np.concatenate([labels.programs, labels.aggregates, fields])
    services = ascending.distinct(members[members >= 0])
    sizes = np.bincount(labels.programs[labels.programs >= 0], minlength=max(highest + 1, 0))
    number = np.full(len(sizes) + 2, NOWHERE)
    number[UTILITIES] = UTILITIES  # the two negative labels count from the end
    number[services[np.argsort(-sizes[services], kind="stable")]] = np.arange(len(services))
    return number, len(services)
