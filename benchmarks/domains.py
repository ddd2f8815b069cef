"""How well the domains of a default run agree with outside answers, by adjusted Rand index.

domains.py ldod FOLDER       entities against experts; FOLDER has ldod-usage.csv, ldod-experts.csv
domains.py acas SOURCE       programs against ACAS's five application folders
domains.py linux CORPUS      files against their directories, two levels deep
domains.py planted FOLDER    programs of generated estates, written there, against their domains
domains.py cost CORPUS       the time of each step of a default run
domains.py scale FOLDER      CPU time and memory of that step alone, up to 400,000 programs
"""

import resource
import tempfile
import time
from collections.abc import Callable
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd
import pyarrow as pa
from measure import run_study
from sklearn.metrics import adjusted_rand_score, homogeneity_score

import factorscore as fs
from factorscore.insight.domains import find_domains
from factorscore.runtime.choice import runtime_for
from factorscore.runtime.graph import call, each

SEEDS = 5
SCALE = (25_000, 100_000, 400_000)
ACAS_APPLICATIONS = ["general", "irs", "purchase", "sales", "stock"]
STRAY = 0.15  # the chance that a generated program's record is from any domain, not its own


def report(title: str, corpus: fs.Corpus, truth: pd.Series, found: Callable) -> None:
    """Score the members that both sides name. The utilities count as one more domain."""
    rows = []
    for seed in range(SEEDS):
        result = fs.score(corpus, seed=seed)
        pairs = pd.concat([truth, found(result)], axis=1, join="inner", keys=["truth", "found"])
        rows.append(
            {
                "members": len(pairs),
                "services": (result.domains["kind"] == "service").sum(),
                "adjusted Rand": adjusted_rand_score(pairs["truth"], pairs["found"]),
                "homogeneity": homogeneity_score(pairs["truth"], pairs["found"]),
            }
        )
    print(title, pd.DataFrame(rows).agg(["mean", "min", "max"]).round(3), sep="\n", flush=True)


def of_programs(result: fs.Result) -> pd.Series:
    return result.domain_programs.set_index("program")["domain"]


def of_fields(result: fs.Result) -> pd.Series:
    return result.domain_fields.set_index("field")["domain"]


def ldod(folder: Path) -> None:
    experts = pd.read_csv(folder / "ldod-experts.csv", index_col="field")["domain"]
    report("LdoD", fs.read_corpus(folder / "ldod-usage.csv"), experts, of_fields)


def acas(source: Path) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        corpus = Path(temporary, "acas")
        fs.extract(source, corpus)
        files = pd.read_parquet(corpus / "programs.parquet").set_index("program")["file"]
        folders = files.map(lambda file: PurePosixPath(file).parent.name)
        truth = folders[folders.isin(ACAS_APPLICATIONS)]
        report("ACAS", fs.read_corpus(corpus), truth, of_programs)


def linux(corpus: Path) -> None:
    files = pd.read_parquet(corpus / "usage.parquet", columns=["program"])["program"].unique()
    directories = [PurePosixPath(file).parent.parts[:2] for file in files]
    truth = pd.Series(["/".join(parts) for parts in directories], files)
    report("Linux", fs.read_corpus(corpus), truth, of_programs)


def planted(folder: Path) -> None:
    for programs, domains, records, joined in [
        (200, 5, 4, 1.0),
        (1500, 12, 15, 1.0),
        (1500, 12, 15, 0.25),
        (600, 3, 30, 1.0),
    ]:
        title = f"{programs} programs, {domains} domains of {records} records, {joined:.0%} joined"
        corpus = folder / f"planted-{programs}-{joined}"
        truth = write_estate(corpus, programs, (domains, records), joined)
        report(title, fs.read_corpus(corpus), truth, of_programs)


