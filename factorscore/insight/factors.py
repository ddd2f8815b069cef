"""Adding to each factor its name, its kind and its clone group."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from factorscore.insight.clones import group_clones
from factorscore.insight.naming import kinds_of, main_records, name_factors
from factorscore.insight.signatures import Signatures
from factorscore.io.names import texts
from factorscore.pipeline.run import Scored
from factorscore.results.result import Result
from factorscore.results.round import Round
from factorscore.results.tables import in_memory


def describe_factors(scored: Scored) -> Result:
    result = scored.result
    groups = group_clones(Signatures.of(result.rounds))
    rounds = []
    for round_ in result.rounds:
        if round_.has_factors:
            own_groups, groups = np.split(groups, [round_.factors])
            round_ = _described(round_, own_groups, result.corpus.programs)
        rounds.append(round_)
    return replace(result, rounds=rounds)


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
