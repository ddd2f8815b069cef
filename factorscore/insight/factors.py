"""Adding to each factor its name, its kind and its clone group."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from factorscore.insight.aggregates.factors import clone_groups
from factorscore.insight.aggregates.finding import Aggregates, find_aggregates
from factorscore.insight.aggregates.survey import Survey
from factorscore.insight.decisions import Decisions
from factorscore.insight.naming import kinds_of, name_factors, name_parts
from factorscore.io.names import texts
from factorscore.models.ranges import factor_ranges
from factorscore.pipeline.held import HeldTable, held_parts
from factorscore.pipeline.run import Scored
from factorscore.results.result import Result
from factorscore.results.round import Round
from factorscore.runtime.graph import Node, PerBlock, by_block, call, each


def describe_factors(scored: Scored, found: Aggregates | None) -> Result:
    """Clones come from the aggregates that were `found`."""
    result = scored.result
    clones = call(clone_groups, found.made_by) if found else None
    rounds, numbers = list(result.rounds), list(scored.fits)
    programs = result.corpus.programs
    tables = [_described(rounds[number - 1], number, clones, programs) for number in numbers]
    for number, parts in zip(numbers, scored.runtime.keep_all(*tables), strict=True):
        round_, table = rounds[number - 1], HeldTable(scored.runtime, parts)
        rounds[number - 1] = replace(round_, tables={**round_.tables, "factors": table})
    return replace(result, rounds=rounds)


def describe_rounds(scored: Scored) -> list[Round]:
    """For a caller that wants the rounds alone, without aggregates and domains."""
    if not scored.fits:
        return scored.result.rounds
    found = find_aggregates(Survey(scored, storage=None), scored.corpus.counts, Decisions())
    return describe_factors(scored, found).rounds


def _described(
    round_: Round, number: int, clones: Node[pd.DataFrame] | None, programs: int
) -> PerBlock[pa.Table]:
    ranges = by_block(factor_ranges(round_.factors))
    held = (held_parts(round_.tables[name]) for name in ("factors", "top_fields", "programs"))
    numbers, top_fields, users = held
    parts = each(name_parts, ranges, top_fields, users)
    named = call(name_factors, list(parts))
    titles = PerBlock(named.part(place) for place in range(len(ranges)))
    groups = each(_clone_group, ranges, number, clones)
    return each(_factor_rows, numbers, parts, titles, groups, programs)


def _clone_group(factors: range, round_: int, clones: pd.DataFrame | None) -> pa.Array:
    groups = np.zeros(len(factors), np.int32)
    if clones is not None:
        own = clones[
            (clones["round"] == round_) & clones["factor"].between(factors[0], factors[-1])
        ]
        groups[own["factor"] - factors.start] = own["group"]
    return pa.array(groups, mask=groups == 0)


def _factor_rows(
    numbers: pa.Table, parts: pa.Table, titles: pa.Array, clone_group: pa.Array, programs: int
) -> pa.Table:
    columns = {
        "factor": numbers["factor"],
        "name": titles,
        "record": parts["record"],
        "kind": texts(kinds_of(numbers, programs).tolist()),
        **dict(zip(numbers.column_names, numbers.columns, strict=True)),
        "clone_group": clone_group,
    }
    return pa.table(columns)
