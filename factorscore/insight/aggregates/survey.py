"""The graphs that find a corpus's concepts, and count what any grouping of them comes to."""

import numpy as np
import pandas as pd

from factorscore.corpus.blocks import open_chunk
from factorscore.insight.aggregates import factors, tallies
from factorscore.insight.aggregates.copies import find_concepts
from factorscore.insight.aggregates.holdings import Details, read_block
from factorscore.insight.aggregates.rulings import match_fields
from factorscore.insight.aggregates.storage import Storage
from factorscore.pipeline.run import Scored
from factorscore.runtime.graph import PerBlock, call, each, tree
from factorscore.runtime.sums import add_all


class Survey:
    """A corpus's concepts, on its blocks. A `grouping` gives each concept's aggregate, or 0."""

    def __init__(self, scored: Scored, storage: PerBlock[Storage] | None) -> None:
        self.runtime, corpus = scored.runtime, scored.corpus
        self.layouts, self.labels = corpus.layouts, corpus.labels
        self.factors = factors.factor_list(scored)
        self._scored = scored
        # The datasets that hold data, as opposed to output. None if the corpus does not say.
        self.sources: set[str] | None = None
        if storage is not None:
            storage = self.runtime.keep(storage)
            self.sources = set(self.runtime.total(each(_sources, storage))) or None
        homes = each(factors.factor_of_columns, factors.block_loadings(scored), self.layouts)
        details = each(Details, corpus.members, corpus.access, corpus.named, storage)
        self.blocks = each(open_chunk, corpus.chunks, self.layouts)
        read = each(read_block, self.blocks, self.labels, details, homes)
        self.holdings, self.entries = self.runtime.keep_all(read.part(0), read.part(1))
        data, self.datum_of_column = find_concepts(self.runtime, self.holdings, self.layouts)
        counts = each(
            tallies.count_data, self.blocks, self.holdings, self.entries, self.datum_of_column
        )
        counted = call(tallies.with_counts, data, tree(add_all, counts, "count-data-sum"))
        (self.data,) = self.runtime.keep([counted])

    def columns(self, grouping: np.ndarray) -> PerBlock[np.ndarray]:
        """The aggregate of each block's columns."""
        return each(tallies.aggregate_of_columns, self.datum_of_column, self.data, grouping)

    def programs(self, grouping: np.ndarray) -> pd.DataFrame:
        parts = each(
            tallies.count_programs,
            self.blocks,
            self.labels,
            self.holdings,
            self.entries,
            self.columns(grouping),
        )
        return tallies.add_programs(self.runtime.fetch_all(parts))

    def places(self, grouping: np.ndarray) -> pd.DataFrame:
        parts = each(tallies.count_places, self.holdings, self.columns(grouping))
        return pd.concat(self.runtime.fetch_all(parts), ignore_index=True)

    def makers(self, grouping: np.ndarray) -> pd.DataFrame:
        shape = (int(grouping.max(initial=0)) + 1, len(self.factors))
        loadings = factors.block_loadings(self._scored)
        parts = each(factors.count_shares, loadings, self.layouts, self.columns(grouping), shape)
        return factors.makers(self.runtime.total(parts), self.factors)

    def matches(self, grouping: np.ndarray, fields: list[str]) -> list[tuple[str, int]]:
        if not fields:
            return []
        parts = each(match_fields, fields, self.labels, self.holdings, self.columns(grouping))
        return self.runtime.total(parts)


def _sources(storage: Storage) -> list[str]:
    return storage.sources
