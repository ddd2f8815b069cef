"""Every row of a text table is read, or the error names the file and the line."""

import csv
import gzip
import io
import threading
import tracemalloc
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sample_tables import CASES, ROWS, read
from support import usage_of

import factorscore as fs
from factorscore.corpus.tables.discovery import find_files
from factorscore.corpus.tables.schema import USAGE, ReadOptions
from factorscore.corpus.tables.text import decoding, reader

ODD_ROWS = [*ROWS, ("NA", "null", "#x"), ("it's", "'q'", 'a "b", c; d'), ("café", "段落", "顧客")]
CSV = usage_of(ODD_ROWS).to_csv(index=False)
HEADER = "program,paragraph,field,note\n"


def with_separator(separator):
    return usage_of(ODD_ROWS).to_csv(index=False, sep=separator)


TEXT_FORMS = {
    "plain": CSV,
    "tabs": with_separator("\t"),
    "all quoted": usage_of(ODD_ROWS).to_csv(index=False, quoting=1),
    "excel": "\ufeffCross-reference, all programs\r\n\r\n"
    + with_separator(";").replace("\n", "\r\n"),
    "padded title": "Usage report,,\n,,\n" + CSV,
    "sep line": "sep=;\n" + with_separator(";"),
    "blank rows": "\n\n" + CSV.replace("\n", "\n\n,,\n"),
    "padded values": CSV.replace("007,", "007   , ").replace("program,", " PROGRAM ,"),
    "index column": usage_of(ODD_ROWS).to_csv(),
    "trailing separators": CSV.replace("\n", ",\n"),
    "joined files": CSV + CSV,
    "joined Excel files": 2 * ("\ufeff" + usage_of(ODD_ROWS).to_csv(index=False, quoting=1)),
    "separators after the rows only": CSV.replace("\n", ",,\n").replace("field,,", "field"),
    "no cell for the last column": CSV.replace("field\n", "field,note\n"),
    "blanks before quotes": usage_of(ODD_ROWS)
    .to_csv(index=False, quoting=1)
    .replace('","', '" ,   "'),
    "title with a quote": 'The "big report\n"All programs\n' + CSV,
    "converted from z/OS": CSV.replace("\n", "\x85"),
    "old mac": CSV.replace("\n", "\r"),
    "no last newline": CSV.rstrip(),
}


@pytest.mark.parametrize("form", TEXT_FORMS)
def test_text_tables_as_people_save_them(tmp_path, form):
    (tmp_path / "a.CSV").write_bytes(content := TEXT_FORMS[form].encode())
    (tmp_path / "b.tsv.gz").write_bytes(gzip.compress(content))
    assert read(tmp_path / "a.CSV") == read(tmp_path / "b.tsv.gz") == set(ODD_ROWS)


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("cp1252", "café"), ("shift_jis", "顧客"), ("utf-16", "é顧"), ("cp037", "ACCT")],
)
def test_other_encodings_need_saying(tmp_path, encoding, name):
    (path := tmp_path / "usage.csv").write_text(f"program,paragraph,field\nA,p,{name}\n", encoding)
    assert read(path, encoding=encoding) == {("A", "p", name)}
    with pytest.raises(fs.InputError, match=r"usage\.csv is not utf-8 text.*`encoding="):
        read(path)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no column 'paragraph'"),
        (CSV.partition("\n")[2], "no column 'paragraph'"),
        (CSV + "A,p,x,y\n", "as many cells as the header"),
        (CSV + "A,p\n", "1 row with a null or empty field"),
        (CSV + 'A,p,"x\nB,q,y\n', "quote"),
        (CSV + "A,p,x\n" * 30_000 + "A,p,x,y\n", "separator"),
    ],
    ids=["empty", "no header", "long row", "short row", "open quote", "late long row"],
)
def test_broken_text_tables_are_named(tmp_path, text, words):
    (tmp_path / "usage.csv").write_text(text)
    with pytest.raises(fs.InputError, match=rf"usage\.csv.*{words}"):
        read(tmp_path)


