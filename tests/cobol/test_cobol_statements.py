"""Storage, the access of each verb, and links."""

import pytest
from cobol_trees import accesses, extract, fields, problems, program, rows

DATA = """01 R. 05 A PIC 9. 88 IS-SET VALUE 1. 05 B PIC 9. 05 C PIC 9. 05 D PIC 9.
01 T. 05 E PIC 9 OCCURS 3 INDEXED BY I."""
FILE = {
    "select": "SELECT F ASSIGN TO UT-S-MASTER RECORD KEY K FILE STATUS D.",
    "files": "FD F BLOCK CONTAINS 1 RECORDING MODE F. 01 REC. 05 K PIC X. 05 V PIC X.",
}


@pytest.mark.parametrize(
    ("statement", "read", "written", "stored"),
    [
        ("MOVE A TO B E (C)", "AC", "BE", ""),
        ("MOVE FUNCTION MAX (A B) TO C (D : 1)", "ABD", "C", ""),
        ("MOVE LENGTH OF A TO B", "A", "B", ""),
        ("ADD A TO B ON SIZE ERROR DISPLAY C", "AC", "B", ""),
        ("ADD A TO B GIVING C ROUNDED", "AB", "C", ""),
        ("SUBTRACT A FROM B", "A", "B", ""),
        ("MULTIPLY A BY B", "A", "B", ""),
        ("DIVIDE A BY B GIVING C REMAINDER D", "AB", "CD", ""),
        ("COMPUTE A B = C * (D + 1)", "CD", "AB", ""),
        ("SET IS-SET TO TRUE", "", "A", ""),
        ("IF IS-SET OR B > C CONTINUE END-IF", "ABC", "", ""),
        ("EVALUATE A WHEN 1 MOVE 1 TO B WHEN C CONTINUE", "AC", "B", ""),
        ("INITIALIZE A REPLACING NUMERIC BY B", "B", "A", ""),
        ("ACCEPT A AT LINE B", "B", "A", ""),
        ("STRING A DELIMITED BY B INTO C WITH POINTER D", "AB", "CD", ""),
        ("UNSTRING A DELIMITED BY B INTO C COUNT IN D", "AB", "CD", ""),
        ("INSPECT A TALLYING E (I) FOR ALL B C FOR ALL D", "ABD", "EC", ""),
        ("INSPECT A REPLACING ALL B BY C", "BC", "A", ""),
        ("PERFORM VARYING A FROM B BY C UNTIL D = 1 END-PERFORM", "BCD", "A", ""),
        ("SEARCH E VARYING A WHEN B = 1 CONTINUE", "EB", "A", ""),
        ("CALL 'P' USING A BY CONTENT B RETURNING C", "B", "AC", ""),
        ("JSON GENERATE A FROM B COUNT IN C", "B", "AC", ""),
        ("READ F INTO A", "", "AKVD", ""),
        ("WRITE REC FROM A AFTER B", "B", "D", "KVA"),
        ("DELETE F", "K", "D", ""),
        ("EXEC CICS READ FILE('X') INTO(A) RIDFLD(B) RESP(C) END-EXEC", "B", "AC", ""),
        ("EXEC CICS REWRITE DATASET('X') FROM(A) LENGTH(B) END-EXEC", "B", "", "A"),
        ("EXEC CICS READNEXT FILE('X') INTO(A) RIDFLD(B) END-EXEC", "", "AB", ""),
        ("EXEC CICS FORMATTIME ABSTIME(A) TIME(B) END-EXEC", "A", "B", ""),
        ("EXEC CICS SEND TEXT FROM(A) ERASE END-EXEC", "A", "", ""),
        ("EXEC SQL SELECT A, B INTO :R.A :B, :C FROM T WHERE K = :D END-EXEC", "D", "ABC", ""),
        ("EXEC SQL UPDATE T SET X = :A WHERE K = :B END-EXEC", "B", "", "A"),
        ("EXEC SQL INSERT INTO T VALUES (:A, :B) END-EXEC", "", "", "AB"),
        ("EXEC SQL SET :A = :B + 1 END-EXEC", "B", "A", ""),
        ("EXEC DLI GU USING PCB(A) SEGMENT(S) INTO(B) WHERE(D = C) END-EXEC", "AC", "B", ""),
        ("EXEC DLI REPL USING PCB(A) SEGMENT(S) FROM(B) END-EXEC", "A", "", "B"),
        ("MOVE 'ISRT' TO A CALL 'CBLTDLI' USING A B C D", "D", "AB", "C"),
    ],
)
def test_access(statement, read, written, stored, tmp_path):
    found = extract(tmp_path, {"P": program("P", DATA, f"{statement}.", **FILE)})
    expected = {"read": read, "write": written, "store": stored}
    assert accesses(found) == {name: kind for kind, names in expected.items() for name in names}
    assert not problems(found)


