"""All that ties programs together, numbered as the catalogue numbers them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from factorscore.corpus.tables.access import ACCESS_LEVELS, STORE, WRITE
from factorscore.errors import InputError
from factorscore.insight.domains.sums import ACCESS_WEIGHTS, LEFT_OUT, Catalogue, Sample, add_parts
from factorscore.io import names
from factorscore.kernels.hashing import mix, uniform
from factorscore.kernels.rows import ones_at, row_of_each
from factorscore.runtime.sizes import Sized

CALL_KINDS = ("call", "link", "xctl", "start", "return")
STORAGE_KINDS = ("file", "table", "segment")
LINK_COLUMNS = ["program", "paragraph", "kind", "target", "access"]
BROAD = 0.25  # a program that uses more of the patterns than this spans the domains


@dataclass(frozen=True)
class Ties(Sized):
    """Programs and their targets, which are programs, files or aggregates: each pair once."""

    program: np.ndarray
    target: np.ndarray
    access: np.ndarray
    paragraphs: np.ndarray  # how many make the tie
    shape: tuple[int, int]

    def where(self, kept: np.ndarray) -> "Ties":
        return Ties(
            program=self.program[kept],
            target=self.target[kept],
            access=self.access[kept],
            paragraphs=self.paragraphs[kept],
            shape=self.shape,
        )

    def matrix(self) -> sp.csr_array:
        """Programs × targets, weighed by access."""
        weights = ACCESS_WEIGHTS[self.access].astype(np.float64)
        return sp.csr_array((weights, (self.program, self.target)), self.shape)

    def in_sample(self, sample: Sample) -> "Ties":
        """A sample loses a tie as often as it loses all the paragraphs that make it."""
        if sample is None:
            return self
        hashes = mix(mix(self.program.astype(np.uint64), sample), self.target.astype(np.uint64))
        return self.where(uniform(hashes) >= LEFT_OUT**self.paragraphs)


@dataclass(frozen=True)
class Evidence(Sized):
    """Patterns that the same programs use are one *field set*, and are never parted."""

    catalogue: Catalogue
    set_of_pattern: np.ndarray
    set_users: sp.csr_array  # programs × field sets, ones
    calls: Ties
    files: Ties
    aggregates: pa.Table  # aggregate, name, kind
    aggregate_of_field: np.ndarray  # a row of `aggregates`, or -1
    uses: Ties  # of the aggregates that are data
    has_store: bool

    @property
    def set_of_field(self) -> np.ndarray:
        return self.set_of_pattern[self.catalogue.fields["pattern"].to_numpy()]

    @property
    def is_data(self) -> np.ndarray:
        return names.flags(pc.equal(names.contiguous(self.aggregates["kind"]), "data"))

    def owners(self) -> Ties:
        """The uses that store an aggregate or, where nothing is stored, that write it."""
        return self.uses.where(self.uses.access >= (STORE if self.has_store else WRITE))

    def is_stored(self) -> np.ndarray:
        """For each aggregate, whether some program stores it."""
        stored = self.uses.target[self.uses.access == STORE]
        return np.bincount(stored, minlength=len(self.aggregates)) > 0

    def aggregate_sets(self) -> sp.csr_array:
        """Aggregates × field sets: how many fields they have in common."""
        inside = self.aggregate_of_field >= 0
        cells = (self.aggregate_of_field[inside], self.set_of_field[inside])
        shape = (len(self.aggregates), self.set_users.shape[1])
        return sp.csr_array((np.ones(inside.sum()), cells), shape)


def count_links(links: pa.Table) -> pa.Table:
    """One part of links.parquet, with a row for each program, target and access."""
    if not {"program", "kind", "target"} <= set(links.column_names):
        raise InputError(
            "links.parquet needs the columns program, kind and target, as `factorscore extract` "
            "writes them. Add them, or move the file out of the corpus folder."
        )
    columns = dict.fromkeys(LINK_COLUMNS, pa.nulls(len(links)))
    columns |= {name: links[name] for name in LINK_COLUMNS if name in links.column_names}
    texts = pa.table({name: column.cast(names.TEXT) for name, column in columns.items()})
    keys = ["program", "kind", "target", "access"]
    count = ("paragraph", "count_distinct", pc.CountOptions("all"))
    return texts.group_by(keys, use_threads=False).aggregate([count])


def find_broad_programs(ties: list[sp.coo_array]) -> np.ndarray:
    whole = add_parts(ties)
    return np.flatnonzero(np.diff(whole.indptr) > BROAD * whole.shape[1])


def gather_evidence(
    catalogue: Catalogue,
    ties: list[sp.coo_array],
    links: list[pa.Table],
    aggregates: pa.Table,
    users: pa.Table,
    has_store: bool,
) -> Evidence:
    whole = add_parts(ties)
    set_of_pattern, set_users = _field_sets(whole, names.hashes(catalogue.programs))
    calls, files = _link_ties(links, catalogue.programs)
    numbers = names.contiguous(aggregates["aggregate"])
    data = numbers.filter(pc.equal(aggregates["kind"], "data"))
    users = users.filter(pc.is_in(users["aggregate"], data))
    return Evidence(
        catalogue=catalogue,
        set_of_pattern=set_of_pattern,
        set_users=set_users,
        calls=calls,
        files=files,
        aggregates=aggregates,
        aggregate_of_field=places(catalogue.fields["aggregate"], numbers),
        uses=_ties(users.rename_columns({"aggregate": "target"}), catalogue.programs, numbers),
        has_store=has_store,
    )


def places(wanted: pa.Array | pa.ChunkedArray, known: pa.Array) -> np.ndarray:
    """The place of each wanted value among the known ones, or -1."""
    return pc.index_in(wanted.cast(known.type), known).fill_null(-1).to_numpy()


def _field_sets(ties: sp.csr_array, program_hash: np.ndarray) -> tuple[np.ndarray, sp.csr_array]:
    program = row_of_each(ties)
    signature = np.zeros(ties.shape[1], np.uint64)
    np.add.at(signature, ties.indices, program_hash[program])
    sets, set_of_pattern = np.unique(signature, return_inverse=True)
    users = ones_at(program, set_of_pattern[ties.indices], (ties.shape[0], len(sets)))
    return set_of_pattern, users


def _link_ties(parts: list[pa.Table], programs: pa.Array) -> tuple[Ties, Ties]:
    """The calls between the corpus' programs, and their uses of files and tables."""
    none = count_links(pa.table(dict.fromkeys(LINK_COLUMNS, names.texts([]))))
    links = pa.concat_tables([none, *parts])
    links = links.rename_columns({"paragraph_count_distinct": "paragraphs"})
    calls = links.filter(pc.is_in(links["kind"], names.texts(CALL_KINDS)))
    calls = calls.drop_columns("access").append_column("access", pa.nulls(len(calls), names.TEXT))
    calls = calls.filter(pc.not_equal(calls["program"], calls["target"]))
    files = links.filter(pc.is_in(links["kind"], names.texts(STORAGE_KINDS)))
    targets = pc.unique(files["target"]).drop_null().sort()
    return _ties(calls, programs, programs), _ties(files, programs, targets)


def _ties(table: pa.Table, programs: pa.Array, targets: pa.Array) -> Ties:
    """From `program`, `target`, `access` and `paragraphs`, less the rows of unknown names."""
    access = places(table["access"], names.texts(list(ACCESS_LEVELS)))
    numbered = pa.table(
        {
            "program": places(table["program"], programs),
            "target": places(table["target"], targets),
            "access": np.array(list(ACCESS_LEVELS.values()))[np.maximum(access, 0)],
            "paragraphs": table["paragraphs"],
        }
    )
    known = numbered.filter((pc.field("program") >= 0) & (pc.field("target") >= 0))
    groups = known.group_by(["program", "target"], use_threads=False)
    pairs = groups.aggregate([("access", "max"), ("paragraphs", "sum")])
    pairs = pairs.sort_by([("program", "ascending"), ("target", "ascending")])
    return Ties(
        program=pairs["program"].to_numpy(),
        target=pairs["target"].to_numpy(),
        access=pairs["access_max"].to_numpy(),
        paragraphs=pairs["paragraphs_sum"].to_numpy(),
        shape=(len(programs), len(targets)),
    )
