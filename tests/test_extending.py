"""A new score, or a new model, is its own code and one line of a registry."""

import json
from dataclasses import dataclass

import numpy as np
import pytest
import scipy.sparse as sp

import factorscore as fs
from factorscore.models.base import Ability, Model
from factorscore.models.canonical import Finish
from factorscore.models.fits import Factors, Summary, sizes_of
from factorscore.models.registry import MODELS
from factorscore.models.views import View
from factorscore.runtime.graph import each
from factorscore.scores.base import Score, Source
from factorscore.scores.fitted import once
from factorscore.scores.registry import SCORES


def count_fields(factors):
    return sizes_of(factors.own_H().sign()).total


@once
def fields_by_factor(fitted):
    return fitted.runtime.total(each(count_fields, fitted.fit.factors))


BREADTH = Score(
    key="breadth",
    label="mean breadth",
    meaning="How many fields a factor has.",
    compute=lambda fitted: float(fields_by_factor(fitted).mean()),
    by_factor=lambda fitted: {"breadth": fields_by_factor(fitted)},
    source=Source.FACTORS,
    needs=(Ability.FACTORS,),
)


@dataclass(frozen=True)
class RowMeans(Model):
    """One factor: every field alike, and each paragraph by its mean."""

    name = "row-means"
    abilities = frozenset({Ability.REFIT, Ability.REBUILD, Ability.FACTORS})

    def first_stage(self, k, view, shape):
        return FitRowMeans(Summary(), view, shape.columns)


@dataclass(frozen=True)
class FitRowMeans(Finish):
    view: View
    columns: int

    def factors(self, block):
        W = self.view.shown(block).sum(axis=1)[:, None] / np.float32(self.columns)
        H = np.ones((block.X.shape[1], 1), np.float32)
        return Factors.of(sp.csr_array(W), sp.csr_array(H), block.layout.owned)


def test_a_new_score_is_computed_shown_gated_stored_and_compared(
    cli, planted, tmp_path, monkeypatch
):
    monkeypatch.setitem(SCORES, BREADTH.key, BREADTH)
    command = ["score", planted, "--k", "2", "--out", tmp_path, "--against", tmp_path]
    status, out, _ = cli(*command, "--require", "breadth==5")
    assert status == 0 and "mean breadth" in out
    status, out, _ = cli(*command, "--require", "breadth>5", "--json")
    assert status == 3 and json.loads(out)["comparison"]["rounds"][0]["breadth"] == [5, 5]
    stored = fs.load(tmp_path)
    assert stored.rounds[0].breadth == stored.to_frame()["breadth"][1] == 5
    assert stored.rounds[0].factor_table["breadth"].tolist() == [5, 5]
    vectors = fs.score(planted, [(4, 2)], model="word2vec").rounds[0]
    assert "not groups of fields" in vectors.undefined["breadth"]


@pytest.mark.parametrize("block_entries", [1000, 30])
def test_a_new_model_is_offered_fitted_and_scored(cli, planted, request, block_entries):
    arguments = ["score", planted, "--k", "1", "--model", "row-means", "--json"]
    status, _, err = cli(*arguments)
    assert status == 2 and "not 'row-means'" in err
    MODELS.append(RowMeans)
    request.addfinalizer(MODELS.pop)
    (round_,) = json.loads(cli(*arguments, "--block-entries", block_entries)[1])["rounds"]
    assert (round_["model"], round_["factors"]) == ("row-means", 1)
    # Each paragraph uses half of the ten admitted columns.
    assert (round_["variance_explained"], round_["stability"]) == pytest.approx((0.5, 1))
    assert set(round_["undefined"]) == {"uses_explained"}
