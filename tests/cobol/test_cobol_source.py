"""Formats, copybooks and directives are read as compilers read them."""

from pathlib import Path

import pytest
from cobol_trees import extract, fields, fixed, problems, program, rows
from hypothesis import given, settings
from hypothesis import strategies as st

import factorscore as fs
from factorscore.cobol.source.formats import clean

CASES = sorted((Path(__file__).parents[1] / "data/cobol").iterdir())
HEADER = """
    | IDENTIFICATION DIVISION.
    | PROGRAM-ID. P.
    | DATA DIVISION.
    | WORKING-STORAGE SECTION.
    | 01 R.
    |     05 A PIC X.
    |     05 B PIC X.
    |     05 LONG-NAME PIC X.
    | PROCEDURE DIVISION.
"""
AB = "01 R. 05 A PIC X. 05 B PIC X."


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_cases(case, tmp_path):
    found = fs.extract(case, tmp_path, encoding="cp037" if case.name == "ebcdic" else "utf-8")
    expected = (case / "uses.expected").read_text("utf-8").splitlines()
    assert rows(found, "usage", "program", "paragraph", "field") == {
        tuple(line.split()) for line in expected
    }
    assert set(found.problem_counts) <= {"other-file", "binary-file"}


@pytest.mark.parametrize(
    ("lines", "used"),
    [
        (["     DISPLAY LONG-", "-        NAME."], "LONG-NAME"),
        (["     DISPLAY LONG-", "* between", "", "-        NAME."], "LONG-NAME"),
        (["     DISPLAY 'A COPY B", "-        'B' A."], "A"),
        (["     DISPLAY A.", "D    DISPLAY B.", "/    DISPLAY B."], "A"),
        (["     DISPLAY A *> it's B", "     ."], "A"),
        (["     DISPLAY '*>' A."], "A"),
        (["     DISPLAY A,B; LONG-NAME."], "A B LONG-NAME"),
        (["     DISPLAY" + " " * 53 + "AB"], "A"),
        (["     DISPLAY 'あいうえおかきくけこさしすせそたちつてとなにぬね' A B"], "A"),
        (["     DISPLAY A", "     SKIP1", "     TITLE 'B'", "     B."], "A B"),
        ([" >>SOURCE FORMAT IS FREE", " " * 70 + "DISPLAY A."], "A"),
        (["$SET SOURCEFORMAT(VARIABLE)", "*DISPLAY B", " " * 70 + "DISPLAY A."], "A"),
        (["     EXEC SQL SELECT X -- it's :B", "     INTO :A FROM T END-EXEC."], "A"),
    ],
)
def test_fixed_format(lines, used, tmp_path):
    found = extract(tmp_path, {"P": fixed(HEADER) + "".join(f"      {x}\n" for x in lines)})
    assert fields(found) == {f"P:R.{name}" for name in used.split()}
    assert not problems(found)


def test_a_directive_in_a_literal_is_text(tmp_path):
    text = program("P", AB, "MOVE '   >>SOURCE FIXED' TO A.\nMOVE A TO B.")
    assert fields(extract(tmp_path, {"P": text})) == {"P:R.A", "P:R.B"}


def test_debug_lines_count_in_debugging_mode(tmp_path):
    mode = "| SOURCE-COMPUTER. X WITH DEBUGGING MODE.\n    | DATA"
    text = fixed(HEADER.replace("| DATA", mode)) + "      D    DISPLAY B.\n"
    assert fields(extract(tmp_path, {"P": text})) == {"P:R.B"}


def test_comment_entries_are_prose(tmp_path):
    entries = "| AUTHOR. O'BRIEN. DO NOT\n    |     COPY THIS PROGRAM. 01 X PIC X.\n    | DATA"
    found = extract(tmp_path, {"P": fixed(HEADER.replace("| DATA", entries) + "    |  DISPLAY A.")})
    assert (fields(found), problems(found)) == ({"P:R.A"}, set())


