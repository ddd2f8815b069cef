"""The aggregates as a result's tables. The long ones are made a block at a time, when read."""

from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from factorscore.corpus.blocks import Block, Labels, Layout
from factorscore.insight.aggregates.access import Entries
from factorscore.insight.aggregates.finding import Aggregates
from factorscore.insight.aggregates.survey import Survey
from factorscore.insight.aggregates.tallies import uses_in
from factorscore.insight.inventory import access_names
from factorscore.io.names import TEXT
from factorscore.pipeline.held import HeldTable, by_blocks
from factorscore.results.tables import TableParts, in_memory
from factorscore.runtime.base import Runtime
from factorscore.runtime.graph import call

INT, SHARE, FLAG = pa.int32(), pa.float64(), pa.bool_()

SCHEMAS = {
    "aggregates": pa.schema(
        {"aggregate": INT, "name": TEXT, "kind": TEXT, "evidence": TEXT}
        | {"trust": SHARE, "stability": SHARE, "auc": SHARE, "hidden": pa.int64()}
        | {"fields": INT, "data": INT, "programs": INT, "paragraphs": pa.int64(), "owners": INT}
        | {"program_share": SHARE, "stored_share": SHARE, "records": TEXT}
    ),
    "aggregate_fields": pa.schema(
        {"aggregate": INT, "field": TEXT, "is_class": FLAG, "loading": SHARE}
        | {"datum": TEXT, "record": TEXT}
    ),
    "aggregate_uses": pa.schema(
        {"aggregate": INT, "program": TEXT, "paragraph": TEXT, "access": TEXT, "fields": INT}
    ),
    "aggregate_programs": pa.schema(
        {"aggregate": INT, "program": TEXT, "access": TEXT, "is_owner": FLAG}
        | {"paragraphs": INT, "fields": INT}
    ),
    "aggregate_factors": pa.schema({"aggregate": INT, "round": INT, "factor": INT, "share": SHARE}),
}


def no_tables(runtime: Runtime) -> dict[str, TableParts]:
    tables = {name: in_memory(schema.empty_table()) for name, schema in SCHEMAS.items()}
    users = runtime.keep([call(_no_rows, "aggregate_programs")])
    return tables | {"aggregate_programs": HeldTable(runtime, users)}


def _no_rows(name: str) -> pa.Table:
    return SCHEMAS[name].empty_table()


def aggregate_tables(survey: Survey, found: Aggregates) -> dict[str, TableParts]:
    columns = survey.columns(found.grouping)
    (data,) = survey.runtime.keep([call(_with_loadings, survey.data, found.grouping)])
    runtime, labels = survey.runtime, survey.labels
    programs, made_by = runtime.keep_all(
        [call(_programs, found.programs)], [call(_typed, found.made_by, "aggregate_factors")]
    )
    return {
        "aggregates": in_memory(_typed(found.table, "aggregates")),
        "aggregate_programs": HeldTable(runtime, programs),
        "aggregate_factors": HeldTable(runtime, made_by),
        "aggregate_fields": partial(
            by_blocks, runtime, _fields, survey.layouts, labels, survey.datum_of_column, data
        ),
        "aggregate_uses": partial(
            by_blocks, runtime, _uses, survey.blocks, labels, survey.entries, columns
        ),
    }


def _programs(programs: pd.DataFrame) -> pa.Table:
    access = access_names(programs["access"].to_numpy()).to_pandas()
    return _typed(programs.assign(access=access), "aggregate_programs")


def _typed(table: pd.DataFrame, name: str) -> pa.Table:
    schema = SCHEMAS[name]
    return pa.Table.from_pandas(table, schema, preserve_index=False).replace_schema_metadata()


def _with_loadings(data: pa.Table, grouping: np.ndarray) -> pa.Table:
    """A datum's loading is its uses, over those of its aggregate's most used datum."""
    aggregate, entries = grouping[data["concept"].to_numpy()], data["entries"].to_numpy()
    most = np.ones(grouping.max(initial=0) + 1, entries.dtype)
    np.maximum.at(most, aggregate, entries)
    loading = entries / most[aggregate]
    columns = {"aggregate": aggregate, "loading": loading}
    return pa.table(columns | {"datum": data["name"], "record": data["record"]})


def _fields(layout: Layout, labels: Labels, datum: np.ndarray, data: pa.Table) -> pa.Table:
    aggregate = np.append(data["aggregate"].to_numpy(), 0)[datum]
    at = np.flatnonzero(layout.owned & (aggregate > 0))
    at = at[np.lexsort([layout.name_rank[at], aggregate[at]])]
    facts = data.take(datum[at])
    columns = dict(zip(facts.column_names, facts.columns, strict=True)) | labels.columns(at)
    return pa.table(columns, SCHEMAS["aggregate_fields"])


def _uses(block: Block, labels: Labels, entries: Entries, aggregates: np.ndarray) -> pa.Table:
    uses = uses_in(block, entries, aggregates)
    columns = {
        "aggregate": uses.aggregate,
        **labels.rows(block.layout, uses.row),
        "access": access_names(uses.access).cast(TEXT),
        "fields": uses.fields,
    }
    return pa.table(columns, SCHEMAS["aggregate_uses"])
