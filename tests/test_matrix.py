"""What the matrix is: rows, columns, classes and exclusion."""

import dask.array as da
import pandas as pd
import pytest
import sparse
from support import cells, usage_of

import factorscore as fs

USAGE = usage_of(
    [
        ("A", "p", "A:R.X"),
        ("A", "p", "A:R.Y"),
        ("A", "q", "KEY"),
        ("B", "p", "B:R.X"),
        ("B", "p", "KEY"),
    ]
)


def classes_of(*pairs):
    return pd.DataFrame(pairs, columns=["field", "class", "program"][: len(pairs[0])])


@pytest.fixture(params=[100, 2], ids=["one block", "many blocks"])
def read(request):
    return lambda *tables, **options: fs.read_corpus(
        *tables, block_entries=request.param, **options
    )


def test_the_matrix_is_a_dask_array_of_sparse_ones(read):
    matrix = read(pd.concat([USAGE, USAGE])).matrix
    assert isinstance(matrix, da.Array) and isinstance(matrix.blocks[0].compute(), sparse.COO)
    assert matrix.shape == (3, 4) and list(matrix.compute().data) == [1] * 5


def test_members_merge_and_a_field_named_like_a_class_stays_apart(read):
    corpus = read(
        USAGE, classes_of(("A:R.X", "KEY"), ("A:R.Y", "KEY"), ("B:R.X", "KEY"), ("C:R.Z", "UNUSED"))
    )
    assert corpus.columns().values.tolist() == [["KEY", True, 2], ["KEY", False, 2]]
    assert (
        corpus.counts.programs,
        corpus.counts.joined_by_class,
        corpus.counts.joined_by_name,
    ) == (2, 1, 1)


def test_exclusion_takes_only_matching_members_and_is_counted(read):
    corpus = read(
        USAGE,
        classes_of(("A:R.X", "X"), ("B:R.X", "X")),
        exclude=["^B:", "KEY|Y", "NOTHING", "^X$"],
    )
    assert cells(corpus) == {("A", "p", "X")}
    assert corpus.counts.excluded == {"^B:": 1, "KEY|Y": 2, "NOTHING": 0, "^X$": 0}
    assert (corpus.counts.programs, corpus.counts.paragraphs, corpus.counts.joined_by_class) == (
        1,
        1,
        0,
    )


@pytest.mark.parametrize(
    ("members", "programs"),
    [
        ([("A:R.X", "X"), ("Y:R.X", "X"), ("Z:R.X", "X")], 3),
        ([("A:R.X", "X", "A"), ("Y:R.X", "X", "Q"), ("Z:R.X", "X", "Q")], 2),
        ([("A:R.X", "X"), ("NO-PROGRAM", "X")], 1),
    ],
)
def test_a_class_has_the_programs_of_its_unused_members(read, members, programs):
    assert (
        fs.score(read(USAGE.iloc[:1], classes_of(*members)), [(1, 1)]).rounds[0].median_programs
        == programs
    )


def test_program_scope_qualifies_usage_and_classes(read):
    usage = usage_of([("A", "p", "X"), ("A", "p", "WS-1"), ("B", "p", "X"), ("C", "p", "X")])
    corpus = read(
        usage,
        classes_of(("X", "ONE", "A"), ("X", "ONE", "B")),
        field_scope="program",
        exclude="^WS-",
    )
    assert cells(corpus) == {("A", "p", "ONE"), ("B", "p", "ONE"), ("C", "p", "C:X")}


def test_names_are_exact_text_after_trimming(read):
    fields = ["007", "7", "NA", "null", "é", "顧客番号", "a", "A", "A B"]
    corpus = read(
        usage_of([(" G ", "p\t", f"\u3000{name} \0\0") for name in fields] + [("G", "p", "7")])
    )
    assert cells(corpus) == {("G", "p", name) for name in fields} and corpus.counts.columns == len(
        fields
    )


def test_paragraphs_may_carry_their_program(read):
    usage = pd.DataFrame({"paragraph": ["A:p", "A :p:2", "B: p"], "field": "X"})
    assert cells(read(usage)) == {("A", "p", "X"), ("A", "p:2", "X"), ("B", "p", "X")}


@pytest.mark.parametrize(
    "counts",
    [
        [2, 0, 1, 0, 0],
        [0.5, 0.0, 1e-9, -0.0, 0],
        ["1,5", "0,0", "1.200", "0", "00"],
        [True, False, True, False, False],
    ],
)
def test_a_count_of_zero_is_no_use(read, counts):
    assert cells(read(USAGE.assign(count=counts))) == {("A", "p", "A:R.X"), ("A", "q", "KEY")}


@pytest.mark.parametrize("bad", [-1, None, float("nan"), "many"])
def test_other_counts_are_refused(bad):
    with pytest.raises(fs.InputError, match=r"1 row .*count.*paragraph='q'"):
        fs.read_corpus(USAGE.assign(count=[bad if i == 2 else type(bad or 1)(1) for i in range(5)]))


def test_wholly_blank_rows_are_skipped(read):
    assert cells(read(pd.concat([USAGE, usage_of([(None, "", " ")])]))) == cells(read(USAGE))


def test_a_field_under_two_classes_is_named(read):
    with pytest.raises(fs.InputError, match=r"'A:R.X' under two classes"):
        read(USAGE, classes_of(("A:R.X", "X"), ("B:R.X", "X"), ("A:R.X", "Y"))).persist()


def test_classes_that_match_nothing_are_refused(read):
    with pytest.raises(fs.InputError, match="None of the 1 fields of the classes table"):
        read(USAGE, classes_of(("a:r.x", "X"))).persist()
