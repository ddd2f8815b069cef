"""The rivals of a round's AUC, each factor's own evidence, and what is said of them."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from support import noisy_blocks, usage_of_matrix

import factorscore as fs
from factorscore.display.readings import evidence, verdict
from factorscore.scores import auc_neighbours
from factorscore.scores.evidence import holds_up


def plain_neighbour_auc(block, probe, view):
    X = view.shown(block).toarray()
    weighted = X * np.log1p(len(X) / (1 + X.sum(axis=0)))
    unit = weighted / np.linalg.norm(weighted, axis=1, keepdims=True).clip(1e-9)
    near = (unit @ unit.T) ** 3 * (1 - np.eye(len(X)))
    votes = near @ X / near.sum(axis=1, keepdims=True).clip(1e-30)
    hidden, partners = votes[*probe.hidden], votes[*probe.partners]
    is_hidden = np.arange(len(hidden) + len(partners)) < len(hidden)
    return roc_auc_score(is_hidden, np.concatenate([hidden, partners]))


def test_auc_neighbours_is_that_of_plain_voting_and_a_sample_is_near(monkeypatch):
    usage, seen, ask = (
        usage_of_matrix(noisy_blocks(20, seed=0, noise=0.3), 4),
        [],
        auc_neighbours._ask,
    )

    def watched(block, unit, probe, view, share):
        seen.append((block, probe, view))
        return ask(block, unit, probe, view, share)

    monkeypatch.setattr(auc_neighbours, "_ask", watched)
    whole = fs.score(usage, [(2, 2)]).rounds[0].auc_neighbours
    assert whole == pytest.approx(plain_neighbour_auc(*seen[0]), abs=2e-4)
    monkeypatch.setattr(auc_neighbours, "LEAST_PARAGRAPHS", 1)
    monkeypatch.setattr(auc_neighbours, "MOST_PARAGRAPHS", 160)
    sampled = fs.score(usage, [(2, 2)]).rounds[0].auc_neighbours
    assert 0 < abs(sampled - whole) < 0.05


@pytest.mark.parametrize("k", [4, "all", "per-program"])
def test_a_true_record_holds_up_in_a_round_of_noise(k):
    X = np.zeros((400, 300), bool)
    X[:20, :10] = True
    X[20:, 10:] = np.random.default_rng(0).random((380, 290)) < 0.05
    (round_,) = fs.score(usage_of_matrix(X), [(2, k)]).rounds
    table = round_.factor_table.set_index("factor")
    record = round_.top_fields.query("field == 'F0000'").nlargest(1, "loading")["factor"].item()
    assert round_.auc < 0.6 and table.loc[record, "holds_up"]
    assert table["holds_up"].drop(record).mean() <= 0.025  # what two standard errors let through
    assert table.loc[record, "auc"] == 1 and 10 <= table.loc[record, "hidden"] <= 30
    assert evidence(round_).startswith(f"{table['holds_up'].sum()} of {len(table)} factors")


def test_a_factor_needs_stability_and_enough_wins():
    stability, auc = np.array([1, 1, 0.5, 1, 1]), np.array([1, 1, 1, 0.6, np.nan])
    hidden = np.array([4, 3, 50, 1000, 0])
    assert holds_up(stability, auc, hidden).tolist() == [True, False, False, False, False]


@pytest.mark.parametrize(
    ("auc", "words"),
    [
        (0.5, "chance"),
        (0.75, "no guide"),
        (0.85, "predict hidden uses better."),
        (0.95, "or simil"),
    ],
)
def test_a_round_is_judged_against_its_rivals(planted, auc, words):
    (round_,) = fs.score(planted).rounds
    rivals = {"auc": auc, "auc_no_factors": 0.8, "auc_neighbours": 0.9}
    assert words in verdict(replace(round_, scores=rivals))
