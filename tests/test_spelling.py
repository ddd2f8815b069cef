"""What an error message shows: flags for parameters, users' text as it is, and no credentials."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factorscore.cli.main import build_parsers
from factorscore.cli.spelling import as_flags
from factorscore.errors import without_secrets

OPTIONS = build_parsers()[1]["score"].options


@pytest.mark.parametrize(
    ("python", "command"),
    [
        ("`max_iter` is too low.", "--max-iter is too low."),
        ("Try `encoding='cp1252'`.", "Try --encoding cp1252."),
        ("It needs `overall=True`, (`seed`)", "It needs --overall, (--seed)"),
        ("Give `columns={'program': 'MY PGM'}`", "Give --columns 'program=MY PGM'"),
        ("Give `k=[30, 10]`", "Give --k 30 10"),
        ("Give `exclude=['A$', '-B']`", "Give --exclude 'A$' --exclude=-B"),
        ("Name a `corpus`.", "Name a CORPUS."),
        ("The run's `seed` and the workers' `k`", "The run's --seed and the workers' --k"),
    ],
)
def test_parameters_become_flags(python, command):
    assert as_flags(python, OPTIONS) == command


@pytest.mark.parametrize(
    "message",
    [
        "No option says `overall=False`, `out=None`, `client` or `k=os.getpid()`.",
        "See `factorscore score --help`.",
        "No table at data/`out`/usage.csv, nor at `seed`.csv.",
        "The headers are ['`k`', 'a `seed` b', \"it's `out` now\"].",
    ],
)
def test_other_text_stays(message):
    assert as_flags(message, OPTIONS) == message


@given(st.lists(st.sampled_from(["`seed`", "`k=3`", " ", "'", '"', "\\", "a", "."])).map("".join))
def test_quoted_text_stays_whatever_it_holds(text):
    assert as_flags(f"{text!r} is no `seed`.", OPTIONS) == f"{text!r} is no --seed."


def test_the_command_respells_its_own_words_only(cli, planted):
    assert "No table at `seed`." in cli("score", "`seed`")[2]
    assert "--count-drop is a share" in cli("score", planted, "--count-drop", "2")[2]
    assert "needs --overall." in cli("score", planted, "--require", "overall_auc>0")[2]


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("abfss://data@bank.dfs.core.windows.net/a", "abfss://data@bank.dfs.core.windows.net/a"),
        ("wasbs://data@bank.blob/a?sig=SECRET", "wasbs://data@bank.blob/a"),
        ("abfss://me:SECRET@data/a", "abfss://data/a"),
        ("https://SECRET@host/a.csv", "https://host/a.csv"),
        ("s3://KEY:SEC/RET@bucket/a", "s3://bucket/a"),
        ("simplecache::ftp://me:SEC@RET@host/a", "simplecache::ftp://host/a"),
        ("s3://bucket/me@home/a", "s3://bucket/me@home/a"),
    ],
)
def test_a_url_loses_its_credentials_and_nothing_else(url, shown):
    assert without_secrets(f"Cannot read {url} now") == f"Cannot read {shown} now"
