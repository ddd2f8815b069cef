"""Aggregates of extracted COBOL, whose layout and links are known."""

import shutil

import pandas as pd
import pytest
from cobol.cobol_trees import real_tree
from test_aggregates import ALL, data, kinds, programs_of, users

import factorscore as fs


def fields(prefix, level):
    return "".join(f"{level} {prefix}-{n} PIC X(20).\n" for n in range(4))


COPYBOOKS = {
    "ORDREC": f"01 ORDER-REC.\n{fields('ORD', '05')}",
    "PRTLINE": f"01 PRINT-LINE.\n{fields('PRT', '05')}",
    "REQUEST": "01 REQUEST.\n05 RQ-CODE PIC X.\n05 RQ-USER PIC X.\n05 RQ-BODY PIC X(80).\n"
    f"05 RQ-CAR REDEFINES RQ-BODY.\n{fields('CAR', '10')}"
    f"05 RQ-HOME REDEFINES RQ-BODY.\n{fields('HOME', '10')}",
}
READ = "EXEC CICS READ FILE('ORDERS') INTO(ORDER-REC) RIDFLD(ORD-0) END-EXEC"
REWRITE = "EXEC CICS REWRITE FILE('ORDERS') FROM(ORDER-REC) END-EXEC"
PRINT = "DISPLAY PRINT-LINE\nEXEC CICS WRITE FILE('REPORT') FROM(PRINT-LINE) END-EXEC"
PROGRAMS = {
    "KEEPER": [READ, REWRITE, "DISPLAY CAR-1", PRINT],
    "VIEWER": [READ, "DISPLAY ORD-1", "DISPLAY RQ-CAR", PRINT],
    "CHANGER": [READ, "MOVE 'A' TO ORD-2", "DISPLAY HOME-1"],
    "PASSER": ["DISPLAY HOME-2"],
}


@pytest.fixture(scope="module")
def extracted(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    for name, text in COPYBOOKS.items():
        (source / f"{name}.cpy").write_text(text)
    copies = "".join(f"COPY {name}.\n" for name in COPYBOOKS)
    for name, statements in PROGRAMS.items():
        code = [*statements, "CALL 'ELSEWHERE' USING REQUEST"]
        (source / f"{name}.cbl").write_text(
            f"IDENTIFICATION DIVISION.\nPROGRAM-ID. {name}.\nDATA DIVISION.\n"
            f"WORKING-STORAGE SECTION.\n{copies}PROCEDURE DIVISION.\n"
            + "".join(f"STEP-{n}.\n{statement}.\n" for n, statement in enumerate(code))
        )
    fs.extract(source, out := tmp_path_factory.mktemp("extracted"))
    return out


@pytest.mark.parametrize("block_entries", [30, 1000])
def test_loads_are_reads_and_overlays_have_their_own_users(extracted, block_entries):
    result = fs.score(fs.read_corpus(extracted, block_entries=block_entries), ALL)
    access = programs_of(result, "ORDER-REC")["access"].to_dict()
    assert access == {"KEEPER": "store", "CHANGER": "write", "VIEWER": "read"}
    assert users(result)["RQ-CAR"] == {"KEEPER", "VIEWER"}
    assert users(result)["RQ-HOME"] == {"CHANGER", "PASSER"}
    assert kinds(result)["data"] == {"ORDER-REC"} and "PRINT-LINE" in kinds(result)["plumbing"]


def copy_without(extracted, table, folder):
    shutil.copytree(extracted, folder / "corpus", ignore=shutil.ignore_patterns(f"{table}.*"))
    return folder / "corpus"


@pytest.mark.parametrize("table", ["layout", "links"])
def test_owners_and_data_need_no_side_table(extracted, tmp_path, table):
    result = fs.score(copy_without(extracted, table, tmp_path), ALL)
    assert set(programs_of(result, "ORDER-REC").query("is_owner").index) == {"KEEPER"}
    assert "ORDER-REC" in kinds(result)["data"]


def test_a_layout_may_lack_columns_but_not_its_fields(extracted, tmp_path):
    corpus = copy_without(extracted, "layout", tmp_path)
    layout = pd.read_parquet(extracted / "layout.parquet")
    layout[["program", "field"]].to_parquet(corpus / "layout.parquet")
    assert "ORDER-REC" in kinds(fs.score(corpus, ALL))["data"]
    layout[["program"]].to_parquet(corpus / "layout.parquet")
    with pytest.raises(fs.InputError, match="needs the columns program and field"):
        fs.score(corpus, ALL)


def score_tree(name, folder):
    fs.extract(real_tree(name, folder), folder / "corpus")
    return fs.score(folder / "corpus", ALL)


def test_carddemo_has_each_record_once_and_the_accounts_owners(tmp_path):
    result = score_tree("carddemo", tmp_path)
    records = {"ACCOUNT-RECORD", "CUSTOMER-RECORD", "CARD-RECORD", "CARD-XREF-RECORD"}
    assert kinds(result)["data"] >= records | {"TRAN-RECORD", "SEC-USER-DATA"}
    for key in ("ACCT-CURR-BAL", "CUST-SSN", "CARD-CVV-CD", "XREF-CUST-ID", "TRAN-AMT"):
        assert sum(key in found for found in data(result).values()) == 1
    account = programs_of(result, "ACCOUNT-RECORD")
    owners = {"CBACT04C", "CBTRN02C", "COACTUPC", "COBIL00C", "CBIMPORT"}
    assert set(account.query("is_owner").index) == owners
    assert account["access"]["COACTVWC"] == "read"


def test_genapps_commarea_is_named_for_its_requests(tmp_path):
    result = score_tree("genapp", tmp_path)
    requests = {"CA-CUSTOMER-REQUEST", "CA-MOTOR", "CA-HOUSE", "CA-ENDOWMENT", "CA-COMMERCIAL"}
    assert kinds(result)["data"] >= requests and "DFHCOMMAREA" in kinds(result)["plumbing"]
