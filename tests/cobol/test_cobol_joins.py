"""Fields of different programs are joined on evidence, and on nothing less."""

import pytest
from cobol_trees import classes, extract, program, rows

ACCOUNT = "05 ACCT-ID PIC 9(5). 05 ACCT-NAME PIC X(20). 05 ACCT-BALANCE PIC S9(7) COMP-3."
OTHER_NAMES = "05 NUM PIC X(5). 05 HOLDER PIC X(20). 05 AMOUNT PIC S9(7) COMP-3."
PAIRED = {
    frozenset({"P:R.ACCT-ID", "Q:S.NUM"}),
    frozenset({"P:R.ACCT-NAME", "Q:S.HOLDER"}),
    frozenset({"P:R.ACCT-BALANCE", "Q:S.AMOUNT"}),
}


def reasons(found):
    return {reason for (reason,) in rows(found, "classes", "reason")}


def with_file(name, dd, record, procedure, data=""):
    return program(name, data, procedure, select=f"SELECT F ASSIGN {dd}.", files=f"FD F. {record}")


def two_files(first, second):
    return {
        "P": with_file("P", first, f"01 R. {ACCOUNT}", "WRITE R."),
        "Q": with_file("Q", second, "01 BUF PIC X(29).", "READ F INTO S.", f"01 S. {OTHER_NAMES}"),
    }


def test_one_field_of_one_copybook(tmp_path):
    files = {
        "K.cpy": "01 :T:-REC. 05 :T:-ID PIC X. 05 :T:-UNUSED PIC X.",
        "P": program("P", "COPY K REPLACING ==:T:== BY ==IN==.", "ACCEPT IN-ID."),
        "Q": program("Q", "COPY K REPLACING ==:T:== BY ==WS==. 01 Z PIC X.", "DISPLAY Z."),
    }
    assert rows(extract(tmp_path, files), "classes", "field", "class", "program", "reason") == {
        ("P:IN-REC.IN-ID", "IN-REC.IN-ID", "P", "copybook"),
        ("Q:WS-REC.WS-ID", "IN-REC.IN-ID", "Q", "copybook"),
    }
    assert not classes(extract(tmp_path, files, no_class="k*"))


def test_constants_join_nothing(tmp_path):
    files = {
        "TITLES": "01 T. 05 TEXTS PIC XX VALUE 'AB'. 05 LETTER REDEFINES TEXTS PIC X OCCURS 2.",
        "MIXED": "01 M. 05 LIMIT-OF PIC 9 VALUE 5. 05 TOTAL PIC 9 VALUE 0.",
        "P": program("P", "COPY TITLES. COPY MIXED.", "DISPLAY T M. ADD 1 TO TOTAL."),
        "Q": program("Q", "COPY TITLES. COPY MIXED.", "DISPLAY M. CALL 'X' USING T."),
    }
    assert classes(extract(tmp_path, files)) == {frozenset({"P:M.TOTAL", "Q:M.TOTAL"})}


def test_a_copybook_twice_in_a_record_gives_two_classes(tmp_path):
    data = "01 R. COPY K REPLACING ==:T:== BY ==HOME==. COPY K REPLACING ==:T:== BY ==WORK==."
    files = {name: program(name, data, "ACCEPT R.") for name in "PQ"}
    assert classes(extract(tmp_path, files | {"K": "05 :T:-CITY PIC X."})) == {
        frozenset({"P:R.HOME-CITY", "Q:R.HOME-CITY"}),
        frozenset({"P:R.WORK-CITY", "Q:R.WORK-CITY"}),
    }


def job(first, second):
    steps = f"//A EXEC PGM=P\n//{first}\n//B EXEC PGM=Q\n//{second}\n"
    return {"J.jcl": f"//J JOB\n{steps}"}


@pytest.mark.parametrize(
    ("files", "is_joined"),
    [
        (two_files("ACCTS", "ACCTS"), True),
        (two_files("OUTFILE", "INFILE") | job("OUTFILE DD DSN=A.B", "INFILE DD DSN=A.B"), True),
        (two_files("ACCTS", "ACCTS") | job("ACCTS DD DSN=A.B", "ACCTS DD DSN=A.C"), False),
        (two_files("ONE", "TWO") | job("ONE DD DSN=A.WORK", "TWO DD DSN=A.WORK"), False),
        (two_files("SORTWK01", "SORTWK01"), False),
        (two_files("WORK-FILE", "WORK-FILE"), False),
        (two_files("'out.tmp'", "'out.tmp'"), False),
    ],
)
def test_one_file(files, is_joined, tmp_path):
    found = extract(tmp_path, files)
    assert (classes(found), reasons(found)) == ((PAIRED, {"file"}) if is_joined else (set(), set()))


