"""Time the reading of large CSV files, and the refusal of a 400 MB line.

    python benchmarks/text_tables.py SCRATCH_FOLDER [--programs 6000]

Each case runs in a fresh process. Put another version first on PYTHONPATH to compare with it.
"""

import argparse
import resource
import subprocess
import sys
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.dataset as ds
from pyarrow import csv

import factorscore as fs

CASES = ("plain.csv", "quoted.csv", "one-line.csv")


def write_cases(folder: Path, programs: int) -> None:
    fs.generate("random", folder / "corpus", programs)
    usage = ds.dataset(folder / "corpus" / "usage.parquet").to_table()
    csv.write_csv(usage, folder / "plain.csv", csv.WriteOptions(quoting_style="none"))
    csv.write_csv(usage, folder / "quoted.csv", csv.WriteOptions(quoting_style="all_valid"))
    with (folder / "one-line.csv").open("w") as stream:
        stream.write("program,paragraph,field\nA,p,")
        for _ in range(400):
            stream.write("x" * 1_000_000)


def measure(path: Path) -> None:
    fs.read_corpus(pa.table({"paragraph": ["A:p"], "field": ["x"]})).persist()  # load the kernels
    wall, cpu = time.perf_counter(), time.process_time()
    try:
        outcome = f"{fs.read_corpus(path).counts.entries:,} entries"
    except fs.InputError:
        outcome = "refused"
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{path.name}, {path.stat().st_size / 1e6:.0f} MB: {outcome} in {wall:.2f} s, "
        f"{cpu:.2f} CPU-seconds, at a peak of {peak:.0f} MB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--programs", type=int, default=6000)
    parser.add_argument("--step", choices=["write", *CASES], help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.step == "write":
        write_cases(arguments.folder, arguments.programs)
    elif arguments.step:
        measure(arguments.folder / arguments.step)
    else:
        is_written = (arguments.folder / CASES[-1]).exists()
        for step in CASES if is_written else ("write", *CASES):
            subprocess.run([sys.executable, *sys.argv, "--step", step], check=True)


if __name__ == "__main__":
    main()
