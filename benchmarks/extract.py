"""Time the extraction of a source tree, and hold it against GnuCOBOL's cross-reference.

    python benchmarks/extract.py SOURCE [--encoding NAME] [--truth FILE]

The truth is a CSV table of program, paragraph, name and access, with a row for each data name
that `cobc -Xref` lists in a paragraph.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import psutil

import factorscore as fs

KEY = ["program", "paragraph", "name"]


def agreement(found, truth_file):
    """The truth leaves out some kinds of name, so precision counts only those that it lists."""
    truth = pd.read_csv(truth_file, dtype=str, keep_default_na=False)
    usage = found.table("usage").dropna().rename(columns={"named": "name"})
    usage = usage[[*KEY, "access"]].drop_duplicates()
    usage["paragraph"] = usage["paragraph"].str.rpartition("/")[2]

    def references(table):
        return set(table[KEY].itertuples(index=False, name=None))

    ours, theirs = references(usage), references(truth)
    listed = {(program, name) for program, _, name in theirs}
    judged = {(program, at, name) for program, at, name in ours if (program, name) in listed}
    writes = references(truth[truth["access"] != "read"])
    return {
        "recall": len(ours & theirs) / len(theirs),
        "precision": len(judged & theirs) / len(judged),
        "writes": len(references(usage[usage["access"] != "read"]) & writes) / len(writes),
    }


def resident_memory(process):
    try:
        return sum(each.memory_info().rss for each in [process, *process.children(recursive=True)])
    except psutil.NoSuchProcess:
        return 0


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(label, command):
    started, cpu_before, peak = time.perf_counter(), cpu_seconds(), 0
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        watched = psutil.Process(process.pid)
        while process.poll() is None:
            peak = max(peak, resident_memory(watched))
            time.sleep(0.1)
        seconds = time.perf_counter() - started
        if process.returncode:
            sys.exit(f"This failed: {' '.join(command)}")
        counts = json.load(process.stdout)
    print(
        f"{label}: read {counts['files_read']:,} files in {seconds:.1f} s, "
        f"{counts['lines'] / seconds:,.0f} lines a second; "
        f"{cpu_seconds() - cpu_before:.1f} CPU-seconds; {peak / 2**20:,.0f} MiB in all processes"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source")
    parser.add_argument("--encoding", default="utf-8")
    parser.add_argument("--truth", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "factorscore", "extract", arguments.source, out]
        command += ["--encoding", arguments.encoding, "--json"]
        measure("First run", command)
        measure("Rerun", command)
        found = fs.extract(arguments.source, out, encoding=arguments.encoding)
        print(found)
        if arguments.truth:
            scores = agreement(found, arguments.truth)
            print(", ".join(f"{name} {share:.2%}" for name, share in scores.items()))


if __name__ == "__main__":
    main()