def test_a_cics_file_and_a_batch_file(tmp_path):
    command = "EXEC CICS READ FILE('ACCTDAT') INTO(S) END-EXEC."
    files = two_files("MASTER", "") | job("MASTER DD DSN=A.B", "X DD DUMMY")
    files["Q"] = program("Q", f"01 S. {OTHER_NAMES}", command)
    files["CSD"] = "DEFINE FILE(ACCTDAT) DSNAME(A.B)"
    found = extract(tmp_path, files)
    assert classes(found) == PAIRED
    assert rows(found, "joins", "reason", "evidence") == {("file", "A.B")}


def test_records_of_different_kinds_in_one_file(tmp_path):
    header = "01 H. 05 RUN-NUMBER PIC 9(5). 05 RUN-DATE PIC X(8). 05 RUN-TITLE PIC X(16)."
    files = {
        "P": with_file("P", "ACCTS", f"{header} 01 R. {ACCOUNT}", "WRITE H. WRITE R."),
        "Q": with_file("Q", "ACCTS", "01 S. 05 ACCT-ID PIC 9(5). 05 PIC X(24).", "READ F."),
    }
    assert classes(extract(tmp_path, files)) == {frozenset({"P:R.ACCT-ID", "Q:S.ACCT-ID"})}


def test_a_call(tmp_path):
    files = {
        "P": program("P", f"01 R. {ACCOUNT}", "CALL 'Q' USING BY CONTENT 'GET' BY REFERENCE R."),
        "Q": program(
            "Q", "", "ACCEPT S.", linkage=f"01 OP PIC XXX. 01 S. {OTHER_NAMES}", using="OP S"
        ),
    }
    found = extract(tmp_path, files)
    assert (classes(found), reasons(found)) == (PAIRED, {"call"})


def test_a_commarea(tmp_path):
    link = "EXEC CICS LINK PROGRAM('Q') COMMAREA(R) END-EXEC."
    files = {
        "P": program("P", f"01 R. {ACCOUNT}", link),
        "Q": program("Q", "", "ACCEPT NUM.", linkage=f"01 DFHCOMMAREA. {OTHER_NAMES}"),
    }
    found = extract(tmp_path, files)
    assert frozenset({"P:R.ACCT-ID", "Q:DFHCOMMAREA.NUM"}) in classes(found)
    assert reasons(found) == {"commarea"}


@pytest.mark.parametrize(
    ("first", "second", "parameter"),
    [
        (f"01 R. {ACCOUNT}", f"01 R. {OTHER_NAMES}", "01 S PIC X(29)."),
        ("01 R PIC X(200).", "01 R PIC X(200).", "01 S PIC X(200)."),
        (
            "01 R. 05 BIRTH-DATE PIC X(8).",
            "01 R. 05 DUE-DATE PIC X(8).",
            "01 S. 05 LK-DATE PIC X(8).",
        ),
    ],
)
def test_nothing_joins_through_a_buffer_or_a_utility(first, second, parameter, tmp_path):
    files = {
        "P": program("P", first, "CALL 'LOG' USING R."),
        "Q": program("Q", second, "CALL 'LOG' USING R."),
        "LOG": program("LOG", "", "DISPLAY S.", linkage=parameter, using="S"),
    }
    assert not classes(extract(tmp_path, files))


def test_one_sql_column(tmp_path):
    cursor = "EXEC SQL DECLARE C CURSOR FOR SELECT A.ID, A.NAME, BAL FROM X.ACCT A END-EXEC."
    insert = "INSERT INTO ACCT (BAL, SINCE, NAME, ID) VALUES (:AMOUNT, NOW(), :HOLDER, :S.NUM)"
    files = {
        "P": program("P", f"01 R. {ACCOUNT} {cursor}", "EXEC SQL FETCH C INTO :R END-EXEC."),
        "Q": program("Q", f"01 S. {OTHER_NAMES}", f"EXEC SQL {insert} END-EXEC."),
    }
    found = extract(tmp_path, files)
    assert (classes(found), reasons(found)) == (PAIRED, {"sql"})


