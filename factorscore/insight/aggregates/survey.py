"""The graphs that find a corpus's concepts, and count what any grouping of them comes to."""

import numpy as np
import pandas as pd
import pyarrow as pa

from factorscore.insight.aggregates import access, envelopes, factors, tallies
from factorscore.insight.aggregates.copies import find_concepts
from factorscore.insight.aggregates.holdings import list_holdings
from factorscore.insight.aggregates.rulings import match_fields
from factorscore.insight.aggregates.storage import Storage
from factorscore.pipeline.run import Scored
from factorscore.runtime.graph import Node, PerBlock, by_block, call, each, tree
from factorscore.runtime.sums import add_all


class Survey:
    """A corpus's concepts, on its blocks. A `grouping` gives each concept's aggregate, or 0."""

    def __init__(self, scored: Scored, storage: PerBlock[Storage] | None) -> None:
        self.runtime, corpus = scored.runtime, scored.corpus
        self._named, self._runs = corpus.named, corpus.plan.runs()
        self.layouts, self.labels = corpus.layouts, corpus.labels
        self.blocks = corpus.ones()
        self._scored = scored
        self._factor_count = sum(round_.fit.summary.factors for round_ in scored.fits.values())
        self._loadings = factors.block_loadings(scored)
        self.has_layout = storage is not None
        # The datasets that hold data, as opposed to output. None if the corpus does not say.
        self.sources: set[str] | None = None
        if storage is not None:
            storage = self.runtime.keep(storage)
            self.sources = set(self.runtime.total(each(_sources, storage))) or None
        homes = each(factors.factor_of_columns, self._loadings, self.layouts)
        members = self._with_siblings(corpus.members)
        held = each(list_holdings, self.blocks, self.labels, members, storage, homes)
        entries = each(access.read_entries, self.blocks, held, corpus.access, storage)
        self.holdings, self.entries = self.runtime.keep_all(held, entries)
        if storage is not None and corpus.named is not None:
            self._drop_passing(
                each(access.naming_entries, self.blocks, self.holdings, corpus.named)
            )
        data, self.datum_of_column = find_concepts(self.runtime, self.holdings, self.layouts)
        self._count(data)

    def _with_siblings(self, nodes: PerBlock) -> PerBlock:
        """For each block, a list of its own node and those of the other blocks of its program."""
        return by_block([nodes[other] for other in run] for run in self._runs for _ in run)

    def _drop_passing(self, meant: PerBlock[np.ndarray]) -> None:
        inputs = (self.blocks, self.holdings, self.entries)
        used = self._with_siblings(each(access.used_parts, *inputs, meant))
        kept = each(access.without_passing, *inputs, used)
        self.holdings, self.entries = self.runtime.keep_all(kept.part(0), kept.part(1))

    def _count(self, data: Node[pa.Table]) -> None:
        counts = each(
            tallies.count_data, self.blocks, self.holdings, self.entries, self.datum_of_column
        )
        counted = call(tallies.with_counts, data, tree(add_all, counts, "count-data-sum"))
        (self.data,) = self.runtime.keep([counted])

    def open_envelopes(self, is_crowded: np.ndarray) -> bool:
        """Make a concept of each part of an envelope. Were there any among the crowded concepts?"""
        runtime, blocks, datum = self.runtime, self.blocks, self.datum_of_column
        envelope = call(envelopes.envelope_of_data, self.data, is_crowded)
        selective = each(envelopes.selective_entries, blocks, self._named, datum, envelope)
        company = each(envelopes.count_company, blocks, selective, datum, envelope)
        chosen = call(
            envelopes.choose_parts, tree(add_all, company, "company"), self.data, envelope
        )
        selective, (part,) = runtime.keep_all(selective, [chosen])
        if not (parts := runtime.fetch(call(np.max, part))):
            return False
        words = each(envelopes.count_words, blocks, self.labels, selective, datum, part)
        titles = envelopes.name_parts(runtime.total(words), parts)
        self.holdings = each(envelopes.mark_parts, self.holdings, datum, part, titles)
        self._drop_passing(selective)
        self._count(call(envelopes.with_parts_as_concepts, self.data, part))
        return True

    def columns(self, grouping: np.ndarray) -> PerBlock[np.ndarray]:
        """The aggregate of each block's columns."""
        inputs = (self.datum_of_column, self.data, grouping)
        return each(tallies.aggregate_of_columns, *inputs).inline()

    def programs(self, grouping: np.ndarray) -> Node[pd.DataFrame]:
        parts = each(
            tallies.count_programs,
            self.blocks,
            self.labels,
            self.holdings,
            self.entries,
            self.columns(grouping),
        )
        return call(tallies.add_programs, list(parts))

    def places(self, grouping: np.ndarray) -> Node[pd.DataFrame]:
        parts = each(tallies.count_places, self.layouts, self.holdings, self.columns(grouping))
        return call(factors.stacked, list(parts))

    def makers(self, grouping: np.ndarray) -> Node[pd.DataFrame]:
        shape = (int(grouping.max()) + 1, self._factor_count)
        columns = self.columns(grouping)
        parts = each(factors.count_shares, self._loadings, self.layouts, columns, shape)
        (shares,) = self.runtime.keep([tree(add_all, parts, "count-shares-sum")])
        return call(factors.makers, shares, factors.factor_list(self._scored))

    def matches(self, grouping: np.ndarray, fields: list[str]) -> list[tuple[str, int]]:
        if not fields:
            return []
        parts = each(match_fields, fields, self.labels, self.holdings, self.columns(grouping))
        return self.runtime.total(parts)


def _sources(storage: Storage) -> list[str]:
    return storage.sources
