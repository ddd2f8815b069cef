"""Public source trees, against GnuCOBOL's cross-reference and against mutation."""

import os
import random
import runpy
from pathlib import Path

import pytest
from cobol_trees import real_tree, rows

import factorscore as fs

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/extract.py"))
MUTANTS = int(os.environ.get("FACTORSCORE_MUTANTS", "60"))
NOISE = b""". ( ) " ' == : , - * *> 01 66 88 99999999999999999999 \xff \x00 \t \n COPY REPLACE BY OF
EXEC END-EXEC SQL CICS DLI PIC OCCURS REDEFINES RENAMES VALUE TYPE SECTION PROGRAM-ID. USING INTO
CORR FROM SELECT FD CALL ENTRY >>IF >>ELSE >>END-IF FETCH = DFHMDF PROC &""".split(b" ")


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("trees")
    return lambda name: real_tree(name, scratch)


@pytest.mark.parametrize("name", ["carddemo", "cobolcraft", "nist", "acas"])
def test_agreement_with_gnucobol(name, tree, tmp_path):
    truth = Path(os.environ.get("FACTORSCORE_TRUTH", "no-such-folder"), f"cobc-{name}.csv.gz")
    if not truth.is_file():
        pytest.skip(f"FACTORSCORE_TRUTH names no folder that holds {truth.name}")
    agreement = BENCHMARK["agreement"](fs.extract(tree(name), tmp_path), truth)
    assert min(agreement.values()) >= 0.995, agreement


def accesses_of(found, class_name):
    classes, usage = found.table("classes"), found.table("usage")
    members = classes["field"][classes["class"] == class_name]
    return usage[usage["field"].isin(members)].groupby("access")["program"].agg(set)


def test_carddemo(tree, tmp_path):
    found = fs.extract(tree("carddemo"), tmp_path)
    assert found.programs == 44
    account = accesses_of(found, "ACCOUNT-RECORD.ACCT-CURR-BAL")
    assert account["store"] == {"CBACT04C", "CBTRN02C", "COACTUPC", "COBIL00C", "CBIMPORT"}
    assert "COACTVWC" in account["read"]
    members = rows(found, "classes", "field", "class")
    assert (
        "CBSTM03A:CUSTOMER-RECORD.CUST-DOB-YYYYMMDD",
        "CUSTOMER-RECORD.CUST-DOB-YYYY-MM-DD",
    ) in members
    assert not [name for _, name in members if name.startswith(("CCDA-", "FUNC-CODES"))]


def test_genapp(tree, tmp_path):
    found = fs.extract(tree("genapp"), tmp_path)
    assert set(found.problem_counts) <= {"other-file"}
    layout = found.table("layout").merge(found.table("classes"), on=["field", "program"])
    for table in ("CUSTOMER", "MOTOR", "HOUSE", "ENDOWMENT", "COMMERCIAL"):
        columns = layout[layout["dataset"] == table]
        assert columns["program"].nunique() >= 2
        assert columns["class"].nunique() >= 6  # the house has the fewest columns
        assert columns["group"].str.contains(f"CA-{table}").any()


def mutated(data, chance):
    for _ in range(chance.choice([1, 4, 30])):
        at, other = (chance.randrange(len(data) + 1) for _ in range(2))
        length = chance.choice([1, 5, 80, 2000])
        noise = b" " + b" ".join(chance.choices(NOISE, k=chance.randint(1, 3))) + b" "
        new = chance.choice([b"", noise, noise * 40, data[other : other + length], noise.strip()])
        data = data[:at] + new + data[at + chance.choice([0, length]) :]
    return data[: chance.randrange(len(data) + 1)] if chance.random() < 0.1 else data


@pytest.mark.parametrize("name", ["carddemo", "genapp", "cobolcraft", "nist"])
def test_mutants_give_tables_and_no_traceback(name, tree, tmp_path):
    """Half of the other files are mutated too, so that joins and JCL meet mutants."""
    chance = random.Random(f"{name} {os.environ.get('FACTORSCORE_SEED', '0')}")
    original = tree(name)
    kinds = dict(rows(fs.extract(original, tmp_path / "original"), "files", "file", "content"))
    programs = sorted(file for file, kind in kinds.items() if kind == "program")
    source = tmp_path / "source"
    source.mkdir()
    for file in sorted(kinds.keys() - set(programs)):
        data = (original / file).read_bytes()
        (source / Path(file).name).write_bytes(
            mutated(data, chance) if chance.random() < 0.5 else data
        )
    for number, file in enumerate(chance.choices(programs, k=MUTANTS)):
        (source / f"{number}.cbl").write_bytes(mutated((original / file).read_bytes(), chance))

    found = fs.extract(source, tmp_path / "out", max_empty=1)
    assert "internal-error" not in found.problem_counts, str(found)
    explained = rows(found, "programs", "file") | rows(found, "problems", "file")
    assert {(f"{number}.cbl",) for number in range(MUTANTS)} <= explained
    assert found.table("classes")["field"].is_unique
    assert found.table("layout")["field"].is_unique