def test_two_fields_of_a_record_never_merge(tmp_path):
    update = "EXEC SQL UPDATE T SET ID = :NEW-ID WHERE ID = :OLD-ID END-EXEC."
    files = {
        "P": program("P", "01 R. 05 OLD-ID PIC 9. 05 NEW-ID PIC 9.", update),
        "Q": program("Q", "01 K PIC 9.", "EXEC SQL SELECT ID INTO :K FROM T END-EXEC."),
    }
    assert classes(extract(tmp_path, files)) == {frozenset({"P:R.NEW-ID", "Q:K.K"})}


def test_a_work_field_does_not_join_its_columns(tmp_path):
    def selecting(name, *columns):
        statements = [f"EXEC SQL SELECT {each} INTO :N FROM T END-EXEC." for each in columns]
        return program(name, "01 N PIC 9.", " ".join(statements))

    files = {
        "P": selecting("P", "AGE", "PAY"),
        "Q": selecting("Q", "AGE"),
        "R": selecting("R", "PAY"),
    }
    assert not classes(extract(tmp_path, files))


@pytest.mark.parametrize(
    ("second", "count"),
    [
        (f"01 WS-ACCT. {ACCOUNT.replace('ACCT-', 'W-').replace('BALANCE', 'BAL-ANCE')}", 3),
        (f"01 HELD. {ACCOUNT}", 3),
        (f"01 ACCT-RECORD. {OTHER_NAMES}", 0),
        (f"01 LOAN-RECORD. {ACCOUNT.replace('ACCT', 'LOAN')}", 0),
        (f"01 ACCT-RECORD. {ACCOUNT.replace('X(20)', 'X(21)')}", 0),
    ],
)
def test_the_same_layout(second, count, tmp_path):
    files = {
        "K": f"01 ACCT-REC. {ACCOUNT}",
        "P": program("P", "COPY K.", "ACCEPT ACCT-REC."),
        "Q": program("Q", second, f"ACCEPT {second.split()[1]}"),
    }
    found = extract(tmp_path, files)
    assert len(classes(found)) == count
    assert reasons(found) <= {"layout"}


def test_cloned_work_areas_are_not_joined(tmp_path):
    data = "01 WS-WORK. 05 WS-I PIC 99. 05 WS-EOF PIC X. 05 WS-TEXT PIC X(80)."
    files = {name: program(name, data, "INITIALIZE WS-WORK.") for name in "PQ"}
    assert not classes(extract(tmp_path, files))


def test_classes_of_one_name_stay_apart(tmp_path):
    files = {"K": "01 R. 05 A PIC X.", "L": "01 R. 05 A PIC 99."}
    for name, book in zip("PQRST", "KKKLL", strict=True):
        files[name] = program(name, f"COPY {book}.", "ACCEPT A.")
    named = rows(extract(tmp_path, files), "classes", "program", "class")
    assert named == {*((name, "R.A") for name in "PQR"), ("S", "R_2.A"), ("T", "R_2.A")}


def test_a_control_record_is_not_joined_to_the_details_of_its_file(tmp_path):
    control = "01 H. 05 CONTROL-ID PIC 9(5). 05 CONTROL-DATE PIC X(8). 05 CONTROL-TEXT PIC X(16)."
    files = {
        "K": f"01 R. {ACCOUNT}",
        "P": with_file("P", "ACCTS", f"{control} COPY K.", "WRITE H. WRITE R."),
        "Q": with_file("Q", "ACCTS", "COPY K.", "READ F."),
    }
    assert reasons(extract(tmp_path, files)) == {"copybook"}


@pytest.mark.parametrize("names", [("SORT-REC", "S", "S"), ("SYS-{}-REC", "SYS-10", "SYS-20")])
def test_records_with_no_common_subject_are_not_joined(names, tmp_path):
    record, *prefixes = names
    files = {}
    for name, prefix in zip("PQ", prefixes, strict=True):
        own = record.format(prefix[-2:])
        files[name] = program(
            name, f"01 {own}. {ACCOUNT.replace('ACCT', prefix)}", f"ACCEPT {own}."
        )
    assert not classes(extract(tmp_path, files))
