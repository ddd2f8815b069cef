"""What travels beside the matrix: access, `named`, class members and side tables."""

import dask.dataframe as dd
import pandas as pd
import polars
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROUNDS, small_estate, write_corpus

import factorscore as fs
from factorscore.kernels.rows import row_of_each
from factorscore.runtime.choice import runtime_for

COLUMNS = ["program", "paragraph", "field", "access", "named"]
USAGE = pd.DataFrame(
    [
        ("A", "p", "X", "read", "REC"),
        ("A", "p", "X", " STORE", "X"),
        ("A", "p", "X", "W", "X"),
        ("A", "q", "X", "r", None),
        ("B", "p", "X", "Write", None),
        ("B", "p", "Y", None, "Y"),
    ],
    columns=COLUMNS,
)
ACCESS = {("A", "p", "X"): 3, ("A", "q", "X"): 1, ("B", "p", "X"): 2, ("B", "p", "Y"): 0}


def by_name(corpus):
    """Each cell's access, the names written for cells, and the members' paragraphs."""
    access, named, members = {}, set(), {}
    with runtime_for(corpus.client) as runtime:
        blocks = corpus.blocks(runtime)
        for i, chunk in enumerate(blocks.chunks):
            layout, labels = runtime.fetch_all([blocks.layouts[i], blocks.labels[i]])
            X = runtime.fetch(chunk)
            table = labels.rows(layout, row_of_each(X)) | labels.columns(X.indices)
            cells = list(zip(*(table[name].to_pylist() for name in COLUMNS[:3]), strict=True))
            if blocks.access:
                access.update(zip(cells, runtime.fetch(blocks.access[i]).tolist(), strict=True))
            if blocks.named:
                for row in runtime.fetch(blocks.named[i]).to_pylist():
                    named.add((*cells[row["entry"]], row["named"]))
            for row in runtime.fetch(blocks.members[i]).to_pylist():
                class_ = labels.columns([row["column"]])["field"][0].as_py()
                key = (labels.programs[row["program"]].as_py(), class_, row["field"])
                members[key] = members.get(key, 0) + row["paragraphs"]
    return access, named, members


def test_a_cell_keeps_the_strongest_access_in_every_form(tmp_path):
    USAGE.to_csv(tmp_path / "a.csv", index=False)
    USAGE.to_parquet(tmp_path / "a.parquet")
    USAGE.fillna("").to_parquet(tmp_path / "hive", partition_cols=["access"])
    frames = [USAGE, dd.from_pandas(USAGE, 3), pa.table(USAGE), polars.from_pandas(USAGE)]
    for table in [*frames, tmp_path / "a.csv", tmp_path / "a.parquet", tmp_path / "hive"]:
        corpus = fs.read_corpus(table)
        assert by_name(corpus)[0] == ACCESS
        assert corpus.counts.has_access and corpus.counts.has_store
    renamed = fs.read_corpus(USAGE.rename(columns={"access": "MODE"}), columns={"access": "mode"})
    assert by_name(renamed)[0] == ACCESS


def test_access_is_unknown_in_a_part_without_the_column(tmp_path):
    USAGE.iloc[3:5].to_parquet(tmp_path / "a.parquet")
    USAGE.iloc[:3, :3].to_parquet(tmp_path / "b.parquet")
    corpus = fs.read_corpus(tmp_path)
    assert by_name(corpus)[0] == {("A", "p", "X"): 0, ("A", "q", "X"): 1, ("B", "p", "X"): 2}
    assert not corpus.counts.has_store


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        (["read", "read", "read", "read", "public", "Private"], "Private"),
        ([0.5] * 6, "(double)"),
        ([1, "read", 2.5, None, None, None], "1"),
        (["x" * 5000] * 6, "x" * 80),
    ],
)
def test_a_column_with_other_values_is_ignored_as_a_whole(values, shown):
    corpus = fs.read_corpus(USAGE.assign(access=values), block_entries=2)
    assert by_name(corpus)[0] == {}
    assert (corpus.counts.has_access, corpus.counts.ignored_access) == (False, shown)


def test_details_change_no_block_and_no_score(place):
    usage, classes = small_estate()
    detailed = pd.concat([usage.assign(access="R", named="G"), usage[:999].assign(access="store")])
    plain = fs.read_corpus(usage, classes, **place)
    corpus = fs.read_corpus(detailed, classes, **place)
    with runtime_for(corpus.client) as runtime:
        before, after = plain.blocks(runtime), corpus.blocks(runtime)
    assert (before.access, before.named) == (None, None)
    assert (before.plan, before.block_fingerprints) == (after.plan, after.block_fingerprints)
    rounds = [fs.score(each, ROUNDS[:1]).to_dict()["rounds"] for each in (plain, corpus)]
    assert rounds[0] == rounds[1]


ROW = st.tuples(
    st.sampled_from("ABC"),
    st.sampled_from("pqr"),
    st.sampled_from("vwxyz"),
    st.sampled_from(["", "read", "write", "store"]),
    st.sampled_from(["", "G", "H"]),
)


@given(rows=st.lists(ROW, max_size=30), block_entries=st.sampled_from([100, 7, 3]))
def test_details_follow_their_cells_through_classes_exclusion_and_blocks(rows, block_entries):
    rows = [*rows, ("B", "q", "v", "read", "")]
    classes = pd.DataFrame({"field": ["v", "w"], "class": "K"})
    access, named, members = {}, set(), {}
    for program, paragraph, field, how, name in rows:
        if field == "x":
            continue
        cell = (program, paragraph, "K" if field in "vw" else field)
        access[cell] = max(access.get(cell, 0), ["", "read", "write", "store"].index(how))
        if name:
            named.add((*cell, name))
        if field in "vw":
            members.setdefault((program, "K", field), set()).add(paragraph)
    usage = pd.DataFrame(rows, columns=COLUMNS)
    corpus = fs.read_corpus(usage, classes, exclude="x", block_entries=block_entries)
    assert by_name(corpus) == (access, named, {key: len(each) for key, each in members.items()})


def test_side_tables_are_files_or_folders_of_parts(tmp_path):
    write_corpus(tmp_path, USAGE)
    USAGE.to_parquet(tmp_path / "layout.parquet")
    (tmp_path / "links.parquet").mkdir()
    USAGE[:2].to_parquet(tmp_path / "links.parquet/0.parquet", index=False)
    USAGE[2:].to_parquet(tmp_path / "links.parquet/1.parquet", index=False)
    corpus = fs.read_corpus(tmp_path)
    with runtime_for(None) as runtime:
        for name in ("layout", "links"):
            table = pa.concat_tables(runtime.fetch_all(corpus.side_table(name, ["field"])))
            assert table.to_pydict() == {"field": list(USAGE["field"])}
    assert corpus.side_table("problems") is None
    assert fs.read_corpus(USAGE).side_table("layout") is None