def write_estate(folder: Path, programs: int, shape: tuple[int, int], joined: float) -> pd.Series:
    """Domains × records. Classes join a share of the copies. Gives each program's domain."""
    rng = np.random.default_rng(0)
    domains, records = shape
    sizes = rng.integers(5, 30, shape)
    popularity = 1 / np.arange(1, records + 1) ** 0.8
    truth = pd.Series(rng.integers(domains, size=programs), [f"P{p:06d}" for p in range(programs)])
    usage, classes = [], []
    for program, home in truth.items():
        held = {"STATUS": (8, "write")} if rng.random() < 0.6 else {}
        for _ in range(rng.integers(2, 5)):
            domain = rng.integers(domains) if rng.random() < STRAY else home
            record = rng.choice(records, p=popularity / popularity.sum())
            access = "store" if domain == home and rng.random() < 0.3 else "read"
            held[f"R{domain}X{record}"] = (sizes[domain, record], access)
        for name, (size, access) in held.items():
            fields = np.array([f"{program}:{name}.{name}-F{number}" for number in range(size)])
            if rng.random() < joined:
                classes += [(field, field.partition(":")[2]) for field in fields]
            for paragraph in rng.integers(12, size=rng.integers(2, 6)):
                share = 1 if rng.random() < 0.5 else rng.uniform(0.2, 0.9)
                used = fields[rng.random(size) < share]
                usage += [(program, f"STEP-{paragraph}", field, access) for field in used]
    folder.mkdir(parents=True, exist_ok=True)
    usage_table = pd.DataFrame(usage, columns=["program", "paragraph", "field", "access"])
    usage_table.to_parquet(folder / "usage.parquet")
    pd.DataFrame(classes, columns=["field", "class"]).to_parquet(folder / "classes.parquet")
    return truth


def cost(corpus: Path) -> None:
    """Run this on an idle machine, since the steps are timed by the clock."""
    fs.score(corpus)  # so that no kernel is compiled below
    timings = pd.Series(fs.score(corpus).timings)
    print(pd.DataFrame({"seconds": timings, "share": timings / timings.sum()}).round(2))


def scale(folder: Path) -> None:
    """The hardest case: every column joins programs, and each program has few entries."""
    for programs in SCALE:
        corpus = folder / f"joined-{programs}"
        aggregates, users = write_joined_estate(corpus, programs)
        with runtime_for(None) as runtime:
            blocks = fs.read_corpus(corpus).blocks(runtime)
            in_none = each(lambda layout: np.zeros(len(layout.label), np.int32), blocks.layouts)
            started = time.process_time()
            find_domains(runtime, blocks, aggregates, call(pa.table, users), in_none)
            seconds = time.process_time() - started
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        print(f"{programs:,} programs, {blocks.counts.entries:,} entries:", end=" ")
        print(f"{seconds:.1f} CPU-seconds, peak {peak:,} MB", flush=True)


def write_joined_estate(folder: Path, programs: int) -> tuple[pa.Table, pa.Table]:
    """Domains of 200 programs and ten records. Gives the records as aggregates, and their users."""
    rng = np.random.default_rng(0)
    domains = programs // 200
    program = np.repeat(np.arange(programs), 3)
    home = rng.integers(domains, size=programs)[program]
    domain = np.where(rng.random(len(home)) < STRAY, rng.integers(domains, size=len(home)), home)
    record = 1 + 10 * domain + rng.integers(10, size=len(home))
    use = np.repeat(np.arange(len(record)), 6)
    usage = {
        "program": program[use],
        "paragraph": rng.integers(3, size=len(use)),
        "field": 10 * record[use] + rng.integers(10, size=len(use)),
    }
    folder.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(usage).to_parquet(folder / "usage.parquet")
    numbers = np.unique(record)
    aggregates = pd.DataFrame({"aggregate": numbers, "name": numbers.astype(str), "kind": "data"})
    users = {"aggregate": record, "program": program.astype(str), "access": "read", "paragraphs": 2}
    return pa.table(aggregates), pa.table(pd.DataFrame(users))


if __name__ == "__main__":
    run_study(__doc__, ldod, acas, linux, planted, cost, scale)
