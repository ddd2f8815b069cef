"""factorscore against the scikit-learn baseline: whole process, on an idle machine.

    side_by_side.py CORPUS [--min-occurrences N... --k K...] [--keep FILE]

CORPUS holds usage.parquet and classes.parquet. The default is production settings, at which the
baseline takes up to an hour: --keep stores its run in FILE, and reuses that.
"""

import argparse
import json
import sys
from pathlib import Path

from measure import FACTORSCORE, Run, measure
from parity import WITHIN, explained_ratio, shortfalls


def baseline_run(arguments: list[str], kept: Path | None) -> Run:
    if kept and kept.exists():
        return Run(*json.loads(kept.read_text()))
    run = measure([sys.executable, Path(__file__).with_name("baseline.py"), *arguments])
    if kept:
        kept.write_text(json.dumps(run))
    return run


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus")
    parser.add_argument("--min-occurrences", nargs="+", default=["10", "5", "2"])
    parser.add_argument("--k", nargs="+", default=["64", "96", "128"])
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--repeats", type=int, default=3, help="of factorscore; the median counts")
    args = parser.parse_args()
    arguments = [args.corpus, "--min-occurrences", *args.min_occurrences, "--k", *args.k]
    theirs = baseline_run(arguments, args.keep)
    ours = measure([*FACTORSCORE, "score", *arguments, "--json"], args.repeats)
    print(
        f"baseline     {theirs.seconds:8.1f} s {theirs.peak_mb:6.0f} "
        f"MB  (loading {theirs.output['load_seconds']:.1f} s)"
    )
    print(f"factorscore  {ours.seconds:8.1f} s {ours.peak_mb:6.0f} MB")
    print(
        f"ratio        {theirs.seconds / ours.seconds:8.1f} × {ours.peak_mb / theirs.peak_mb:6.0%}"
    )
    for number, (mine, other) in enumerate(
        zip(ours.output["rounds"], theirs.output["rounds"], strict=True), 1
    ):
        pairs = "  ".join(f"{key} {mine[key]:.3f}/{other[key]:.3f}" for key in WITHIN)
        explained = explained_ratio(mine, other)
        print(f"round {number}: explained {explained:.1%} of the baseline's  {pairs}")
    print("\n".join(shortfalls(ours.output["rounds"], theirs.output["rounds"])) or "at parity")


if __name__ == "__main__":
    main()