@pytest.mark.parametrize(
    ("encode", "encoding"),
    [
        (lambda text: text.replace("\n", "\r\n").encode() + b"\x1a", "utf-8"),
        (lambda text: text.replace("\n", "\r").lower().encode("utf-8-sig"), "utf-8"),
        (lambda text: text.encode("utf-16"), "utf-16"),
        (lambda text: text.replace("\n", "\x85").encode("cp037"), "cp037"),
        (lambda text: "".join(x.ljust(80) for x in text.split("\n")).encode("cp500"), "cp500"),
        (lambda text: text.encode() + b"      * \xff\x00\n           DISPLAY '\xe9'.", "utf-8"),
    ],
)
def test_files_as_systems_save_them(encode, encoding, tmp_path):
    text = fixed(HEADER + "    |     DISPLAY A.")
    found = extract(tmp_path, {"P": encode(text)}, encoding=encoding)
    assert (fields(found), problems(found)) == ({"P:R.A"}, set())


@pytest.mark.parametrize(
    ("book", "statement", "name"),
    [
        ("01 R. 05 OLD PIC X.", "COPY 'K.cpy' SUPPRESS REPLACING OLD BY NEW.", "R.NEW"),
        ("01 R. 05 OLD-1 PIC X.", "COPY K REPLACING ==OLD== BY ==NEW==.", "R.OLD-1"),
        ("01 R. 05 X-X PIC X.", "COPY K REPLACING LEADING ==X-== BY ==Y-==.", "R.Y-X"),
        ("01 R. 05 Q-Q PIC X.", "COPY K REPLACING TRAILING ==-Q== BY ====.", "R.Q"),
        ("01 R. 05 (T)-A PIC X.", "COPY K REPLACING ==(T)== BY ==WS==.", "R.WS-A"),
        ("01 R. 05 A-DATA-B PIC X.", "COPY K REPLACING //A-// BY //W-A-//..", "R.W-A-DATA-B"),
        ("01 R. 05 A,\n PIC X.", "COPY K REPLACING ==A PIC X== BY ==B PIC 9==.", "R.B"),
        ("01 A. 05 B PIC X.", "COPY K REPLACING A BY B, B BY C.", "B.C"),
        ("01 R. 05 A PIC X.", "REPLACE ==A== BY ==B==. COPY K. REPLACE OFF.", "R.B"),
        ("01 R. 05 A PIC X.", "REPLACE ==A== BY ==B==. REPLACE OFF. COPY K.", "R.A"),
        (
            "01 R. 05 A PIC X.",
            "REPLACE ==R== BY ==S==. REPLACE ALSO ==A== BY ==B==. COPY K. REPLACE LAST OFF.",
            "S.B",
        ),
        ("01 R. 05 A PIC X.", "EXEC SQL\n INCLUDE K\nEND-EXEC.", "R.A"),
        ("01 R. 05 A PIC X.", "++INCLUDE K", "R.A"),
        ("01 R. 05 A PIC X.", "-INC K", "R.A"),
        (". 05 A PIC X.", "01 R COPY K.", "R.A"),
        ("01 R. COPY L REPLACING ==:X:== BY ==:T:==.", "COPY K REPLACING ==:T:== BY ==W==.", "R.W"),
        ("01 R. COPY L REPLACING ==:X:== BY ==A==.", "COPY K REPLACING ==A== BY ==B==.", "R.A"),
    ],
)
def test_copying(book, statement, name, tmp_path):
    text = program("P", statement, f"DISPLAY {name.partition('.')[0]}.")
    found = extract(tmp_path, {"P": text, "K.cpy": book, "L.cpy": "05 :X: PIC X."})
    assert (fields(found), problems(found)) == ({f"P:{name}"}, set())


def test_librarian_statements_in_the_sequence_area(tmp_path):
    text = fixed(HEADER) + "-INC K\n       ++INCLUDE L\n"
    books = {"K": fixed("|     DISPLAY A."), "L": fixed("|     DISPLAY B.")}
    assert fields(extract(tmp_path, {"P": text, **books})) == {"P:R.A", "P:R.B"}


def test_the_nearest_copybook_is_taken_and_never_a_program(tmp_path):
    files = {
        "one/src/K.cbl": program("K", "COPY K.", "DISPLAY R."),
        "one/copy/K": "01 R. 05 NEAR PIC X.",
        "all/K.cpy": "01 R. 05 FAR PIC X.",
    }
    assert fields(extract(tmp_path, files)) == {"K:R.NEAR"}


