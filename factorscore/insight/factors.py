"""Adding to each factor its name, its kind and its clone group."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from factorscore.insight.aggregates.factors import clone_groups
from factorscore.insight.aggregates.finding import Aggregates, find_aggregates
from factorscore.insight.aggregates.survey import Survey
from factorscore.insight.decisions import Decisions
from factorscore.insight.naming import kinds_of, main_records, name_factors
from factorscore.io.names import texts
from factorscore.pipeline.run import Scored
from factorscore.results.result import Result
from factorscore.results.round import Round
from factorscore.results.tables import in_memory


def describe_factors(scored: Scored, found: Aggregates | None) -> Result:
    """Clones come from the aggregates that were `found`."""
    result = scored.result
    clones = clone_groups(found.made_by) if found else None
    rounds = list(result.rounds)
    for number in scored.fits:
        groups = np.zeros(rounds[number - 1].factors, np.int32)
        if clones is not None:
            own = clones[clones["round"] == number]
            groups[own["factor"] - 1] = own["group"]
        rounds[number - 1] = _described(rounds[number - 1], groups, result.corpus.programs)
    return replace(result, rounds=rounds)


def describe_rounds(scored: Scored) -> list[Round]:
    """For a caller that wants the rounds alone, without aggregates and domains."""
    if not scored.fits:
        return scored.result.rounds
    found = find_aggregates(Survey(scored, storage=None), scored.corpus.counts, Decisions())
    return describe_factors(scored, found).rounds


def _described(round_: Round, clone_group: np.ndarray, programs: int) -> Round:
    numbers, top_fields = round_.table("factors"), round_.table("top_fields")
    records = main_records(top_fields, round_.factors)
    columns = {
        "factor": numbers["factor"],
        "name": texts(name_factors(records, top_fields, round_.table("programs"))),
        "record": texts(records),
        "kind": texts(kinds_of(numbers, programs).tolist()),
        **dict(zip(numbers.column_names, numbers.columns, strict=True)),
        "clone_group": pa.array(clone_group, mask=clone_group == 0),
    }
    return replace(round_, tables={**round_.tables, "factors": in_memory(pa.table(columns))})
