"""Each form of a table gives the clean file's matrix, or an error with the file and the cause."""

import json
import uuid
from decimal import Decimal

import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.sparse as sp
import sparse
from sample_tables import CASES, ROWS, TABLE, read
from support import ROUNDS, scores, small_estate, usage_of

import factorscore as fs
from factorscore.corpus.tables import parquet


def cast(table, kind):
    return pa.table({name: table[name].cast(kind) for name in table.column_names})


def test_parts_of_mixed_types_among_side_files(tmp_path):
    pq.write_table(pa.table(dict.fromkeys(TABLE.column_names, pa.nulls(0))), tmp_path / "000")
    kinds = [
        pa.string(),
        pa.large_string(),
        pa.string_view(),
        pa.binary(),
        pa.dictionary(pa.int8(), pa.string()),
    ]
    for i, kind in enumerate(kinds):
        pq.write_table(
            cast(cast(TABLE[i : i + 1], pa.string()), kind).append_column("line", [[[i]]]),
            tmp_path / f"part-{i}",
        )
    numbers = cast(TABLE[5:], pa.int32()).select(["field", "paragraph", "program"])
    pq.write_table(
        numbers.rename_columns([" FIELD", "Paragraph ", "program"]), tmp_path / "part-9.parquet"
    )
    (tmp_path / "_temporary").mkdir()
    for name in ("_SUCCESS", "_metadata", ".part-0.crc", "part-1.crc", "_temporary/part-0"):
        (tmp_path / name).write_text("not parquet")
    assert (
        read(tmp_path)
        == read(tmp_path / "*")
        == read([tmp_path / "000", tmp_path / "part-?", tmp_path / "*.parquet"])
        == set(ROWS)
    )


def test_a_dictionary_of_40000_labels_after_a_small_one(tmp_path):
    for name, count in (("a", 3), ("b", 40_000)):
        usage_of([("G", name, f"F{i}") for i in reversed(range(count))]).astype(
            "category"
        ).to_parquet(tmp_path / name)
    found = read(tmp_path)
    assert len(found) == 40_003 and {("G", "a", "F2"), ("G", "b", "F39999")} <= found


def test_2000_tiny_files(tmp_path):
    rows = [(f"G{i % 50}", f"P{i}", f"F{i % 7}") for i in range(2000)]
    table = pa.Table.from_pandas(usage_of(rows))
    for i in range(2000):
        pq.write_table(table[i : i + 1], tmp_path / f"{i}.parquet")
    assert read(tmp_path) == set(rows)


@pytest.mark.parametrize("group_rows", [300_000, 9_000])
def test_a_huge_row_group_and_many_small_ones_are_read_in_pieces(tmp_path, monkeypatch, group_rows):
    monkeypatch.setattr(parquet, "HUGE_GROUP_ROWS", 70_000)
    monkeypatch.setattr(parquet, "PIECE_ROWS", 40_000)
    table = pa.table(
        {
            "program": np.arange(300_000) % 9,
            "paragraph": np.arange(300_000) % 11,
            "field": np.arange(300_000),
        }
    )
    pq.write_table(table, tmp_path / "usage.parquet", row_group_size=group_rows, compression=None)
    assert (
        fs.read_corpus(tmp_path)._persisted().fingerprint
        == fs.read_corpus(table)._persisted().fingerprint
    )


@pytest.mark.parametrize(
    "spoil",
    [lambda b: b[:-20], lambda b: b"", lambda b: b[:4] + b"\xff" * 60 + b[64:]],
    ids=["cut", "empty", "garbled"],
)
def test_a_spoilt_part_is_named_never_skipped(tmp_path, spoil):
    pq.write_table(TABLE, tmp_path / "good.parquet")
    (tmp_path / "bad.parquet").write_bytes(spoil((tmp_path / "good.parquet").read_bytes()))
    with pytest.raises(fs.InputError, match=r"Cannot read .*bad\.parquet as parquet"):
        read(tmp_path)


