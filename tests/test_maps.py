"""Planted groups lie apart in every kind of map."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import silhouette_score
from support import usage_of

import factorscore as fs
from factorscore.insight import maps


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """Three groups of programs. Each has its own records, and its paragraphs all use its first."""
    rng = np.random.default_rng(0)
    rows = [
        (f"{group}{i % 3}", f"P{i}", f"{group}{record}.{group}-{record}-{j}")
        for group in "ABC"
        for i in range(30)
        for record in (0, 1 + i // 10)
        for j in range(8)
        if rng.random() < 0.9
    ]
    fs.score(usage_of(rows), [(2, 9)], out=(folder := tmp_path_factory.mktemp("stored")))
    return folder


@pytest.mark.parametrize("method", ["pca", "mds", "tsne"])
@pytest.mark.parametrize("of", maps.KINDS)
def test_planted_groups_lie_apart(stored, of, method):
    chart = fs.make_map(fs.load(stored), of, method)
    place, group = chart.points[["x", "y"]].to_numpy(), chart.points["name"].str[0].to_numpy()
    distances = np.linalg.norm(place[:, None] - place, axis=2) + np.diag(
        np.full(len(place), np.inf)
    )
    assert (group[distances.argmin(axis=1)] == group).mean() >= 0.95 and silhouette_score(
        place, group
    ) > 0
    assert chart.trustworthiness > 0.8


def test_too_many_points_are_sampled_by_seed(stored, monkeypatch):
    monkeypatch.setitem(maps.MOST_POINTS, "mds", 30)
    first, again, other = (
        fs.make_map(fs.load(stored), "fields", "mds", seed=seed) for seed in (1, 1, 2)
    )
    assert (
        first.note == "a sample of 30 of the 96 fields, drawn with seed 1"
        and first.points.equals(again.points)
    )
    assert set(first.points["name"]) != set(other.points["name"])


def test_any_name_makes_valid_svg(tmp_path):
    fields = ["A\ufffe", "B\uffff", "C\x01", "<D>&", "$E$"]
    usage = usage_of([("G", f"P{i}", field) for i in range(4) for field in fields[i % 2 :]])
    fs.plot(fs.make_map(fs.score(usage, [(2, 2)]), "fields"), tmp_path / "map.svg")
    assert ElementTree.parse(tmp_path / "map.svg").getroot().tag.endswith("svg")
    assert "A\\ufffe" in (tmp_path / "map.svg").read_text()


def test_the_command_writes_a_picture_and_a_table(cli, stored, tmp_path):
    status, out, _ = cli(
        "map",
        stored,
        "--of",
        "fields",
        "--plot",
        tmp_path / "m.png",
        "--table",
        tmp_path / "m.parquet",
    )
    assert (
        status == 0
        and "96 fields by PCA; trustworthiness" in out
        and (tmp_path / "m.png").read_bytes()[1:4] == b"PNG"
    )
    assert list(pd.read_parquet(tmp_path / "m.parquet").columns) == ["name", "group", "x", "y"]
    assert cli("map", stored, "--plot", tmp_path / "m.doc")[0] == 2
