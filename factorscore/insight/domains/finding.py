"""The tasks that find domains: sums on the blocks, and one task for each graph's communities."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np
import pyarrow as pa

from factorscore.corpus.blocks import Blocks
from factorscore.insight.domains import sums
from factorscore.insight.domains.evidence import count_links, find_broad_programs, gather_evidence
from factorscore.insight.domains.graph import find_communities
from factorscore.insight.domains.pins import Pins
from factorscore.insight.domains.settling import settle
from factorscore.kernels.hashing import salt
from factorscore.pipeline.held import send_table
from factorscore.results.tables import TableParts, in_memory
from factorscore.runtime.base import Runtime
from factorscore.runtime.graph import Node, PerBlock, by_block, call, each

SAMPLES = 4


@dataclass(frozen=True)
class Domains:
    """What `find_domains` gives."""

    tables: dict[str, TableParts]
    of_aggregates: np.ndarray  # a domain for each row of the table of aggregates
    unmatched: list[str]  # pinned programs that the corpus lacks


def find_domains(
    runtime: Runtime,
    blocks: Blocks,
    aggregates: pa.Table,
    users: Node[pa.Table],
    aggregate_of_column: PerBlock[np.ndarray],
    *,
    pins: Pins | None = None,
    seed: int = 42,
    links: Sequence[Node[pa.Table]] | None = None,
) -> Domains:
    """Group the programs and their data into candidate services.

    `aggregates` has `aggregate`, `name` and `kind`. `users` has `aggregate`, `program`, `access`
    and `paragraphs`. `aggregate_of_column` is 0 for a column in none, and `links` are the parts of
    links.parquet.
    """
    catalogue, paragraphs = _by_pattern(runtime, blocks, aggregate_of_column)
    ties = list(each(sums.sum_ties, paragraphs, None))
    broad = call(find_broad_programs, ties)
    link_counts = [call(count_links, part) for part in links or []]
    kinds = send_table(runtime, aggregates.select(["aggregate", "name", "kind"]))
    has_store = blocks.counts.has_store
    evidence = call(gather_evidence, catalogue, ties, link_counts, kinds, users, has_store)

    def communities(sample: sums.Sample) -> Node:
        own_ties = ties if sample is None else list(each(sums.sum_ties, paragraphs, sample))
        pairs = list(each(sums.sum_pairs, paragraphs, broad, sample))
        return call(find_communities, evidence, own_ties, pairs, sample, seed)

    samples = [communities(salt(seed, "domains", number)) for number in range(SAMPLES)]
    sampled = [call(attrgetter("labels"), sample, name="sample-labels") for sample in samples]
    settled = runtime.fetch(call(settle, evidence, communities(None), sampled, pins or Pins()))
    tables = {name: in_memory(table) for name, table in settled.tables.items()}
    return Domains(tables, settled.of_aggregates, settled.unmatched)


def _by_pattern(
    runtime: Runtime, blocks: Blocks, aggregate_of_column: PerBlock[np.ndarray]
) -> tuple[Node[sums.Catalogue], PerBlock[sums.Paragraphs]]:
    chunks, layouts = blocks.chunks, blocks.layouts
    listings = list(each(sums.list_block, chunks, layouts, blocks.labels, aggregate_of_column))
    catalogue = call(sums.make_catalogue, listings)
    numbered = call(sums.number_blocks, listings, catalogue)
    numberings = by_block(numbered.part(block) for block in range(len(chunks)))
    paragraphs = each(sums.narrow_block, chunks, layouts, blocks.access, numberings)
    (catalogue,), paragraphs = runtime.keep_all([catalogue], paragraphs)
    return catalogue, paragraphs
