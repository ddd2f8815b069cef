"""Adding to each factor what it is called, and what it is like."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from factorscore.insight.clones import group_clones
from factorscore.insight.signatures import Signatures
from factorscore.results.result import Result
from factorscore.results.round import Round
from factorscore.results.tables import in_memory


def describe_factors(result: Result) -> Result:
    """The result with each factor's name, kind and clone group."""
    return replace(result, rounds=_with_clones(result.rounds))


def _with_clones(rounds: list[Round]) -> list[Round]:
    groups, marked = group_clones(Signatures.of(rounds)), []
    for round_ in rounds:
        if "top_fields" in round_.tables:
            mine, groups = np.split(groups, [round_.factors])
            factors = round_.table("factors").append_column(
                "clone_group", pa.array(mine, mask=mine == 0)
            )
            round_ = replace(round_, tables={**round_.tables, "factors": in_memory(factors)})
        marked.append(round_)
    return marked
