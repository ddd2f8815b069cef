"""Every feature, through the command line, Python and a cluster: a Markdown table of seconds.

    features.py INPUT... [--only FEATURE...] [--through INTERFACE...] [--cpu]

An INPUT is a folder of COBOL source, a corpus, or a number: a generated estate of so many programs,
from a seed that no other benchmark uses. A command's time is that of its whole process. Python has
done its imports, and so have the cluster's two workers. A small run first compiles the kernels.
"""

import argparse
import itertools
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from measure import FACTORSCORE, cluster, measure

import factorscore as fs
from factorscore.cobol.trees import is_source

INTERFACES = ("command", "python", "cluster")
STEPS = ("reading", "rounds", "aggregates", "domains")  # of `score`, from its own timings
SEED = 2718
_numbers = itertools.count()

Times = dict[str, float]  # by feature


class Feature(NamedTuple):
    command: list[object] | None
    call: Callable[[Any], object] | None  # given a client
    runs_graphs: bool = False


def scoring(corpus: Path, rounds: list[tuple] | None = None, **options: object) -> Feature:
    flags: list[object] = []
    for threshold, k in rounds or []:
        flags += ["--min-occurrences", threshold, "--k", k]
    for name, value in options.items():
        flags += [f"--{name}", value]
    return Feature(
        ["score", corpus, *flags],
        lambda client: fs.score(corpus, rounds, loadings=False, client=client, **options),
        runs_graphs=True,
    )


def fitting_features(corpus: Path, out: Path) -> dict[str, Feature]:
    ks = [4, 8, 16]
    return {
        "score": scoring(corpus, out=out),
        "k-32": scoring(corpus, [(10, 32)]),
        "per-program": scoring(corpus, [(2, "per-program")]),
        "pca": scoring(corpus, [(10, 32)], model="pca"),
        "sweep": Feature(
            ["sweep", corpus, "--min-occurrences", 10, "--k", *ks],
            lambda client: fs.sweep(corpus, ks, 10, client=client),
            runs_graphs=True,
        ),
    }


def rare_features(corpus: Path) -> dict[str, Feature]:
    """Timed only if --only names them."""
    return {
        "auto": scoring(corpus, [(10, "auto")]),
        "word2vec": scoring(corpus, [(10, 32)], model="word2vec"),
    }


def reading_features(out: Path) -> dict[str, Feature]:
    """Each reads what the feature "score" stored."""
    workbook = out.with_name("export.xlsx")
    stored = fs.load(out).rounds[0]
    field, program = stored.top_fields["field"].iloc[0], stored.top_paragraphs["program"].iloc[0]

    def mapping(method: str) -> Feature:
        command = ["map", out, "--of", "fields", "--method", method]
        return Feature(command, lambda _: fs.make_map(fs.load(out), "fields", method))

    return {
        "report": Feature(["report", out], None),
        "show": Feature(
            ["show", out, program, "--kind", "program"],
            lambda _: fs.show(out, program, kind="program"),
        ),
        "export": Feature(["export", out, workbook], lambda _: fs.export(out, workbook)),
        "compare": Feature(["compare", out, out], lambda _: fs.compare(fs.load(out), fs.load(out))),
        "related": Feature(["related", out, field], lambda _: fs.related(fs.load(out), field)),
        **{f"map-{method}": mapping(method) for method in ("pca", "mds", "tsne")},
    }


class Timer(NamedTuple):
    interface: str
    client: Any
    only: list[str] | None
    cpu: bool

    def time_input(self, path: Path, scratch: Path) -> Times:
        folder = scratch / str(next(_numbers))
        corpus, out = path, folder / "scores"
        times: Times = {}
        if is_source(path):
            corpus = folder / "tables"
            extract = Feature(
                ["extract", path, corpus, "--max-empty", 1],
                lambda client: fs.extract(path, corpus, max_empty=1, client=client),
                runs_graphs=True,
            )
            times["extract"] = self.seconds_of(extract)
        rare = rare_features(corpus) if self.only else {}
        times |= self.time_features(fitting_features(corpus, out) | rare)
        if "score" in times:
            timings = fs.load(out).timings
            times |= {f"score: {step}": timings[step] for step in STEPS}
            times |= self.time_features(reading_features(out))
        return times

    def time_features(self, features: dict[str, Feature]) -> Times:
        times = {}
        for name, feature in features.items():
            if self.has(feature) and (not self.only or name in self.only):
                times[name] = self.seconds_of(feature)
        return times

    def has(self, feature: Feature) -> bool:
        if self.interface == "cluster":
            return feature.runs_graphs
        return self.interface == "command" or feature.call is not None

    def seconds_of(self, feature: Feature) -> float:
        if self.interface == "command":
            run = measure([*FACTORSCORE, *feature.command])
            return run.cpu_seconds if self.cpu else run.seconds
        clock = time.process_time if self.cpu else time.perf_counter
        started = clock()
        feature.call(self.client)
        return clock() - started


def open_input(text: str, scratch: Path) -> tuple[str, Path]:
    """Its title and its path."""
    if not text.isdecimal():
        return Path(text).name, Path(text)
    fs.generate("estate", scratch / f"estate-{text}", programs=int(text), seed=SEED)
    return f"{int(text):,} programs", scratch / f"estate-{text}"


def print_table(columns: dict[str, Times]) -> None:
    features = list(dict.fromkeys(name for times in columns.values() for name in times))
    steps = [name for name in features if name.startswith("score")]
    order = dict.fromkeys(name for name in ["extract", *steps, *features] if name in features)
    print("| Feature |", " | ".join(columns), "|")
    print("|---|" + "---:|" * len(columns))
    for name in order:
        cells = [f"{times[name]:.1f}" if name in times else "" for times in columns.values()]
        print(f"| {name} |", " | ".join(cells), "|")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("inputs", nargs="+")
    parser.add_argument("--only", nargs="+", help="those that read a result need `score` too")
    parser.add_argument("--through", nargs="+", choices=INTERFACES, default=INTERFACES)
    parser.add_argument("--cpu", action="store_true", help="CPU-seconds, without any workers'")
    args = parser.parse_args()
    columns = {}
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        inputs = dict(open_input(text, scratch) for text in args.inputs)
        Timer("python", None, args.only, False).time_input(open_input("40", scratch)[1], scratch)
        for interface in args.through:
            with ExitStack() as stack:
                client = stack.enter_context(cluster(2)) if interface == "cluster" else None
                timer = Timer(interface, client, args.only, args.cpu)
                for title, path in inputs.items():
                    columns[f"{title}, {interface}"] = timer.time_input(path, scratch)
    titles = [f"{title}, {interface}" for title in inputs for interface in args.through]
    print_table({title: columns[title] for title in titles})


if __name__ == "__main__":
    main()