@pytest.mark.parametrize("encoding", ["DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_delta_encoded_strings(tmp_path, encoding):
    encodings = {"field": encoding}
    pq.write_table(TABLE, tmp_path / "a", use_dictionary=["program"], column_encoding=encodings)
    assert read(tmp_path) == set(ROWS)


def test_what_duckdb_writes_as_parquet_version_2():
    counts = fs.read_corpus(CASES / "duckdb-v2.parquet").counts
    assert (counts.programs, counts.paragraphs, counts.entries) == (2, 20, 60)


@pytest.mark.parametrize(
    ("field", "name"),
    [
        (pa.array([uuid.UUID(int=255).bytes], pa.uuid()), "00000000-0000-0000-0000-0000000000ff"),
        (pa.array([Decimal(42)], pa.decimal32(5)), "42"),
        (pa.array([Decimal(42)], pa.decimal64(12)), "42"),
        (pa.array([Decimal(42)], pa.decimal256(40)), "42"),
        (pa.array([b"BAL "], pa.binary(4)), "BAL"),
    ],
    ids=lambda value: str(getattr(value, "type", "")),
)
def test_names_of_rarer_types(tmp_path, field, name):
    table = pa.table({"program": ["A"], "paragraph": ["p"], "field": field})
    pq.write_table(table, tmp_path / "usage.parquet")
    assert read(table) == read(tmp_path) == {("A", "p", name)}


def test_an_empty_classes_table_joins_nothing():
    assert read(TABLE, pd.DataFrame({"field": [], "class": []})) == set(ROWS)


def test_other_headers(cli, tmp_path):
    pq.write_table(TABLE.rename_columns(["PGM", "field", "ITEM"]), path := tmp_path / "x.parquet")
    assert read(path, columns={"program": "pgm", "paragraph": "field", "field": "ITEM"}) == set(
        ROWS
    )
    status, out, _ = cli(
        "score", path, "--columns", "program=PGM", "paragraph=field,field=ITEM", "--json"
    )
    assert (status, json.loads(out)["corpus"]["entries"]) == (0, len(ROWS))


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (TABLE.append_column("FIELD", TABLE["field"]), "2 columns that read as 'field'"),
        (TABLE.set_column(0, "program", TABLE["program"].cast(pa.float64())), "holds double"),
        (TABLE.set_column(0, "program", pa.array([b"\xff"] * len(TABLE))), "not UTF-8"),
        (TABLE.set_column(0, "program", pa.array([[1]] * len(TABLE))), "holds list"),
        (42, "Cannot read a int"),
    ],
)
def test_ambiguous_tables_are_refused(table, words):
    with pytest.raises(fs.InputError, match=words):
        read(table)


def test_every_kind_of_table_gives_the_clean_files_scores(estate, tmp_path):
    (usage, classes), expected = small_estate(), scores(fs.score(estate, ROUNDS))
    usage.to_csv(tmp_path / "usage.csv", index=False)
    classes.to_csv(tmp_path / "classes.tsv.gz", index=False, sep="\t")
    assert scores(fs.score(tmp_path, ROUNDS)) == expected
    for convert in (
        lambda table: table.set_index("field"),
        lambda table: table.astype(object),
        lambda table: dd.from_pandas(table, npartitions=3),
        pa.Table.from_pandas,
        polars.from_pandas,
        lambda table: duckdb.connect().from_df(table),
    ):
        assert (
            scores(fs.score(fs.read_corpus(convert(usage), convert(classes)), ROUNDS)) == expected
        )


@pytest.mark.parametrize(
    "convert", [sp.csr_array, sp.coo_matrix, sparse.COO.from_numpy, sparse.GCXS.from_numpy]
)
def test_sparse_matrices_with_names(convert):
    X, expected = (
        convert(np.array([[3, 0, 0], [0, 0, 0], [1, 1, 0]])),
        {("A", "p", "x"), ("B", "r", "x"), ("B", "r", "y")},
    )
    assert (
        read(X, paragraphs=[("A", "p"), ("A", "q"), ("B", "r")], fields=["x", "y", "z"]) == expected
    )
    assert read(X, paragraphs=["A:p", "A:q", "B:r"], fields=["x", "y", "z"]) == expected
    with pytest.raises(fs.InputError, match=r"shape \(3, 3\)"):
        read(X, paragraphs=["A:p"], fields=["x", "y", "z"])


def test_a_cobble_folder(tmp_path):
    sp.save_npz(tmp_path / "matrix.npz", sp.csr_matrix([[1.0, 1.0], [1.0, 0.0]]))
    paragraphs = [{"program": "A", "paragraph": "p"}, {"program": "B", "paragraph": "q"}]
    (tmp_path / "meta.json").write_text(
        json.dumps({"fields": ["A:X", "A:Y"], "paragraphs": paragraphs, "occurrences": [2, 1]})
    )
    (tmp_path / "unified.jsonl").write_text('{"members": ["A:X", "B:X", "C:X"]}\n')
    usage = usage_of([("A", "p", "A:X"), ("A", "p", "A:Y"), ("B", "q", "B:X")])
    same = fs.read_corpus(usage, pd.DataFrame({"field": ["A:X", "B:X", "C:X"], "class": "A:X"}))
    assert scores(fs.score(tmp_path, [(1, 1)])) == scores(fs.score(same, [(1, 1)]))
    np.savez(tmp_path / "matrix.npz", format=np.array([object()]))
    with pytest.raises(fs.InputError, match=r"matrix\.npz.*allow_pickle"):
        read(tmp_path)