def test_copybooks_in_other_folders(tmp_path):
    (tmp_path / "books").mkdir()
    (tmp_path / "books/K.cpy").write_text(AB)
    files = {"P": program("P", "COPY K.", "DISPLAY A.")}
    assert fields(extract(tmp_path, files, copybooks=tmp_path / "books")) == {"P:R.A"}


def test_a_bms_map_stands_in_for_its_copybook(tmp_path):
    bms = [
        "SIGNON  DFHMSD TYPE=&&SYSPARM,LANG=COBOL,".ljust(71) + "X",
        "               TIOAPFX=YES,EXTATT=YES",
        "MENU    DFHMDI SIZE=(24,80)",
        "        DFHMDF POS=(1,1),LENGTH=5,INITIAL='A, B'",
        "USER    DFHMDF POS=(1,7),LENGTH=8",
    ]
    procedure = "MOVE USERI TO USERO. EXEC CICS SEND MAP('MENU') END-EXEC."
    found = extract(
        tmp_path, {"SIGNON.bms": "\n".join(bms), "P": program("P", "COPY SIGNON.", procedure)}
    )
    layout = rows(found, "layout", "field", "offset", "size")
    assert {("P:MENUI.USERI", 19, 8), ("P:MENUO.USERO", 19, 8), ("P:MENUO.USERC", 15, 1)} <= layout


@pytest.mark.parametrize(
    ("define", "used", "is_undecided"),
    [({"v": 32}, "A", False), ({"V": 4}, "B", False), ({}, "A B", True)],
)
def test_conditional_compilation(define, used, is_undecided, tmp_path):
    procedure = ">>IF V >= 32\nDISPLAY A\n>>ELSE\nDISPLAY B\n>>END-IF\n"
    procedure += ">>IF W IS DEFINED\nDISPLAY R\n>>END-IF\n."
    found = extract(tmp_path, {"P": program("P", AB, procedure)}, define=define)
    assert fields(found) == {f"P:R.{name}" for name in used.split()}
    assert ("undecided-directive" in found.problem_counts) == is_undecided


def test_nested_programs_see_only_global_names(tmp_path):
    inner = program("INNER", "01 OWN PIC X.", "MOVE SEEN TO OWN HIDDEN.\nEND PROGRAM INNER.")
    outer = program("OUTER", "01 SEEN PIC X GLOBAL. 01 HIDDEN PIC X.", f"DISPLAY HIDDEN.\n{inner}")
    text = outer + "END PROGRAM OUTER.\n" + program("LAST", "01 Z PIC X.", "DISPLAY Z SEEN.")
    found = extract(tmp_path, {"P": text})
    assert rows(found, "usage", "program", "field") == {
        ("OUTER", "OUTER:HIDDEN.HIDDEN"),
        ("INNER", "OUTER:SEEN.SEEN"),
        ("INNER", "INNER:OWN.OWN"),
        ("LAST", "LAST:Z.Z"),
    }
    assert rows(found, "problems", "program", "subject") == {("INNER", "HIDDEN"), ("LAST", "SEEN")}


def test_nested_programs_of_one_name_stay_apart(tmp_path):
    inner = program("HOOK", AB, "DISPLAY A.\nEND PROGRAM HOOK.")
    found = extract(tmp_path, {name: program(name, "", f"CALL 'HOOK'.\n{inner}") for name in "PQ"})
    assert rows(found, "usage", "program", "paragraph", "field") == {
        ("HOOK", "P/(MAIN)", "HOOK:P/R.A"),
        ("HOOK", "Q/(MAIN)", "HOOK:Q/R.A"),
    }


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.lists(
        st.sampled_from([*" \t*-D'\">.A1あ", "      ", "\n", "EJECT", "AUTHOR.", "PROGRAM-ID"])
    )
)
def test_cleaning_keeps_every_lines_number(parts):
    text = "".join(parts)
    assert clean(text).text.count("\n") == text.count("\n")