def test_named_is_what_the_statement_wrote(tmp_path):
    procedure = "P1. DISPLAY T. P2. IF IS-SET CONTINUE. P3. DISPLAY B OF R."
    found = extract(tmp_path, {"P": program("P", DATA, procedure)})
    assert rows(found, "usage", "paragraph", "field", "named") == {
        ("P1", "P:T.E", "T"),
        ("P2", "P:R.A", None),
        ("P3", "P:R.B", "B"),
    }


def test_add_corresponding_pairs_only_numbers(tmp_path):
    data = "01 R. 05 N PIC 9. 05 X PIC X. 01 S. 05 N PIC 9. 05 X PIC X."
    found = extract(tmp_path, {"P": program("P", data, "ADD CORR R TO S.")})
    assert rows(found, "usage", "field", "access") == {("P:R.N", "read"), ("P:S.N", "write")}


def test_a_screen_stands_for_its_data(tmp_path):
    screen = """SCREEN SECTION. 01 S. 05 LINE 1 COL 2 PIC 9 FOREGROUND-COLOR 2 BLINK FROM A.
    05 PIC 9 USING B."""
    used = accesses(extract(tmp_path, {"P": program("P", f"{DATA} {screen}", "ACCEPT S.")}))
    assert (used["A"], used["B"]) == ("read", "write")


def test_fields_of_one_name_stay_apart(tmp_path):
    data = "01 R. 05 G. 10 A PIC X. 05 H. 10 A PIC X. 05 A_2 PIC X. 01 R. 05 A PIC X. 05 Z PIC X."
    found = extract(tmp_path, {"P": program("P", data, "DISPLAY G H A_2 R.\nDISPLAY Z.")})
    assert fields(found) == {"P:R.A", "P:R.A_2", "P:R.A_2_2", "P:R_2.Z"}
    assert found.problem_counts == {"ambiguous-name": 1}


def test_storage(tmp_path):
    data = """78 N VALUE 3.
    01 POINT TYPEDEF. 05 PX PIC 99.
    01 R.
       05 SIGNED PIC S9(3)V99 SIGN LEADING SEPARATE.
       05 PACKED PIC S9(7)V99 COMPUTATIONAL-3.
       05 WORDS COMP. 10 HALF PIC S9(4). 10 DOUBLE-WORD PIC 9(10).
       05 EDITED PIC $$,$$9.99CR.
       05 OVER REDEFINES EDITED. 10 LEFT-PART PIC XX. 10 RIGHT-PART PIC X(N).
       05 ROWS OCCURS 1 TO N DEPENDING ON HALF. 10 CELL PIC N(2).
       05 ALIGNED PIC S9(9) BINARY SYNC.
       05 PLACE TYPE TO POINT.
       05 REAL-NUMBER COMP-2."""
    found = extract(tmp_path, {"P": program("P", data, "DISPLAY R.")})
    assert rows(found, "layout", "field", "group", "offset", "size", "occurs") == {
        ("P:R.SIGNED", None, 0, 6, 1),
        ("P:R.PACKED", None, 6, 5, 1),
        ("P:R.HALF", "WORDS", 11, 2, 1),
        ("P:R.DOUBLE-WORD", "WORDS", 13, 8, 1),
        ("P:R.EDITED", None, 21, 11, 1),
        ("P:R.LEFT-PART", "OVER", 21, 2, 1),
        ("P:R.RIGHT-PART", "OVER", 23, 3, 1),
        ("P:R.CELL", "ROWS", 32, 4, 3),
        ("P:R.ALIGNED", None, 44, 4, 1),
        ("P:R.PX", "PLACE", 48, 2, 1),
        ("P:R.REAL-NUMBER", None, 50, 8, 1),
    }


