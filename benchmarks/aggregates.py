"""What the aggregates of a default run find, and what they cost.

aggregates.py masters FOLDER   the master records of generated estates, which are written there
aggregates.py noise FOLDER     trusted aggregates in a generated corpus with no structure
aggregates.py cost CORPUS      seconds for the rounds, and for the aggregates and domains
"""

import time
from pathlib import Path

import pandas as pd
from measure import generated, run_study

import factorscore as fs
from factorscore.insight.aggregates.factors import TRUSTED
from factorscore.insight.decisions import Decisions
from factorscore.insight.interpreting import interpret
from factorscore.pipeline.run import run
from factorscore.pipeline.settings import DEFAULT_ROUND, Settings
from factorscore.runtime.choice import runtime_for

SEEDS = (101, 102, 103)  # none was looked at while the method was made
MASTER = r"(MASTER\d{3})\."


def planted_users(usage: pd.DataFrame) -> pd.Series:
    """The programs of each master that has two. A use takes two of its fields, and a fifth."""
    usage = usage.assign(master=usage["field"].str.extract(MASTER)[0]).dropna()
    size = usage["field"].str.extract(r"\.(.*)")[0].groupby(usage["master"]).nunique()
    uses = usage.value_counts(["master", "program", "paragraph"]).reset_index()
    uses = uses[uses["count"] >= (uses["master"].map(size) / 5).clip(lower=2)]
    users = uses.groupby("master")["program"].agg(set)
    return users[users.map(len) > 1]


def leading_masters(fields: pd.DataFrame) -> pd.Series:
    """The master of each aggregate that has most of its fields from one."""
    fields = fields.assign(master=fields["field"].str.extract(MASTER)[0].fillna(""))
    shares = fields.groupby("aggregate")["master"].value_counts(normalize=True).reset_index()
    return shares.query("proportion > 0.5 and master != ''").set_index("aggregate")["master"]


def masters(folder: Path) -> None:
    """A master is found if an aggregate of it has its programs, to a Jaccard index of 0.75."""
    for seed in SEEDS:
        if not (corpus := folder / f"estate-seed-{seed}").exists():
            fs.generate("estate", corpus, seed=seed)
        truth = planted_users(pd.read_parquet(corpus / "usage.parquet").astype(str))
        result = fs.score(corpus, loadings=False)
        master = leading_masters(result.aggregate_fields)
        users = result.aggregate_programs.groupby("aggregate")["program"].agg(set)
        found = set()
        for aggregate, name in master[master.isin(truth.index)].items():
            if len(users[aggregate] & truth[name]) >= 0.75 * len(users[aggregate] | truth[name]):
                found.add(name)
        trusted = result.aggregates.query(f"kind == 'data' and trust >= {TRUSTED}")["aggregate"]
        print(
            f"seed {seed}: {len(found)} of {len(truth)} masters found, "
            f"{(master.value_counts() > 1).sum()} split, {trusted.isin(master.index).sum()} "
            f"trusted; {(~trusted.isin(master.index)).sum()} trusted data that is no master",
            flush=True,
        )


def noise(folder: Path) -> None:
    table = fs.score(generated(folder, "random", 3000), loadings=False).aggregates
    print(f"{len(table)} aggregates, of which {(table['trust'] >= TRUSTED).sum()} are trusted")


def cost(path: Path) -> None:
    corpus = fs.read_corpus(path)
    with runtime_for(None) as runtime:
        started = time.process_time()
        scored = run(runtime, corpus, Settings.checked([DEFAULT_ROUND]))
        between = time.process_time()
        result = interpret(scored, corpus, Decisions())
    print(f"CPU-seconds, reading and rounds: {between - started:.1f}")
    print(f"CPU-seconds, aggregates and domains: {time.process_time() - between:.1f}")
    print("Seconds:", {step: round(seconds, 1) for step, seconds in result.timings.items()})


if __name__ == "__main__":
    run_study(__doc__, masters, noise, cost)
