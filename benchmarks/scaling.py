"""How time and memory grow with the corpus and the workers.

scaling.py growth|workers|huge|huge_csv|client_peak|random FOLDER     which keeps the corpora
scaling.py memory CORPUS
"""

import resource
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow.parquet as pq
from measure import FACTORSCORE, PRODUCTION, Run, cluster, generated, measure, run_study
from pyarrow import csv

ESTATE = 3800  # programs


def score(corpus: Path, *flags: Any) -> Run:
    return measure([*FACTORSCORE, "score", corpus, "--json", *flags])


def growth(folder: Path) -> None:
    """The estate and ten times the estate, on threads: by default, and at production settings."""
    for name, flags in (("default", []), ("production", PRODUCTION)):
        for programs in (ESTATE, 10 * ESTATE):
            run = score(generated(folder, "estate", programs), *flags)
            entries = run.output["corpus"]["entries"]
            print(f"{name:10} {entries:11,} entries: {run.seconds:.1f} s, {run.peak_mb:.0f} MB")


def workers(folder: Path) -> None:
    corpus, seconds = generated(folder, "estate", 10 * ESTATE), []
    for count in (1, 2):
        with cluster(count, f"{16 // count}GB") as client:
            seconds.append(
                score(corpus, *PRODUCTION, "--scheduler", client.scheduler.address).seconds
            )
        print(f"{count} one-thread workers: {seconds[-1]:.1f} s")
    print(f"ratio {seconds[0] / seconds[1]:.2f}")


def huge(folder: Path) -> None:
    """A hundred million uses by default, through to the report, on two workers of 4 GB."""
    stored_on_workers(generated(folder, "estate", 100 * ESTATE))


def huge_csv(folder: Path) -> None:
    """The same from CSV files."""
    stored_on_workers(as_csv(generated(folder, "estate", 100 * ESTATE)))


def client_peak(folder: Path) -> None:
    """The client's memory, for the estate and ten times the estate."""
    small, large = (stored_on_workers(generated(folder, "estate", n * ESTATE)) for n in (1, 10))
    print(f"ratio {large.peak_mb / small.peak_mb:.2f}")


def as_csv(corpus: Path) -> Path:
    """A copy with one file for each table, made on first use."""
    if not (copy := corpus.with_name(f"{corpus.name}-csv")).exists():
        (unfinished := copy.with_suffix(".part")).mkdir(exist_ok=True)
        for name in ("usage", "classes"):
            parts = sorted((corpus / f"{name}.parquet").iterdir())
            with csv.CSVWriter(unfinished / f"{name}.csv", pq.read_schema(parts[0])) as writer:
                for part in parts:
                    writer.write(pq.read_table(part))
        unfinished.rename(copy)
    return copy


def stored_on_workers(corpus: Path) -> Run:
    with cluster(2, "4GB") as client, TemporaryDirectory() as out:
        before = set(client.nthreads())
        run = score(corpus, "--scheduler", client.scheduler.address, "--out", out)
        peaks = worker_peaks(client)
        report_mb = Path(out, "report.html").stat().st_size / 1e6
    card = run.output
    print(f"{card['corpus']['entries']:,} entries, {card['rounds'][0]['factors']:,} factors")
    print(f"steps in seconds: {card['timings']}; report {report_mb:.1f} MB")
    print(
        f"{run.seconds:.0f} s; client {run.peak_mb:.0f} MB; "
        f"workers {list(peaks.values())} MB, {len(set(peaks) - before)} restarted"
    )
    return run


def worker_peaks(client: Any) -> dict[str, int]:
    return client.run(lambda: round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024))


def memory(corpus: Path) -> None:
    """The dry run's peak against the measured one, on threads and on two workers of 4 GB."""

    def compare(place: str, flags: list[Any], peak_mb: float) -> None:
        expected = score(corpus, *flags, "--dry-run").output["here"]["peak"] / 2**20
        error = expected / peak_mb - 1
        print(f"{place:8} estimated {expected:.0f} MB, measured {peak_mb:.0f} MB: {error:+.0%}")

    with TemporaryDirectory() as out:
        compare("threads", [], score(corpus, "--out", out).peak_mb)
    with cluster(2, "4GB") as client, TemporaryDirectory() as out:
        where = ["--scheduler", client.scheduler.address]
        print(f"client   measured {score(corpus, *where, '--out', out).peak_mb:.0f} MB")
        compare("workers", where, max(worker_peaks(client).values()))


def random(folder: Path) -> None:
    """The known ranges of a corpus with no structure, at full size."""
    run = score(generated(folder, "random", 3000), "--min-occurrences", 2, "--k", 10)
    ranges = {
        "auc": (0.49, 0.51),
        "fidelity": (0.999, 1),
        "coverage": (0, 0.002),
        "stability": (0, 0.35),
        "distinctness": (0, 0.01),
        "focus": (0.1, 0.2),
        "reach": (0, 0.3),
    }
    for key, (low, high) in ranges.items():
        value = run.output["rounds"][0][key]
        verdict = "within" if low <= value <= high else "OUTSIDE"
        print(f"{key:13} {value:.4f} {verdict} {low} to {high}")


if __name__ == "__main__":
    run_study(__doc__, growth, workers, huge, huge_csv, client_peak, memory, random)
