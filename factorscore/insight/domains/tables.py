"""The tables of domains that a result holds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from factorscore.insight.domains import borders
from factorscore.insight.domains.evidence import Evidence
from factorscore.insight.domains.graph import NOWHERE, Labels
from factorscore.insight.domains.naming import APART
from factorscore.insight.domains.placing import UTILITIES
from factorscore.io import names

SERVICE = "service"
WHY_APART = {
    UTILITIES: "Plumbing, and programs that serve several domains. Migrate them as a library.",
    NOWHERE: "These share no field, aggregate, file or call with any other program.",
}


@dataclass(frozen=True)
class Partition:
    """The domains as they finally are. The services' labels run from 0, largest first."""

    labels: Labels
    fields: np.ndarray  # a label for each of the catalogue's fields
    pinned: np.ndarray  # true for a pinned program
    names: dict[int, str]
    cohesion: np.ndarray  # for each service
    stability: np.ndarray

    @property
    def services(self) -> int:
        return len(self.cohesion)

    def apart(self) -> list[int]:
        """The labels that are no service, and have members."""
        members = np.concatenate([self.labels.programs, self.labels.aggregates, self.fields])
        return [label for label in APART if label in members]

    def numbers(self, labels: np.ndarray | pd.Series) -> np.ndarray:
        """Labels as the tables number them, with those that are no service last."""
        numbers = np.array(labels, np.int32)
        for number, label in enumerate(self.apart(), self.services):
            numbers[numbers == label] = number
        return numbers


def make_tables(evidence: Evidence, partition: Partition) -> dict[str, pa.Table]:
    flows = borders.find_flows(evidence, partition.labels)
    conflicts = borders.find_conflicts(evidence, partition.labels)
    programs = {
        "program": evidence.catalogue.programs,
        "domain": partition.numbers(partition.labels.programs),
        "pinned": partition.pinned,
    }
    fields = evidence.catalogue.fields.select(["field", "is_class"])
    return {
        "domains": _domains(evidence, partition, flows, conflicts),
        "domain_programs": pa.table(programs),
        "domain_fields": fields.append_column("domain", [partition.numbers(partition.fields)]),
        "domain_flows": _flows(evidence, partition, flows),
        "domain_conflicts": _conflicts(evidence, partition, conflicts),
    }


def _domains(
    evidence: Evidence, partition: Partition, flows: pd.DataFrame, conflicts: pd.DataFrame
) -> pa.Table:
    apart = partition.apart()
    labels = [*range(partition.services), *apart]
    knots = borders.count_entanglement(flows, conflicts, partition.services)

    def count(members: np.ndarray) -> np.ndarray:
        return np.bincount(partition.numbers(members), minlength=len(labels))

    def of_services(values: list | np.ndarray, kind: pa.DataType) -> pa.Array:
        return pa.concat_arrays([pa.array(values, kind), pa.nulls(len(apart), kind)])

    columns = {
        "domain": np.arange(len(labels), dtype=np.int32),
        "name": names.texts([partition.names[label] for label in labels]),
        "kind": names.texts([APART.get(label, SERVICE) for label in labels]),
        "programs": count(partition.labels.programs),
        "aggregates": count(partition.labels.aggregates),
        "fields": count(partition.fields),
        "cohesion": np.append(partition.cohesion, np.full(len(apart), np.nan)),
        "stability": np.append(partition.stability, np.full(len(apart), np.nan)),
        "order": of_services(borders.migration_order(knots, partition.cohesion), pa.int32()),
    }
    for name in borders.Entanglement._fields:
        columns[name] = np.array([getattr(one, name) for one in knots] + [0] * len(apart))
    reasons = _reasons(evidence, knots, conflicts) + [WHY_APART[label] for label in apart]
    return pa.table(columns | {"reason": names.texts(reasons)})


def _reasons(
    evidence: Evidence, knots: list[borders.Entanglement], conflicts: pd.DataFrame
) -> list[str]:
    aggregate_names = evidence.aggregates["name"].to_pylist()
    contested: list[list[str]] = [[] for _ in knots]
    for row in conflicts.drop_duplicates(["target", "domain"]).itertuples():
        contested[row.domain].append(aggregate_names[row.target])
    has_access = bool(evidence.uses.access.any())
    return [borders.give_reason(*one, has_access) for one in zip(knots, contested, strict=True)]


def _flows(evidence: Evidence, partition: Partition, flows: pd.DataFrame) -> pa.Table:
    target = flows["target"].to_numpy()
    is_call = (flows["kind"] == borders.CALL).to_numpy()
    columns = {
        "domain": partition.numbers(flows["domain"]),
        "other": partition.numbers(flows["other"]),
        "kind": names.texts(flows["kind"].tolist()),
        "aggregate": evidence.aggregates["aggregate"].take(pa.array(target, mask=is_call)),
        "program": evidence.catalogue.programs.take(pa.array(target, mask=~is_call)),
        "programs": flows["programs"].to_numpy(),
    }
    return pa.table(columns).sort_by([("domain", "ascending"), ("other", "ascending")])


def _conflicts(evidence: Evidence, partition: Partition, conflicts: pd.DataFrame) -> pa.Table:
    first = np.flatnonzero(~conflicts.duplicated(["target", "domain"]))
    owners = evidence.catalogue.programs.take(conflicts["program"].to_numpy())
    offsets = np.append(first, len(conflicts)).astype(np.int32)
    columns = {
        "aggregate": evidence.aggregates["aggregate"].take(conflicts["target"].to_numpy()[first]),
        "domain": partition.numbers(conflicts["domain"].to_numpy()[first]),
        "programs": pa.ListArray.from_arrays(offsets, owners),
    }
    return pa.table(columns)
