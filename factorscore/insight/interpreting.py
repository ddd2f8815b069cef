"""What a scored corpus means: its aggregates, then its domains, then the architect's decisions."""

import time
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pyarrow as pa

from factorscore.corpus.blocks import Layout
from factorscore.corpus.corpus import Corpus
from factorscore.corpus.tables.access import STORE, WRITE
from factorscore.insight.aggregates.finding import Aggregates, find_aggregates, owning_access
from factorscore.insight.aggregates.storage import open_storage
from factorscore.insight.aggregates.survey import Survey
from factorscore.insight.aggregates.tables import aggregate_tables, no_tables
from factorscore.insight.decisions import PIN, Decisions, Entry
from factorscore.insight.domains import Pins, find_domains
from factorscore.insight.factors import describe_factors
from factorscore.insight.inventory import inventory_tables
from factorscore.io.names import TEXT
from factorscore.pipeline.held import held_parts
from factorscore.pipeline.run import Scored
from factorscore.results.result import Result
from factorscore.results.tables import columns_of, in_memory, whole_table
from factorscore.runtime.graph import each

OWNERS = {STORE: "store", WRITE: "write", None: None}
DECISIONS = pa.schema({"action": TEXT, "entry": TEXT, "matched": pa.bool_(), "note": TEXT})


def interpret(scored: Scored, corpus: Corpus, decisions: Decisions) -> Result:
    """The result with its aggregates and domains. Its long tables need the runtime to be open."""
    runtime, blocks = scored.runtime, scored.corpus
    started, step = time.monotonic(), runtime.progress.start("Aggregates")
    found, tables, columns = None, no_tables(runtime), each(_in_no_aggregate, blocks.layouts)
    if scored.fits:
        survey = Survey(scored, open_storage(corpus, blocks.plan))
        found = find_aggregates(survey, blocks.counts, decisions)
        if found:
            tables, columns = aggregate_tables(survey, found), survey.columns(found.grouping)
    result = describe_factors(scored, found) if scored.fits else scored.result
    tables |= inventory_tables(runtime, corpus, blocks, columns)
    step.finish()

    between, step = time.monotonic(), runtime.progress.start("Domains")
    aggregates = whole_table(tables, "aggregates", "result")
    programs = {entry.program: entry.name for entry in decisions.of(PIN)[::-1] if entry.program}
    domains = find_domains(
        runtime,
        blocks,
        aggregates,
        held_parts(tables["aggregate_programs"])[0],
        columns,
        pins=Pins(programs, found.pins if found else {}),
        seed=result.settings["seed"],
        links=corpus.side_table("links"),
    )
    step.finish()
    domain = pa.array(domains.of_aggregates, pa.int32())
    tables["aggregates"] = in_memory(aggregates.append_column("domain", domain))
    outcomes = [_outcome(entry, found, programs, domains.unmatched) for entry in decisions.entries]
    tables["decisions"] = in_memory(pa.Table.from_pylist(outcomes, DECISIONS))
    timings = {"aggregates": between - started, "domains": time.monotonic() - between}
    insight = {
        "owners": OWNERS[owning_access(blocks.counts)],
        "aggregates_undefined": None if scored.fits else _why_none(result),
        "trust_undefined": _why_no_trust(result),
    }
    return replace(
        result,
        insight=insight,
        timings={**result.timings, **timings},
        tables={**result.tables, **tables, **domains.tables},
    )


def _in_no_aggregate(layout: Layout) -> np.ndarray:
    return np.zeros(len(layout.label), np.int32)


def _why_none(result: Result) -> str:
    if any(round_.factors for round_ in result.rounds):
        return f"the dimensions of {result.rounds[-1].model} are not groups of fields"
    return "no round has a factor"


def _why_no_trust(result: Result) -> str | None:
    rounds = [round_ for round_ in result.rounds if round_.has_factors]
    if not rounds or any("auc" in columns_of(round_.tables["factors"]) for round_ in rounds):
        return None
    return f"the factors of {rounds[-1].model} have no hidden entries of their own"


def _outcome(
    entry: Entry, found: Aggregates | None, pins: dict[str, str], absent: Collection[str]
) -> dict[str, object]:
    """An entry's row of the table of decisions."""
    matched = False
    if entry.program in absent:
        note = f"The corpus has no program called {entry.program!r}."
    elif entry.program and pins[entry.program] != entry.name:
        note = f"An earlier decision chose {pins[entry.program]!r} for that program."
    elif entry.program:
        matched, note = True, f"Applied to {entry.program}."
    elif found is None:
        note = "This run has no aggregates."
    elif entry in found.faults:
        note = found.faults[entry]
    else:
        matched, note = True, f"Applied to {found.table['name'][found.subjects[entry] - 1]}."
    return {"action": entry.action, "entry": str(entry), "matched": matched, "note": note}


def unmatched(result: Result) -> list[str]:
    """A line for each of the architect's entries that had no effect."""
    rows = result.table("decisions").to_pylist() if "decisions" in result.tables else []
    return [
        f"The decision to {row['action']} {row['entry']!r} had no effect. {row['note']}"
        for row in rows
        if not row["matched"]
    ]