def test_blanks_before_a_quote_and_a_line_break_in_the_header():
    assert read(CASES / "padded-quotes.csv") == {("P", "INIT", "BAL"), ("P", "READ-NEXT", "BAL")}
    assert read(CASES / "header-line-break.csv") == {("P", "p", "x"), ("P", "q", "y")}


def test_z_os_ends_its_lines_with_next_line(tmp_path):
    (tmp_path / "usage.csv").write_bytes(f"{HEADER}A,p,x,\x85A,p,y,\x85".encode("cp037"))
    assert read(tmp_path, encoding="cp037") == {("A", "p", "x"), ("A", "p", "y")}
    (tmp_path / "usage.csv").write_bytes(f"{HEADER}A,p,x\x85y,\n".encode("latin-1"))
    assert read(tmp_path, encoding="latin-1") == {("A", "p", "x\x85y")}


def test_a_compressed_file_at_a_url_with_a_query(tmp_path):
    (tmp_path / "usage.csv.gz").write_bytes(gzip.compress(CSV.encode()))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            url = f"http://127.0.0.1:{server.server_port}/usage.csv.gz?signature=a/b.c"
            assert read(url) == set(ODD_ROWS)
        finally:
            server.shutdown()


STRAY_QUOTES = {
    "never closed": 'A,p,x,"unclosed\nA,p,y,n\n',
    "never closed, in the last row": 'A,p,x,"unclosed',
    "closed by the next quoted cell": 'A,p,x,"unclosed\nA,p,y,"fine"\n',
    "closed by an inch mark": 'A,p,x,"unclosed\nA,p,y\n\nA,p,z,5"\n',
    "closed past a page number": 'A,p,x,"open\nA,p,y,n\nPage 2\nA,p,y,n\nA,p,z,5"\n',
    "ditto marks": 'A,p,x,"\nA,p,y,n\nA,p,z,"\n',
    "ditto marks in adjacent rows": 'A,p,x,"\nA,p,z,"\n',
    "ditto marks around a page number": 'A,p,x, "\nPage 2\nA,p,y,n\nA,p,z, "\n',
    "ditto marks for a name": 'A,",x,n\nA,",y,n\n',
    "ditto marks in the first column": '",p,x,n\n",p,y,n\n',
    "text after the closing quote": 'A,p,x,"big" one\n',
    "one cell too many": "A,p,x,n,more\n",
}


@pytest.mark.parametrize("separator", ",\t")
@pytest.mark.parametrize("fault", STRAY_QUOTES)
def test_a_row_that_cannot_be_trusted_is_named_by_its_line(tmp_path, fault, separator):
    text = f'Title\n{HEADER}A,p,w,"two\nlines"\n\n{STRAY_QUOTES[fault]}'
    (tmp_path / "usage.csv").write_text(text.replace(",", separator))
    with pytest.raises(fs.InputError, match=r"usage\.csv, line 6: a (quote|row runs past)"):
        read(tmp_path)


