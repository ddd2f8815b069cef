"""What compiling adds to the first run after installing: whole process, on an idle machine.

    first_run.py CORPUS [--flags '--k 30 10'] [--repeats 3]

Each turn runs `factorscore score` with an empty cache of kernels, and then again.
"""

import argparse
import shlex
import tempfile
from pathlib import Path

from measure import ENVIRONMENT, FACTORSCORE, measure, median


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--flags", type=shlex.split, default=[])
    parser.add_argument("--repeats", type=int, default=3, help="the median counts")
    args = parser.parse_args()
    command = [*FACTORSCORE, "score", args.corpus, *args.flags, "--json"]
    turns = []
    for _ in range(args.repeats):
        with tempfile.TemporaryDirectory() as cache:
            ENVIRONMENT["NUMBA_CACHE_DIR"] = cache
            turns.append([measure(command), measure(command)])
    first, second = map(median, zip(*turns, strict=True))
    for name, run in (("first", first), ("second", second)):
        print(f"{name:7}{run.seconds:7.2f} s {run.cpu_seconds:7.2f} CPU-s")
    print(f"compiling adds {first.seconds - second.seconds:.1f} s")


if __name__ == "__main__":
    main()
