"""Which copies of records are one concept.

A copy is what one program uses of one record. Programs repeat their copies, so this works on the
distinct ones, called shapes. It runs as one task, and sees names, but no paragraphs or loadings.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from factorscore.insight.aggregates.groups import (
    count_of,
    distinct_keys,
    heaviest,
    heaviest_first,
    linked,
    majority,
    numbered,
    totals,
)
from factorscore.kernels.hashing import mix, salt
from factorscore.runtime.sizes import Sized

MOST_PASSES = 12
STRAY = 0.2  # of a shape's fields may be shared, and the rest still count as a record of their own
RARE_IN = 8  # a name is rare if at most this many different records have it
LEAST_RARE_NAMES = 3  # that two records of different names must share
ALIKE = 0.7  # of a record's names, by weight, that the one it joins must have
FAINTLY_ALIKE = 0.3  # and the other way round, since a program may use a part only
LEAST_HOSTS = 3  # host variables tie a group to a table, as do half its names
AGREED = 1 / 3  # of the copies of a name with no record must lie in one group
MANY_COPIES = 8  # among so many true copies, few names would occur just once


@dataclass(frozen=True)
class Shapes(Sized):
    """A row for each field of each shape. Names are numbers, in name order."""

    shape: np.ndarray
    copies: np.ndarray  # how many have this shape
    name: np.ndarray  # the bare name
    record: np.ndarray
    piece: np.ndarray  # the record, or the part of it that the copy is
    column: np.ndarray  # a number for a column that joins programs, else -1
    table: np.ndarray  # a number for the database table that it is a host variable of, else -1
    is_typed: np.ndarray  # the column's own name is RECORD.FIELD, whichever program uses it
    is_bare: np.ndarray  # its name has no record, so its shape is what a factor took
    is_filler: np.ndarray

    @property
    def is_joined(self) -> np.ndarray:
        return self.column >= 0


class Joins(NamedTuple):
    datum: np.ndarray  # for each row of the shapes; -1 if it is in no concept
    concept: np.ndarray  # for each datum
    example: np.ndarray  # for each datum, a row that has its usual name


def join_copies(shapes: Shapes) -> Joins:
    """Group the rows into concepts, and within a concept into data: one for a field's copies."""
    token = _tokens(shapes)
    name = majority(token, shapes.name, shapes.copies)[token]
    concept, is_leftover = _join_by_shared_fields(shapes, token)
    concept = _join_by_rare_names(shapes, concept, name, ~shapes.is_filler & ~is_leftover)
    concept = _settle_columns(shapes, _settle_bare_names(shapes, concept, name))
    concept = _join_by_table(shapes, concept, name)
    inside = np.flatnonzero(_is_concept(shapes, concept, name)[concept])
    datum = np.full(len(concept), -1, np.int32)
    datum[inside] = numbered(concept[inside].astype(np.int64) * count_of(name) + name[inside])
    usual = shapes.copies[inside] * (shapes.name == name)[inside]
    example = inside[heaviest(datum[inside], usual, shapes.record[inside])]
    return Joins(datum, numbered(concept[example]), example)


def _tokens(shapes: Shapes) -> np.ndarray:
    """What each row is known by: its class, that of a namesake, or else its RECORD.FIELD."""
    key = numbered(shapes.record.astype(np.int64) * count_of(shapes.name) + shapes.name)
    joined = shapes.is_joined
    class_of_key = majority(key[joined], shapes.column[joined], shapes.copies[joined], len(key))
    column = np.where(joined, shapes.column, class_of_key[key])
    return numbered(np.where(column >= 0, column, count_of(shapes.column) + key))


