"""This checkout against another, such as the last release: whole process, on an idle machine.

    release.py CHECKOUT CORPUS [--flags '--k 30 10'] [--their-flags '...'] [--repeats 3]

Both run in this environment, in turns, after a small run each that compiles their kernels. The
default is production settings. Where both have the same flags, it checks for equal quality too.
"""

import argparse
import shlex
import tempfile
from pathlib import Path

from measure import FACTORSCORE, PRODUCTION, Run, measure, median
from parity import shortfalls

HERE = Path(__file__).parents[1]


def score(checkout: Path, corpus: Path, flags: list[str]) -> Run:
    """`python -m` imports the package in its working folder, before any that is installed."""
    return measure([*FACTORSCORE, "score", corpus.resolve(), *flags, "--json"], folder=checkout)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("checkout", type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--flags", type=shlex.split, default=PRODUCTION)
    parser.add_argument("--their-flags", type=shlex.split)
    parser.add_argument("--repeats", type=int, default=3, help="the median counts")
    args = parser.parse_args()
    sides = [(args.checkout, args.their_flags or args.flags), (HERE, args.flags)]
    with tempfile.TemporaryDirectory() as small:
        measure([*FACTORSCORE, "generate", "bank", small])
        for checkout, flags in sides:
            score(checkout, Path(small), flags)
    turns = [
        [score(checkout, args.corpus, flags) for checkout, flags in sides]
        for _ in range(args.repeats)
    ]
    theirs, ours = map(median, zip(*turns, strict=True))
    for name, run in (("theirs", theirs), ("ours", ours)):
        print(f"{name:7}{run.seconds:7.2f} s {run.cpu_seconds:7.2f} CPU-s {run.peak_mb:6.0f} MB")
    print(
        f"ours is {theirs.seconds / ours.seconds:.2f} times as fast, "
        f"in {ours.peak_mb / theirs.peak_mb:.2f} times the memory"
    )
    if not args.their_flags:
        print("\n".join(shortfalls(ours.output["rounds"], theirs.output["rounds"])) or "at parity")


if __name__ == "__main__":
    main()
