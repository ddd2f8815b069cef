"""Nothing is lost in silence, and bad trees end quickly."""

import os

import pandas as pd
import pytest
from cobol_trees import extract, fields, problems, program, rows, write_tree

import factorscore as fs
from factorscore.cobol import state

GOOD = program("GOOD", "01 A PIC X.", "DISPLAY A.")


def test_each_problem_has_its_file_and_line(tmp_path):
    text = program(
        "P", "COPY GONE.\n01 A PIC X.", "DISPLAY A.\nCOPY STEPS.\nCALL 'ELSEWHERE'.\nCALL A."
    )
    files = {
        "P.cbl": text,
        "STEPS.cpy": "*> a comment\nMOVE A\nTO NOWHERE.",
        "old/P.cbl": program("P", "01 A PIC X.", "DISPLAY A."),
        "notes.txt": "Some prose.",
        "a.out": bytes(200),
    }
    found = extract(tmp_path, files)
    assert problems(found) == {
        ("missing-copybook", "P.cbl", 5, "GONE"),
        ("unresolved-name", "STEPS.cpy", 3, "NOWHERE"),
        ("unresolved-call", "P.cbl", 10, "ELSEWHERE"),
        ("unresolved-call", "P.cbl", 11, "A"),
        ("duplicate-program", "old/P.cbl", 2, "P"),
        ("other-file", "notes.txt", 1, None),
        ("binary-file", "a.out", 1, None),
    }
    assert rows(found, "programs", "program", "file") == {("P", "P.cbl"), ("P_2", "old/P.cbl")}
    assert "1 missing-copybook: GONE" in str(found)


def test_names_that_do_not_decode(tmp_path):
    text = program("P", "01 顧客 PIC X.", "DISPLAY 顧客.").encode("shift_jis")
    messages = extract(tmp_path, {"P": text}, max_empty=1).table("problems")["message"]
    assert messages.str.contains("`encoding`").any()
    assert fields(extract(tmp_path, {}, encoding="shift_jis")) == {"P:顧客.顧客"}


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"P.cbl": program("P", "COPY GONE.", "DISPLAY A.")}, "copybooks are missing: GONE"),
        ({"P.cbl": GOOD.encode("cp037")}, "`encoding`"),
        ({"P.cbl": GOOD.replace("PROGRAM-ID", "PROGRAM")}, "no PROGRAM-ID"),
        ({"P.cbl": ""}, "P.cbl"),
    ],
)
def test_it_fails_if_over_a_tenth_give_nothing(files, words, tmp_path):
    good = {f"G{n}": GOOD.replace("GOOD", f"G{n}") for n in range(8)}
    before = fields(extract(tmp_path, good))
    with pytest.raises(fs.InputError, match="1 of 9 programs gave nothing") as error:
        extract(tmp_path, files)
    assert words in str(error.value)
    assert "P.cbl" in set(pd.read_parquet(tmp_path / "out/problems.parquet")["file"])
    assert set(pd.read_parquet(tmp_path / "out/usage.parquet")["field"]) == before
    assert extract(tmp_path, {"GOOD": GOOD}).programs >= 9


@pytest.mark.parametrize(
    ("files", "options", "words"),
    [
        ({"README": "Prose."}, {}, "no COBOL program"),
        ({"P": GOOD.encode("cp037")}, {}, "`encoding`"),
        ({"P": GOOD}, {"only": "src/*"}, "matches `only`"),
        ({"P": GOOD}, {"encoding": "ebcdik"}, "no text encoding"),
        ({"P": GOOD}, {"encoding": "hex"}, "no text encoding"),
        ({"P": GOOD}, {"copybooks": "nowhere"}, "does not exist"),
        ({"P": GOOD}, {"max_empty": 10}, "from 0 to 1"),
        ({}, {}, "does not exist"),
    ],
)
def test_bad_arguments(files, options, words, tmp_path):
    with pytest.raises(fs.InputError, match=words):
        extract(tmp_path, files, **options)


def test_others_tables_are_not_overwritten(tmp_path):
    write_tree(tmp_path / "out", {"usage.parquet": "theirs"})
    with pytest.raises(fs.InputError, match="did not write"):
        extract(tmp_path, {"P": GOOD})
    assert (tmp_path / "out/usage.parquet").read_text() == "theirs"


def test_one_extraction_at_a_time(tmp_path):
    with state.locked(tmp_path / "out"), pytest.raises(fs.InputError, match="Another extraction"):
        extract(tmp_path, {"P": GOOD})


def test_recursive_copybooks(tmp_path):
    files = {"P": program("P", "COPY K.", "DISPLAY A B."), "K": "01 A PIC X.\nCOPY L."}
    found = extract(tmp_path, files | {"L": "01 B PIC X.\nCOPY K."})
    assert fields(found) == {"P:A.A", "P:B.B"}
    assert problems(found) == {("recursive-copybook", "L", 2, "K")}


def test_copybooks_that_double_at_each_level(tmp_path):
    files = {f"K{n}": f"COPY K{n + 1}.\nCOPY K{n + 1}." for n in range(40)}
    files |= {"K40": "01 A PIC X.", "P": program("P", "COPY K0.", "DISPLAY A."), "GOOD": GOOD}
    assert ("over-limit", "P", None, None) in problems(extract(tmp_path, files, max_empty=1))
    with pytest.raises(fs.InputError, match="copies more than"):
        extract(tmp_path, {})
    assert extract(tmp_path, {"K1": "01 A PIC X."}).programs == 2


def test_huge_lines_links_and_pipes(tmp_path):
    source = write_tree(tmp_path / "source", {"P": GOOD + "'" * 3_000_000})
    (source / "loop").symlink_to(source)
    (source / "self").symlink_to("self")
    os.mkfifo(source / "pipe")
    found = extract(tmp_path, {})
    assert fields(found) == {"GOOD:A.A"}
    assert rows(found, "problems", "kind", "file") == {
        ("over-limit", "P"),
        ("link-loop", "loop"),
        ("unreadable-file", "self"),
        ("other-file", "pipe"),
    }


def test_the_summary_cannot_steer_a_terminal(tmp_path):
    assert "\x1b" not in str(extract(tmp_path, {"P": GOOD + "CALL '\x1b[2J'.", "\x1b[1m": "x"}))


@pytest.mark.parametrize(
    "text",
    [
        "COPY K REPLACING ==" + "'A' " * 2000,
        "REPLACE ==" + "'A'\n" * 2000,
        "01 FILLER. 05 FILLER PIC X.\n" * 5000,
        "01 T PIC X(999999999)X(999999999). 01 U. 05 V OCCURS 999999999999999999 PIC X(99).",
        "EXEC SQL -- x\n" * 5000 + "END-EXEC.",
        "01 T. 05 S TYPE T. 05 Y LIKE Y. 66 Z RENAMES Z THRU NONE.",
    ],
    ids=["copy", "replace", "fillers", "sizes", "exec", "types"],
)
def test_odd_declarations_end(text, tmp_path):
    found = extract(
        tmp_path, {"P": program("P", f"01 A PIC X.\n{text}\n.", "DISPLAY A.")}, max_empty=1
    )
    assert found.programs == 1
