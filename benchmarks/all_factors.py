"""The figures of `--k all`.

all_factors.py auc CORPUS        its AUC beside its rivals'; the mean of five seeds if it is small
all_factors.py masters FOLDER    how many master records of generated estates are found as factors
all_factors.py noise FOLDER      the factors that it finds where there are none
all_factors.py exact FOLDER      its fit of planted blocks
all_factors.py cost CORPUS       time and memory, beside a global round with a per-program one
all_factors.py growth FOLDER     time and memory on one estate, and on ten times that

A FOLDER holds generated corpora. `cost` runs the recipe with the code that the variable RELEASED
names, such as a checkout of 0.1.0, or else with this code.
"""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from measure import FACTORSCORE, Run, generated, measure, run_study

import factorscore as fs

SMALL = 50_000  # entries
ESTATE = 3800  # programs
UNTUNED_SEEDS = (11, 12, 13)
RECIPE = ["--min-occurrences", "10", "1", "--k", "64", "per-program"]
EQUAL_BLOCKS = Path(__file__).parents[1] / "tests/data/equal-blocks.csv"


def auc(corpus: Path) -> None:
    rounds = [fs.score(corpus, loadings=False).rounds[0]]
    if rounds[0].entries < SMALL:
        rounds += [fs.score(corpus, seed=seed).rounds[0] for seed in range(4)]
    keys = ["factors", "auc", "auc_neighbours", "auc_no_factors", "fidelity", "stability"]
    figures = {key: np.mean([getattr(round_, key) for round_ in rounds]) for key in keys}
    figures["holds_up"] = np.mean([round_.factor_table["holds_up"].mean() for round_ in rounds])
    print(corpus.name, *(f"{key} {value:.5g}" for key, value in figures.items()), sep=", ")


def masters(folder: Path) -> None:
    """A master is found if its classes are a factor's members, to a Jaccard index of 0.75."""
    for seed in UNTUNED_SEEDS:
        estate = folder / f"estate-seed-{seed}"
        if not estate.exists():
            fs.generate("estate", estate, ESTATE, seed)
        H = fs.score(estate).rounds[0].H.astype({"field": str})
        H = H[H["loading"] >= H.groupby("factor")["loading"].transform("max") / 4]
        sizes, truth = H.groupby("factor").size(), _joined_masters(estate)
        found = 0
        for classes in truth:
            common = H[H["field"].isin(classes)].groupby("factor").size()
            found += (common >= 0.75 * (sizes[common.index] + len(classes) - common)).any()
        print(f"seed {seed}: {found} of {len(truth)} masters, {found / len(truth):.1%}")


def _joined_masters(estate: Path) -> list[set[str]]:
    """The classes of each master that four paragraphs of two programs use a fifth of, or more."""
    usage, classes = (pd.read_parquet(estate / f"{name}.parquet") for name in ("usage", "classes"))
    joined = usage.astype(str).merge(classes.astype(str), on="field")
    truth = []
    for _, uses in joined.groupby(joined["class"].str.split(".").str[0]):
        fields = uses.groupby(["program", "paragraph"]).size()
        users = fields[fields >= max(2, uses["class"].nunique() / 5)].reset_index()
        if len(users) >= 4 and users["program"].nunique() >= 2:
            truth.append(set(uses["class"]))
    return truth


def noise(folder: Path) -> None:
    round_ = fs.score(generated(folder, "random", 3000), loadings=False).rounds[0]
    by_program = round_.table("programs").to_pandas().groupby("program", observed=True).size()
    print(
        f"random: AUC {round_.auc:.3f}, {round_.factors:,} factors for 3,000 programs, "
        f"and at most {by_program.max()} in one"
    )
    for seed in UNTUNED_SEEDS:
        row, column = np.nonzero(np.random.default_rng(seed).random((6000, 1500)) < 0.012)
        usage = pd.DataFrame({"program": row // 20, "paragraph": row, "field": column})
        round_ = fs.score(usage.astype(str)).rounds[0]
        print(f"independent cells, seed {seed}: AUC {round_.auc:.3f}, {round_.factors} factors")


def exact(folder: Path) -> None:
    planted = folder / "planted"
    if not planted.exists():
        fs.generate("planted", planted)
    for corpus in (planted, EQUAL_BLOCKS):
        round_ = fs.score(corpus).rounds[0]
        print(
            f"{corpus.name}: {round_.factors} factors, fidelity {round_.fidelity:.3f}, "
            f"AUC {round_.auc:.3f}, stability {round_.stability:.3f}"
        )


def cost(corpus: Path) -> None:
    command = [*FACTORSCORE, "score", corpus.resolve(), "--json"]
    released = ["env", "-C", os.environ["RELEASED"]] if "RELEASED" in os.environ else []
    recipe, ours = measure([*released, *command, *RECIPE], repeats=3), measure(command, repeats=3)
    _compare("the recipe", recipe, "--k all", ours)


def growth(folder: Path) -> None:
    estates = [generated(folder, "estate", programs) for programs in (ESTATE, 10 * ESTATE)]
    small, large = (measure([*FACTORSCORE, "score", path, "--json"], 3) for path in estates)
    _compare("one estate", small, "ten", large)


def _compare(name: str, run: Run, other_name: str, other: Run) -> None:
    print(f"{name}: {run.seconds:.1f} s, {run.peak_mb:,.0f} MB")
    print(f"{other_name}: {other.seconds:.1f} s, {other.peak_mb:,.0f} MB")
    print(f"ratios: {other.seconds / run.seconds:.2f} and {other.peak_mb / run.peak_mb:.2f}")


if __name__ == "__main__":
    run_study(__doc__, auc, masters, noise, exact, cost, growth)