@pytest.mark.parametrize("note", ["two\nlines", "one, two\nthree, four", "\nset off\n", '5"'])
@pytest.mark.parametrize("place", range(4))
def test_an_ordinary_note_is_read_in_any_column(tmp_path, note, place):
    rows = [["program", "paragraph", "field"], ["A", "p", "x"], ["A", "p", "y"]]
    with (tmp_path / "usage.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows([*row[:place], note, *row[place:]] for row in rows)
    assert read(tmp_path) == {("A", "p", "x"), ("A", "p", "y")}


def test_a_quote_inside_a_cell_is_text(tmp_path):
    (tmp_path / "usage.csv").write_text(f'{HEADER}A,p,5",say "hi\nA,p,a "b",3"\n')
    assert read(tmp_path) == {("A", "p", '5"'), ("A", "p", 'a "b"')}


@pytest.mark.parametrize("range_bytes", [1 << 30, 200_000])
@pytest.mark.parametrize("later_rows", [75_000, 200_000])
def test_an_unclosed_quote_far_into_a_file(tmp_path, monkeypatch, range_bytes, later_rows):
    monkeypatch.setattr(reader, "RANGE_BYTES", range_bytes)
    row = "PROG,para,x,n\n"
    text = HEADER + row * 25_000 + 'A,p,x,"unclosed\n' + row * later_rows
    (tmp_path / "usage.csv").write_text(text, newline="\r\n")
    with pytest.raises(fs.InputError, match=r"usage\.csv, line 25002: a quote is (never|not) clo"):
        read(tmp_path)


@pytest.mark.parametrize("rows_before", [-1, 0, 500])
def test_a_huge_line_is_refused_without_being_held(tmp_path, rows_before):
    text = "" if rows_before < 0 else HEADER + "A,p,x,n\n" * rows_before
    with (tmp_path / "usage.csv").open("w") as stream:
        stream.write(text)
        stream.truncate(400_000_000)
    (file,) = find_files([tmp_path / "usage.csv"], None)
    tracemalloc.start()
    try:
        with pytest.raises(fs.InputError, match=f"line {rows_before + 2}: the line is over 2 MB"):
            reader.split_text(file, "utf-8")[0].read(USAGE, ReadOptions())
        assert tracemalloc.get_traced_memory()[1] < 50_000_000
    finally:
        tracemalloc.stop()


def read_ranges(path, encoding, range_bytes, block_bytes):
    """Each range's fields."""
    (file,) = find_files([path], None)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reader, "RANGE_BYTES", range_bytes)
        patch.setattr(decoding, "BLOCK_BYTES", block_bytes)
        ranges = reader.split_text(file, encoding)
        tables = [each.read(USAGE, ReadOptions(encoding=encoding)) for each in ranges]
    return [table.columns["field"].to_pylist() for table in tables]


@pytest.mark.parametrize("encoding", ["utf-8", "cp037", "shift_jis"])
def test_a_large_file_is_shared_out_evenly(tmp_path, encoding):
    rows = [f'A,p,F{i:04d},"note\nB,q,y"\n' for i in range(1000)]
    (path := tmp_path / "usage.csv").write_text(HEADER + "".join(rows), encoding)
    ranges = read_ranges(path, encoding, range_bytes=3000, block_bytes=1000)
    assert [field for fields in ranges for field in fields] == [f"F{i:04d}" for i in range(1000)]
    assert len(ranges) == 8 and min(map(len, ranges)) > 115


@settings(max_examples=120)
@given(
    notes=st.lists(st.text('",\n é', max_size=7), min_size=3, max_size=12),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    range_bytes=st.integers(20, 90),
    block_bytes=st.integers(3, 60),
)
def test_ranges_read_what_one_task_reads(tmp_path, notes, quoting, range_bytes, block_bytes):
    text = io.StringIO()
    rows = [["A", "p", f"F{i:02d}", note] for i, note in enumerate(notes)]
    csv.writer(text, quoting=quoting).writerows(rows)
    (path := tmp_path / "usage.csv").write_bytes((HEADER + text.getvalue()).encode())
    outcomes = []
    for sizes in ((10_000, 10_000), (range_bytes, block_bytes)):
        try:
            ranges = read_ranges(path, "utf-8", *sizes)
            outcomes.append([field for fields in ranges for field in fields])
        except fs.InputError as error:
            assert "may be rows of their own" in str(error)
            outcomes.append(str(error))
        else:
            assert outcomes[-1] == [row[2] for row in rows]
    assert outcomes[0] == outcomes[1]


def test_workers_read_the_ranges(tmp_path, monkeypatch, cluster):
    monkeypatch.setattr(reader, "RANGE_BYTES", 300_000)
    rows = [(f"PROGRAM-{i % 7}", f"PARAGRAPH-{i % 99}", f"FIELD-{i}") for i in range(30_000)]
    usage_of(rows).assign(note="two\nlines").to_csv(tmp_path / "usage.csv", index=False)
    assert len(reader.split_text(find_files([tmp_path], None)[0], "utf-8")) == 5
    counts = fs.read_corpus(tmp_path, client=cluster.client).counts
    assert counts == fs.read_corpus(usage_of(rows)).counts
