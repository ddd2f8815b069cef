"""The dry run counts a corpus, and goes by the rules that the run itself checks."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import factorscore as fs
from factorscore.corpus import census
from factorscore.corpus.census import NameSample
from factorscore.pipeline import estimating, fitting
from factorscore.runtime.threads import Threads


def test_it_counts_what_a_run_would_read(estate, place):
    found = fs.estimate(fs.read_corpus(estate, **place))
    corpus = fs.read_corpus(estate, **place)
    counts = corpus.counts
    assert (found.programs, found.paragraphs) == (counts.programs, counts.paragraphs)
    assert found.uses == len(pd.read_parquet(estate / "usage.parquet"))
    assert found.blocks == corpus.matrix.numblocks[0]
    assert found.here.workers == (2 if "client" in place else 0)


def test_a_sample_of_names_gives_the_size_of_a_round(tmp_path, monkeypatch):
    monkeypatch.setattr(census, "SAMPLED", 4096)
    fs.generate("estate", tmp_path, programs=300)
    corpus = fs.read_corpus(tmp_path)
    with Threads() as runtime:
        counted = corpus.census(runtime)
    assert counted.fields.share < 0.2
    occurrences = corpus.columns()["occurrences"]
    admitted = occurrences[occurrences >= 2]
    assert counted.admitted(2) == pytest.approx((len(admitted), admitted.sum()), rel=0.1)


@given(st.lists(st.integers(0, 30)), st.integers(0, 20))
def test_the_samples_of_parts_add_up_to_that_of_the_whole(names, cut):
    def sample(some):
        return NameSample.of(np.array(some, np.uint64), np.ones(len(some)))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(census, "SAMPLED", 5)
        whole, added = sample(names), sample(names[:cut]) + sample(names[cut:])
    assert added.hashes.tolist() == whole.hashes.tolist()
    assert added.rows.tolist() == whole.rows.tolist()


def test_the_command_prints_or_gives_json_and_stores_nothing(cli, estate, tmp_path):
    flags = ["--dry-run", "--block-entries", 600, "--out", tmp_path / "scores"]
    status, out, _ = cli("score", estate, *flags)
    assert status == 0 and all(label in out for label in ("Blocks", "This machine", "Suggested"))
    printed = json.loads(cli("score", estate, *flags, "--json")[1])
    assert printed == fs.estimate(fs.read_corpus(estate, block_entries=600)).to_dict()
    assert not (tmp_path / "scores").exists()


def test_it_foretells_turns_and_refusals(estate, monkeypatch):
    batches, run_chains = [], fitting.run_chains

    def noting(runtime, stages, *rest):
        batches.append(len(stages))
        return run_chains(runtime, stages, *rest)

    monkeypatch.setattr(fitting, "run_chains", noting)
    monkeypatch.setattr(Threads, "slots", lambda _: 1)
    monkeypatch.setattr(Threads, "memory_for_each", lambda *_: 700_000)
    corpus = fs.read_corpus(estate, block_entries=600)
    fs.score(corpus)
    assert 0 < fs.estimate(corpus).here.fits_at_once == max(batches) < 6
    assert "would be refused" in str(fs.estimate(estate))
    with pytest.raises(fs.InputError, match="of memory"):
        fs.score(estate)


def test_a_larger_corpus_is_given_more_workers(estate, monkeypatch):
    corpus = fs.read_corpus(estate, block_entries=600)
    assert fs.estimate(corpus).suggested.workers == 1
    monkeypatch.setattr(estimating.memory, "IDLE", 0)
    monkeypatch.setattr(estimating.memory, "WORKER", 0)
    monkeypatch.setattr(estimating, "USUAL_MEMORY", 400_000)
    found = fs.estimate(corpus)
    assert found.least.workers < found.suggested.workers <= found.blocks
    assert found.suggested.fits_at_once == 6 and not found.suggested.spills


def test_an_empty_table_is_named():
    with pytest.raises(fs.InputError, match="no uses"):
        fs.estimate(pd.DataFrame({"program": [], "paragraph": [], "field": []}, dtype=str))
