"""The tables of a round."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pyarrow as pa

from factorscore.models.base import Ability
from factorscore.models.ranges import factor_ranges
from factorscore.pipeline.held import HeldTable, by_blocks
from factorscore.results.tables import TableParts
from factorscore.runtime.graph import PerBlock, call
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
        large = (large_field_loadings, columns, corpus.labels, factors, fitted.peaks)
        tables["large_fields"] = partial(by_blocks, runtime, *large)
        tables["programs"] = HeldTable(runtime, find_users(fitted).table)
        tables["top_fields"] = HeldTable(runtime, find_tops(fitted).fields)
        tables["top_paragraphs"] = HeldTable(runtime, find_tops(fitted).paragraphs)
    return tables


def factor_table(fitted: FittedRound, by_factor: Mapping[str, np.ndarray]) -> TableParts:
    summary = fitted.fit.summary
    numbers = np.arange(1, summary.factors + 1, dtype=np.int32)
    columns = {"factor": numbers, "strength": summary.strength, **by_factor}
    if "auc" in columns:
        columns["holds_up"] = holds_up(columns["stability"], columns["auc"], columns["hidden"])
    ranges = factor_ranges(summary.factors)
    parts = PerBlock[pa.Table]()
    for number, factors in enumerate(ranges):  # a graph for each, since Dask warns of a large one
        own = {
            name: values[factors.start - 1 : factors.stop - 1] for name, values in columns.items()
        }
        part = call(pa.table, own, name="factor-table", placement=number / len(ranges))
        parts += fitted.runtime.keep([part])
    return HeldTable(fitted.runtime, parts)