def test_links_are_resolved_through_constants(tmp_path):
    data = f"""{DATA}
    01 LIT-FILE PIC X(8) VALUE 'ACCTDAT '. 01 LIT-NEXT PIC X(8) VALUE 'SECOND'. 01 PGM PIC X(8).
    01 MENU. 05 TEXTS. 10 PIC X(4) VALUE 'Add'. 10 PIC X(4) VALUE 'ADDP'.
                       10 PIC X(4) VALUE 'End'. 10 PIC X(4) VALUE 'ENDP'.
       05 REDEFINES TEXTS. 10 OPT OCCURS 2. 15 OPT-TEXT PIC X(4). 15 OPT-PGM PIC X(4)."""
    procedure = """P1. MOVE 'FIRST' TO PGM. P2. MOVE LIT-NEXT TO PGM. P3. CALL PGM USING T.
    P4. EXEC CICS XCTL PROGRAM(OPT-PGM (A)) END-EXEC.
    P5. EXEC CICS WRITE FILE(LIT-FILE) FROM(R) END-EXEC. READ F.
    P6. EXEC SQL DELETE FROM S.T1 WHERE K IN (SELECT K FROM T2) END-EXEC.
        EXEC CICS START TRANSID('TX01') END-EXEC."""
    csd = "DEFINE FILE(ACCTDAT) GROUP(G)\n DSNAME(PROD.ACCT)\nDEFINE TRANSACTION(TX01) PROGRAM(P)"
    found = extract(tmp_path, {"P": program("P", data, procedure, **FILE), "csd.txt": csd})
    assert rows(found, "links", "paragraph", "kind", "target", "record", "access") == {
        ("P3", "call", "FIRST", "T", None),
        ("P3", "call", "SECOND", "T", None),
        ("P4", "xctl", "ADDP", None, None),
        ("P4", "xctl", "ENDP", None, None),
        ("P5", "file", "PROD.ACCT", "R", "store"),
        ("P5", "file", "MASTER", "REC", "read"),
        ("P6", "table", "T1", None, "store"),
        ("P6", "table", "T2", None, "read"),
        ("P6", "start", "P", None, None),
    }
    assert ("P:R.A", "PROD.ACCT") in rows(found, "layout", "field", "dataset")


@pytest.mark.parametrize(
    ("jcl", "dataset"),
    [
        ("//S EXEC PGM=P\n//MASTER DD DISP=SHR, remark\n//  DSN=A.B(+1)", "A.B"),
        ("// SET Q=PROD\n//S EXEC PGM=P\n//MASTER DD DSN=&Q..B", "PROD.B"),
        ("//S EXEC PGM=P\n//MASTER DD DSN=&&T", "JOB:&&T"),
        ("//S EXEC PGM=DFSRRC00,PARM='BMP,P,PSB'\n//MASTER DD DSN=A.B", "A.B"),
        ("//S EXEC PGM=IKJEFT01\n//MASTER DD DSN=A.B\n//SYSTSIN DD *\n RUN PROGRAM(P)", "A.B"),
        ("//R PROC Q=X\n//S EXEC PGM=P\n//MASTER DD DSN=&Q..B\n// PEND\n//G EXEC R,Q=Y", "Y.B"),
        (
            "//R PROC\n//S EXEC PGM=P\n//MASTER DD DSN=A\n// PEND\n//G EXEC R\n//S.MASTER DD DSN=B",
            "B",
        ),
        ("//S EXEC PGM=MAIN\n//MASTER DD DSN=A.B\n//T EXEC PGM=OTHER\n//MASTER DD DSN=C", "A.B"),
        ("//S EXEC PGM=P\n//MASTER DD DSN=A.P\n DEFINE PATH (NAME(A.P) -\n PATHENTRY(A.B))", "A.B"),
    ],
)
def test_jcl_names_the_dataset(jcl, dataset, tmp_path):
    files = {
        "P": program("P", DATA, "READ F.", **FILE),
        "MAIN": program("MAIN", "", "CALL 'P'."),
        "OTHER": program("OTHER", DATA, "DISPLAY A."),
        "JOB": f"//JOB JOB\n{jcl}\n",
    }
    links = rows(extract(tmp_path, files), "links", "kind", "target")
    assert links == {("call", "P"), ("file", dataset)}
