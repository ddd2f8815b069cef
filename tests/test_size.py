"""Large tables stay on the workers, and reach the client only in small pieces."""

import pickle

import numpy as np
import pandas as pd
import pytest

import factorscore as fs
from factorscore.models import ranges
from factorscore.models.fits import Peaks
from factorscore.pipeline import held
from factorscore.runtime.sizes import size_of
from factorscore.runtime.threads import Threads

PIECE_BYTES = 20_000


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(ranges, "MOST_IN_RANGE", 32)
    monkeypatch.setattr(held, "PIECE_BYTES", PIECE_BYTES)


def all_tables(result):
    tables = {}
    for owner in (result, *result.rounds):
        for name in owner.tables:
            frame = owner.table(name).to_pandas()
            tables[name] = frame.astype(dict.fromkeys(frame.select_dtypes("category"), "str"))
    return tables


def test_an_array_that_is_held_twice_counts_once():
    """Or Dask would spill states that fit."""
    numbers, values = np.arange(100), np.zeros(1000)
    states = [Peaks(numbers, values), {"before": Peaks(numbers, values.copy())}]
    assert size_of(states) == numbers.nbytes + 2 * values.nbytes


@pytest.mark.parametrize("place", ["one block", "cluster"], indirect=True)
def test_ranges_and_pieces_change_no_table(estate, place, request):
    whole = fs.score(fs.read_corpus(estate, **place))
    request.getfixturevalue("small_pieces")
    cut = fs.score(fs.read_corpus(estate, **place))
    assert len(ranges.factor_ranges(cut.rounds[0].factors)) > 1
    assert cut.rounds[0].scores == whole.rounds[0].scores
    expected = all_tables(whole)
    for name, table in all_tables(cut).items():
        pd.testing.assert_frame_equal(table, expected[name], obj=name)


def test_the_client_is_sent_a_few_numbers_for_each_factor(cli, tmp_path, small_pieces, monkeypatch):
    fs.generate("estate", tmp_path / "estate", programs=300)
    sent, pieces, fetch_all = {}, [], Threads.fetch_all

    def noting(runtime, nodes):
        values = fetch_all(runtime, nodes)
        if nodes[0].key[0] == "piece":
            pieces.append([len(pickle.dumps(value)) for value in values])
        else:
            sent.setdefault(nodes[0].key[0], []).append(len(pickle.dumps(values)))
        return values

    monkeypatch.setattr(Threads, "fetch_all", noting)
    out = tmp_path / "scores"
    assert cli("score", tmp_path / "estate", "--block-entries", 20_000, "--out", out)[0] == 0
    factors = fs.load(out).rounds[0].factors
    assert max(map(max, pieces)) < 2 * PIECE_BYTES and max(map(len, pieces)) <= held.PIECES_AT_ONCE
    # A block's fit, a file of the classes and the histograms of scores do not grow with the corpus.
    bounded = ("pack-fit", "read-table", "count-scores")
    for name, sizes in sent.items():
        assert name.startswith(bounded) or max(sizes) < 100 * factors, name
