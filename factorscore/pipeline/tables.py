"""The tables of a round."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

import numpy as np
import pyarrow as pa

from factorscore.models.base import Ability
from factorscore.results.tables import TableParts, in_memory
from factorscore.runtime.base import Runtime
from factorscore.runtime.graph import each
from factorscore.scores.evidence import holds_up
from factorscore.scores.fitted import FittedRound
from factorscore.scores.measures.loadings import (
    field_loadings,
    large_field_loadings,
    paragraph_loadings,
    round_factors,
)
from factorscore.scores.measures.tops import find_tops
from factorscore.scores.measures.users import find_users


def round_tables(fitted: FittedRound) -> dict[str, TableParts]:
    """All but `factors`, which waits for the scores."""
    if not fitted.fit.summary.factors:
        return {}
    runtime, corpus, factors = fitted.runtime, fitted.corpus, fitted.fit.factors
    columns = round_factors(fitted).columns
    tables: dict[str, TableParts] = {
        "fields": partial(by_blocks, runtime, field_loadings, columns, corpus.labels, factors),
        "paragraphs": partial(
            by_blocks, runtime, paragraph_loadings, corpus.layouts, corpus.labels, factors
        ),
    }
    if Ability.FACTORS in fitted.model.abilities:
        large = each(large_field_loadings, columns, corpus.labels, factors, fitted.peaks)
        tables["large_fields"] = in_memory(pa.concat_tables(runtime.fetch_all(large)))
        tables["programs"] = in_memory(find_users(fitted))
        tables["top_fields"] = in_memory(find_tops(fitted).fields)
        tables["top_paragraphs"] = in_memory(find_tops(fitted).paragraphs)
    return tables


def factor_table(fitted: FittedRound, by_factor: Mapping[str, np.ndarray]) -> TableParts:
    summary = fitted.fit.summary
    numbers = np.arange(1, summary.factors + 1, dtype=np.int32)
    columns = {"factor": numbers, "strength": summary.strength, **by_factor}
    if "auc" in columns:
        columns["holds_up"] = holds_up(columns["stability"], columns["auc"], columns["hidden"])
    return in_memory(pa.table(columns))


def by_blocks(
    runtime: Runtime, make: Callable[..., pa.Table], *inputs: object
) -> Iterator[pa.Table]:
    """A table that is made and fetched one block at a time, while the runtime lasts."""
    return runtime.stream(each(make, *inputs))
