"""Finding the parts of an envelope from its uses, for a corpus with no layout.

An envelope is a record such as a COMMAREA: most programs pass it on whole, and each works on one
or another of the requests inside it. A use is selective if it takes less than half the envelope.
"""

import re
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.sparse as sp

from factorscore.corpus.blocks import Block, Labels
from factorscore.insight.aggregates.groups import count_of, linked, numbered, totals
from factorscore.insight.aggregates.holdings import Holdings
from factorscore.io import names
from factorscore.kernels import ascending
from factorscore.kernels.rows import ones_at, row_of_each

MOST_DATA = 1000  # in an envelope, since its data are compared in pairs
TOGETHER = 0.55  # of the selective uses of either of two data are of both
LEAST_DATA = 4  # in a part
LEAST_PARTS = 3
WORD = re.compile(r"[^\W\d_]{3,}")


class Company(NamedTuple):
    """Sums over the selective uses."""

    pairs: sp.csr_array  # data × data: the paragraphs that use both
    programs: np.ndarray  # of each datum
    entries: np.ndarray


def envelope_of_data(data: pa.Table, is_crowded: np.ndarray) -> np.ndarray:
    """For each datum, its concept if that may be an envelope, else -1."""
    concept = data["concept"].to_numpy()
    size = np.bincount(concept)
    fits = is_crowded & (size >= LEAST_DATA * LEAST_PARTS) & (size <= MOST_DATA)
    return np.where(fits[concept], concept, -1)


def selective_entries(
    block: Block, named: pa.Table | None, datum_of_column: np.ndarray, envelope: np.ndarray
) -> np.ndarray:
    """A use is what a paragraph names or, if that is not known, all that it touches."""
    of_entry = np.append(envelope, -1)[datum_of_column][block.X.indices]
    entry, name = np.arange(block.X.nnz), np.zeros(block.X.nnz, np.int32)
    if named is not None:
        entry, name = named["entry"].to_numpy(), names.codes_of(names.contiguous(named["named"]))
    inside = of_entry[entry] >= 0
    entry, name = entry[inside], name[inside]
    uses = pd.DataFrame({"row": row_of_each(block.X)[entry], "name": name, "of": of_entry[entry]})
    width = uses.groupby(["row", "name", "of"])["row"].transform("size").to_numpy()
    return ascending.distinct(entry[2 * width < np.bincount(envelope + 1)[of_entry[entry] + 1]])


def count_company(
    block: Block, selective: np.ndarray, datum_of_column: np.ndarray, envelope: np.ndarray
) -> Company:
    row, datum = row_of_each(block.X)[selective], datum_of_column[block.X.indices[selective]]
    use = numbered(row.astype(np.int64) * len(envelope) + envelope[datum])
    uses = ones_at(use, datum, (count_of(use), len(envelope)))
    programs = totals(block.layout.program_of_row[row], datum, np.ones(len(row)))
    return Company(
        pairs=sp.csr_array(uses.T @ uses),
        programs=np.bincount(programs.col, minlength=len(envelope)),
        entries=np.bincount(datum, minlength=len(envelope)),
    )


def choose_parts(company: Company, data: pa.Table, envelope: np.ndarray) -> np.ndarray:
    """For each datum, its part from 1, or 0. A part is data that are picked out together.

    An envelope is mostly passed whole, and most of its data are in parts.
    """
    pairs, uses = company.pairs.tocoo(), company.pairs.diagonal()
    close = pairs.data >= TOGETHER * (uses[pairs.row] + uses[pairs.col] - pairs.data)
    group = linked(len(envelope), pairs.row[close], pairs.col[close])
    is_shared = np.bincount(group, company.programs > 1) > 0
    in_part = (is_shared & (np.bincount(group) >= LEAST_DATA))[group]
    owner, count = envelope + 1, count_of(envelope) + 1
    firsts = np.unique(group[in_part], return_index=True)[1]
    is_divided = np.bincount(owner[in_part][firsts], minlength=count) >= LEAST_PARTS
    is_divided &= 2 * np.bincount(owner, in_part) > np.bincount(owner)
    selective = np.bincount(owner, company.entries)
    is_passed_whole = 2 * selective < np.bincount(owner, data["entries"].to_numpy())
    in_part &= (is_divided & is_passed_whole)[owner]
    part = np.zeros(len(envelope), np.int32)
    part[in_part] = numbered(group[in_part]) + 1
    return part


def count_words(
    block: Block,
    labels: Labels,
    selective: np.ndarray,
    datum_of_column: np.ndarray,
    part_of_datum: np.ndarray,
) -> Counter[tuple[int, str]]:
    """For each part and word: the paragraphs that use the part, and have the word in their name."""
    part = part_of_datum[datum_of_column[block.X.indices[selective]]]
    uses = totals(row_of_each(block.X)[selective], part, part > 0)
    rows, parts = uses.row[uses.data > 1], uses.col[uses.data > 1]
    paragraphs = zip(parts.tolist(), labels.paragraphs.take(rows).to_pylist(), strict=True)
    return Counter((at, word) for at, name in paragraphs for word in set(WORD.findall(name)))


def name_parts(words: Counter[tuple[int, str]], parts: int) -> list[str]:
    """A blank, and then for each part the word that it has most and the others least."""
    everywhere: Counter[str] = Counter()
    for (_, word), count in words.items():
        everywhere[word] += count
    titles = {0: ""}
    for part, word in sorted(words, key=lambda key: (-(words[key] ** 2) / everywhere[key[1]], key)):
        if 2 * words[part, word] >= everywhere[word] and word not in titles.values():
            titles.setdefault(part, word)
    return [titles.get(part, f"PART-{part}") for part in range(parts + 1)]


def mark_parts(
    holdings: Holdings, datum_of_column: np.ndarray, part_of_datum: np.ndarray, titles: list[str]
) -> Holdings:
    part = np.append(part_of_datum, 0)[datum_of_column[holdings.column]]
    title = names.coded(part, names.texts(titles))
    return replace(holdings, part=title, group=title)


def with_parts_as_concepts(data: pa.Table, part: np.ndarray) -> pa.Table:
    concept = data["concept"].to_numpy()
    concept = numbered(np.where(part > 0, concept.max() + part, concept))
    return data.set_column(0, "concept", pa.array(concept)).append_column("part", pa.array(part))
