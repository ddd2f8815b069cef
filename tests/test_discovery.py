"""Which files a path, folder or glob stands for."""

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sample_tables import ROWS, TABLE, read
from support import usage_of

import factorscore as fs


def write(path, table=TABLE):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(table, path)
    return path


def test_hive_folders_are_text(tmp_path):
    table = pa.Table.from_pandas(usage_of([*ROWS, ("a/b c", "10", "1")]))
    pq.write_to_dataset(table, tmp_path / "arrow", partition_cols=["program"])
    duckdb.from_arrow(table).to_parquet(f"{tmp_path}/duck", partition_by=["program", "paragraph"])
    assert read(tmp_path / "arrow") == read(tmp_path / "duck") == read(table)
    assert read(tmp_path / "arrow/*/*") == read(tmp_path / "duck/**/*.parquet") == read(table)
    assert read(sorted((tmp_path / "arrow").iterdir())) == read(table)


def test_a_null_partition_is_refused(tmp_path):
    pq.write_to_dataset(
        pa.Table.from_pandas(usage_of([*ROWS, (None, "10", "1")])),
        tmp_path,
        partition_cols=["program"],
    )
    with pytest.raises(
        fs.InputError, match=r"__HIVE_DEFAULT_PARTITION__.* 1 row with a null or empty program"
    ):
        read(tmp_path)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("classes.xlsx", r"classes\.xlsx.*save it as \.csv"),
        ("usage-2.parquet", "several usage tables"),
    ],
)
def test_no_table_in_a_corpus_folder_is_passed_over(tmp_path, name, words):
    pq.write_table(TABLE, tmp_path / "usage.parquet")
    (tmp_path / name).write_bytes(b"PK")
    with pytest.raises(fs.InputError, match=words):
        read(tmp_path)


@pytest.mark.parametrize("given", ["in/x.csv", "in/*.csv", "in", "x.csv", "*.csv"])
def test_folders_above_the_given_path_are_no_partitions(tmp_path, given):
    above = tmp_path / "program=legacy"
    (above / "in").mkdir(parents=True)
    for path in (above / "x.csv", above / "in/x.csv"):
        path.write_text("paragraph,field\nA:p,x\nB:p,x\n")
    assert read(above / given) == {("A", "p", "x"), ("B", "p", "x")}


def test_a_glob_skips_what_a_job_never_committed(tmp_path):
    job = tmp_path / "_nightly/job"
    committed = write(job / "day=1/part-0.parquet")
    aborted = pa.Table.from_pandas(usage_of([("ABORTED", "p", "x")]))
    attempt = write(job / "_temporary/0/attempt/part-1.parquet", aborted)
    write(job / "day=1/.spark-staging/part-2.parquet", aborted)
    for pattern in ("_nightly/job/**/*.parquet", "_nightly/job/**", "_nightly/*/*"):
        assert read(tmp_path / pattern) == set(ROWS)
    assert read(job / "_temporary/**/*.parquet") == {("ABORTED", "p", "x")}
    with pytest.raises(fs.InputError, match=r"part-1.parquet is output that a job never committed"):
        read([committed, attempt])  # as a shell expands the glob


@pytest.mark.parametrize(
    ("log", "parts"),
    [
        ("_delta_log/0.json", ""),
        ("_delta_log/0.json", "day=1"),
        (".hoodie/hoodie.properties", "day=1"),
        ("metadata/v1.metadata.json", "data/day=1"),
    ],
)
def test_a_table_with_deleted_rows_is_refused_however_it_is_named(tmp_path, log, parts):
    table = tmp_path / "table"
    files = [write(table / parts / f"{name}.parquet") for name in "ab"]
    (table / log).parent.mkdir()
    (table / log).write_text("{}")
    globs = [table / parts / "*.parquet", tmp_path / "**/*.parquet"]
    for given in (table, tmp_path, table / parts, files, *globs):
        with pytest.raises(fs.InputError, match="deleted rows"):
            read(given)
