"""Figures of quality that are not scores of one run.

quality.py outliers CORPUS     how many tampered paragraphs reach the top 20
quality.py masters CORPUS      the kinds given to a generated estate's master records
"""

from pathlib import Path

import numpy as np
import pandas as pd
from measure import run_study

import factorscore as fs

TAMPERED, TRIALS = 10, 5
PLACE = ["program", "paragraph"]


def outliers(corpus: Path) -> None:
    """In ten large paragraphs, remove half the uses, or add as many of the program's fields."""
    usage, classes = (pd.read_parquet(corpus / f"{name}.parquet") for name in ("usage", "classes"))
    column = usage["field"].map(classes.set_index("field")["class"]).fillna(usage["field"])
    admitted = usage[column.map(column.value_counts()) >= 4]
    large = admitted.groupby(PLACE).size().loc[lambda size: size >= 10].index
    for change, rank in (("added", "error_rank"), ("removed", "missing_rank")):
        found = 0
        for seed in range(TRIALS):
            rng, table = np.random.default_rng(seed), usage
            chosen = large[rng.choice(len(large), TAMPERED, replace=False)]
            for program, paragraph in chosen:
                inside = admitted[admitted["program"] == program]
                own = inside[inside["paragraph"] == paragraph]
                others = (
                    inside[~inside["field"].isin(own["field"])]
                    .drop_duplicates("field")
                    .assign(paragraph=paragraph)
                )
                added = others.sample(min(len(others), len(own) // 2), random_state=rng)
                table = (
                    pd.concat([table, added])
                    if change == "added"
                    else table.drop(own.sample(frac=0.5, random_state=rng).index)
                )
            worst = fs.score(fs.read_corpus(table, classes), [(4, 30)]).outliers.dropna(subset=rank)
            found += len(chosen.intersection(pd.MultiIndex.from_frame(worst[PLACE])))
        print(f"fields {change}: {found} of {TAMPERED * TRIALS} reach the top 20 by {rank}")


def masters(corpus: Path) -> None:
    """A factor is truly shared if its leading field is a master record's class."""
    round_ = fs.score(corpus, [(10, 64)]).rounds[0]
    truth = (
        round_.top_fields.groupby("factor")["is_class"]
        .first()
        .rename("master record")
        .reset_index(drop=True)
    )
    print(pd.crosstab(truth, round_.factor_table["kind"]))


if __name__ == "__main__":
    run_study(__doc__, outliers, masters)
