"""Sums that go through shards."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from support import usage_of_matrix

import factorscore as fs
from factorscore.models.registry import find_model
from factorscore.pipeline.residual import Residual
from factorscore.runtime import groups
from factorscore.runtime.chains import run_stages
from factorscore.runtime.pools import Inbox, Outbox, Pool, pooled, sum_shard
from factorscore.runtime.sizes import size_of
from factorscore.runtime.threads import Threads

HEIGHT = 300


def exchange(states, cuts, shards):
    """The totals that each block gets, when the blocks are grouped at these cuts."""
    runs = [run for run in np.split(np.arange(len(states)), cuts) if len(run)]
    outboxes, requests = [Outbox() for _ in runs], {}
    for outbox, run in zip(outboxes, runs, strict=True):
        requests |= {block: outbox.take(block, states[block]) for block in run.tolist()}
    parcels = [outbox.parcels(shards) for outbox in outboxes]
    replies = [sum_shard(of_shard) for of_shard in zip(*parcels, strict=True)]
    totals = []
    for run, of_group in zip(runs, zip(*replies, strict=True), strict=True):
        inbox = Inbox(of_group)
        totals += [inbox.deliver(requests[block]).totals for block in run]
    return totals


@settings(max_examples=15)
@given(st.integers(0, 2**32), st.sets(st.integers(1, 6)), st.integers(1, 5))
def test_totals_are_right_and_the_same_bits_for_any_groups_and_shards(seed, cuts, shards):
    rng = np.random.default_rng(seed)
    has = rng.random((7, HEIGHT)) < rng.random((7, 1))
    dense = rng.random((7, HEIGHT, 2), np.float32) * has[:, :, None]
    square = rng.random((7, HEIGHT, HEIGHT), np.float32) * has[:, :, None] * has[:, None, :]
    square[square < 0.9] = 0
    states = []
    for block, numbers in enumerate(map(np.flatnonzero, has)):
        summed = Pool(numbers, dense[block, numbers], wanted=numbers[::2])
        largest = Pool(numbers, dense[block, numbers], combine=np.maximum)
        gram = Pool(numbers, sp.csr_array(square[block, numbers]), own_numbers=numbers)
        states.append(pooled(None, summed, largest, gram))

    alone, split = exchange(states, [], 1), exchange(states, sorted(cuts), shards)
    for rows, (summed, largest, gram), others in zip(has, alone, split, strict=True):
        np.testing.assert_allclose(summed, dense.sum(0)[rows][::2], rtol=1e-5)
        np.testing.assert_array_equal(largest, dense.max(0)[rows])
        np.testing.assert_allclose(gram.toarray(), (square.sum(0) * rows)[rows], rtol=1e-5)
        np.testing.assert_array_equal(others[0], summed)
        np.testing.assert_array_equal(others[1], largest)
        assert (others[2] != gram).nnz == 0


@pytest.mark.parametrize(("sent", "shards"), [(0, 2), (2_500_000, 5), (10**9, 32)])
def test_larger_pools_get_more_shards(sent, shards):
    front = groups.Front(None, [], [None] * 32, [], 0, shard_count=6)
    assert front.suited_to(groups.News("", sent)).shard_count == shards


def columns_of_owners(X, block_entries):
    corpus = fs.read_corpus(usage_of_matrix(X, programs=40), block_entries=block_entries)
    with Threads() as runtime:
        layouts = runtime.fetch_all(corpus.blocks(runtime).layouts)
    return [layout.shared_ids[layout.owned[: layout.shared]] for layout in layouts]


def test_columns_that_are_used_together_have_one_owner():
    """Or every block would have to know every factor."""
    record = np.arange(400) % 2
    owned = columns_of_owners(np.repeat(record[:, None] == [0, 1], 30, axis=1), 3100)
    assert len(owned) == 4 and sum(map(len, owned)) == 60
    assert set(map(len, owned)) <= {0, 30, 60}


def test_shared_columns_have_one_owner_each_and_the_blocks_own_alike():
    owned = columns_of_owners(np.random.default_rng(0).random((15_000, 3000), "f") < 1e-3, 12_000)
    assert sorted(np.concatenate(owned)) == list(range(3000))
    assert len(owned) == 4 and max(map(len, owned)) < 0.3 * 3000


@pytest.mark.parametrize("k", ["all", 6])
def test_the_merge_is_sent_no_row_for_a_shared_column(k, monkeypatch):
    """Ten times the shared columns, and about the same messages."""
    sizes, merge = [], groups._fit_merge

    def measuring(link, parts):
        sizes[-1] = max(sizes[-1], size_of(parts))
        return merge(link, parts)

    monkeypatch.setattr(groups, "_fit_merge", measuring)
    for width in (60, 600):
        X = np.kron(np.tile(np.eye(6), (20, 1)), np.ones((1, width)))
        corpus = fs.read_corpus(usage_of_matrix(X, programs=120), block_entries=70 * width)
        sizes.append(0)
        with Threads() as runtime:
            matrix = Residual(runtime, corpus.blocks(runtime)).admit(2, seed=0, number=1)
            first = find_model("nmf", k)().first_stage(6, matrix.full, matrix.shape)
            summary = run_stages(runtime, first, matrix.blocks, lambda _: None).summary
        assert summary.factors == 6 and matrix.shape.shared_columns == 6 * width
    assert sizes[1] < 1.1 * sizes[0]