def _join_by_shared_fields(shapes: Shapes, token: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Join shapes through the fields that other shapes have too.

    A shape's own fields come along only if they are its smaller part: a work area that holds a
    few shared fields is not thereby a copy of their record. Gives each row's group, and whether
    it was left behind by a good part of its shape.
    """
    named = ~shapes.is_filler
    is_shared = named & ((np.bincount(token, shapes.copies)[token] > 1) | shapes.is_joined)
    group = _flow(shapes, token, is_shared, _join_typed(shapes))
    size = np.bincount(shapes.shape, named).clip(min=1)
    share = (np.bincount(shapes.shape, is_shared) / size)[shapes.shape]
    comes_along = is_shared | (share > 0.5) | _has_typed_record(shapes)
    group = np.where(comes_along, group[shapes.shape], len(group) + shapes.shape)
    return numbered(group), ~comes_along & (share > STRAY)


def _has_typed_record(shapes: Shapes) -> np.ndarray:
    """A record's name is a type if it has joined columns, and they never go by another name."""
    column = shapes.column + 1
    is_renamed = np.bincount(column, ~shapes.is_typed)[column] > 0
    joined = np.bincount(shapes.piece, shapes.is_joined)
    renamed = np.bincount(shapes.piece, shapes.is_joined & is_renamed)
    return ((joined > 0) & (renamed == 0))[shapes.piece]


def _join_typed(shapes: Shapes) -> np.ndarray:
    """Each shape's group. Where a record's name is a type, as in C, all its parts are one."""
    typed, count = _has_typed_record(shapes), count_of(shapes.shape)
    group = linked(count + count_of(shapes.piece), shapes.shape[typed], count + shapes.piece[typed])
    return group[:count]


def _flow(
    shapes: Shapes, token: np.ndarray, is_shared: np.ndarray, group: np.ndarray
) -> np.ndarray:
    """A token belongs to the group that has it most. A group joins one that has half its tokens.

    Only the joining side is tested, so a record that holds two others does not tie them together.
    """
    shape, token, copies = shapes.shape[is_shared], token[is_shared], shapes.copies[is_shared]
    weight = np.bincount(shape, copies, len(group))
    for _ in range(MOST_PASSES if len(shape) else 0):
        group = heaviest_first(group, weight)
        held = totals(group[shape], token, copies)
        owner = majority(held.col, held.row, held.data)
        owed = totals(held.row, owner[held.col], held.data)
        whole = np.bincount(held.row, held.data)
        moves = (owed.row != owed.col) & (2 * owed.data >= whole[owed.row])
        if not moves.any():
            break
        joining, target = owed.row[moves], owed.col[moves]
        first = heaviest(joining, owed.data[moves], target)
        group = linked(count_of(group), joining[first], target[first])[group]
    return group


def _join_by_rare_names(
    shapes: Shapes, group: np.ndarray, name: np.ndarray, named: np.ndarray
) -> np.ndarray:
    """Join groups whose `named` rows have nearly the same names, whatever their records'."""
    if not named.any():
        return group
    has = totals(group[named], name[named], shapes.copies[named])
    is_type = np.bincount(group, _has_typed_record(shapes)) > 0
    kind = _kinds_of_lists(has, is_type)
    names = totals(kind[has.row], has.col, has.data)
    joining, target = _alike(names, np.bincount(kind[group], shapes.is_joined) > 0)
    may_join = np.bincount(kind, is_type)[joining] == 0  # two types are two things, however alike
    merged = linked(count_of(kind), joining[may_join], target[may_join])
    is_telling = np.bincount(names.row, _is_rare(names), count_of(kind)) >= LEAST_RARE_NAMES
    alone = len(kind) + np.arange(len(kind))
    return numbered(np.where(is_telling[kind], merged[kind], alone))[group]


def _kinds_of_lists(has: sp.coo_array, is_type: np.ndarray) -> np.ndarray:
    """Number the groups' lists of names: types first, then by copies, then by length.

    Equal lists get one number, so that a record's many copies do not make its names common.
    """
    count = len(is_type)
    hashes = np.where(is_type, np.arange(count), 0).astype(np.uint64)
    np.add.at(hashes, has.row, mix(has.col.astype(np.uint64), salt("name")))
    kind = numbered(hashes)
    copies = np.zeros(count)
    np.maximum.at(copies, has.row, has.data)
    length = np.zeros(count_of(kind))
    length[kind] = np.bincount(has.row, minlength=count)
    order = np.lexsort([-length, -np.bincount(kind, copies), -np.bincount(kind, is_type)])
    return np.argsort(order)[kind]


def _is_rare(names: sp.coo_array) -> np.ndarray:
    return np.bincount(names.col)[names.col] <= RARE_IN


def _alike(names: sp.coo_array, is_classed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of a list of names and the earlier list that it is most like.

    Lists meet only through rare names, so the pairs are at most RARE_IN times the names.
    """
    rare, holders = _is_rare(names), np.bincount(names.col)[names.col]
    weight = 1 / np.log2(1 + holders)
    whole = np.bincount(names.row, weight)
    cells = (names.row[rare], names.col[rare])
    ones = sp.csr_array((np.ones(rare.sum()), cells), shape=names.shape)
    weighted = sp.csr_array((weight[rare], cells), shape=names.shape)
    pairs = (weighted @ ones.T).multiply((ones @ ones.T) >= LEAST_RARE_NAMES).tocoo()
    joining, target, common = pairs.row, pairs.col, pairs.data
    # A class says that its record is complete, so nothing is put down to partial use.
    least = np.where(is_classed[joining], ALIKE, FAINTLY_ALIKE)
    alike = (target < joining) & (common >= ALIKE * whole[joining])
    alike &= common >= least * whole[target]
    joining, target, common = joining[alike], target[alike], common[alike]
    best = heaviest(joining, common.round(9), target)
    return joining[best], target[best]


def _settle_bare_names(shapes: Shapes, group: np.ndarray, name: np.ndarray) -> np.ndarray:
    """A name with no record goes where factors often put it, or else nowhere.

    A factor takes in a scratch variable now and then, but not in program after program.
    """
    loose = shapes.is_bare & ~shapes.is_joined
    votes = shapes.copies * (loose & (np.bincount(shapes.shape)[shapes.shape] > 1))
    home = majority(name, group, votes)[name]
    at_home = np.bincount(name, votes * (group == home))
    is_agreed = at_home >= AGREED * np.bincount(name, shapes.copies * loose)
    alone = count_of(group) + name
    return numbered(np.where(loose, np.where(is_agreed[name], home, alone), group))


def _settle_columns(shapes: Shapes, group: np.ndarray) -> np.ndarray:
    """A column that lies in several groups' copies goes to the group that has most of them."""
    group = heaviest_first(group, shapes.copies)
    joined = shapes.is_joined
    column = shapes.column[joined]
    group[joined] = majority(column, group[joined], shapes.copies[joined])[column]
    return group


def _join_by_table(shapes: Shapes, group: np.ndarray, name: np.ndarray) -> np.ndarray:
    """Where several of a group's names are host variables, each goes to its database table.

    The others go to the table that has most. So a table's numeric host variables join the rest
    of its record, although a program declares those of all its tables together.
    """
    bound = shapes.table >= 0
    if not bound.any():
        return numbered(group)
    first, datum = distinct_keys(group.astype(np.int64) * count_of(name) + name)
    table = majority(datum[bound], shapes.table[bound], shapes.copies[bound], count_of(datum))
    of_datum, is_bound = group[first], table >= 0
    size, hosts = np.bincount(of_datum, ~shapes.is_filler[first]), np.bincount(of_datum, is_bound)
    is_hosted = hosts >= np.minimum(size / 2, LEAST_HOSTS)
    main = majority(of_datum[is_bound], table[is_bound], np.ones(is_bound.sum()), count_of(group))
    table = np.where(is_bound, table, main[of_datum])
    moves = is_hosted[of_datum] & (table >= 0)
    return numbered(np.where(moves, count_of(group) + table, of_datum))[datum]


def _is_concept(shapes: Shapes, group: np.ndarray, name: np.ndarray) -> np.ndarray:
    """For each group: it has two copies, and either classes or its names vouch for it."""
    count, named = count_of(group), ~shapes.is_filler
    group, name, copies = group[named], name[named], shapes.copies[named]
    has = totals(group, name, copies)
    names = np.bincount(has.row, minlength=count)
    in_shape = group.astype(np.int64) * len(shapes.shape) + shapes.shape[named]
    first = distinct_keys(in_shape)[0]
    all_copies = np.bincount(group[first], copies[first], count)
    uses = np.bincount(group, copies, count)
    is_classed = 2 * np.bincount(group, copies * shapes.is_joined[named], count) >= uses
    # Work areas whose fields are all called F1, F2, … have names that mostly lie elsewhere.
    # The mean is geometric, so that a long area's rare last names do not outweigh its first ones.
    own = np.log2(has.data / np.bincount(has.col, has.data)[has.col])
    has_own_names = np.bincount(has.row, has.data * own, count) > -uses
    # And where every program has a FLAGS area of its own making, most names occur once.
    is_loose = 2 * np.bincount(has.row, has.data == 1, count) > names
    is_copied = has_own_names & (names >= LEAST_RARE_NAMES)
    is_copied &= ~is_loose | (all_copies < MANY_COPIES)
    return (all_copies > 1) & (names > 1) & (is_classed | is_copied)
