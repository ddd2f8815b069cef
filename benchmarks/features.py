"""Every feature, on a generated estate of one size, through one interface.

    features.py command|python|cluster FOLDER [--programs 3800] [--only NAME...]

FOLDER keeps the generated corpora.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple

from measure import FACTORSCORE, cluster, generated, measure

import factorscore as fs

FIELD, PROGRAM = "MASTER000.M000-F00", "PGM000001"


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
    ks = [8, 16, 32, 64]
    return {
        "read": Feature(None, lambda client: fs.read_corpus(corpus, client=client).persist(), True),
        "default": scoring(corpus),
        "stored": scoring(corpus, out=out),
        "k-64": scoring(corpus, [(10, 64)]),
        "per-program": scoring(corpus, [(2, "per-program")]),
        "auto": scoring(corpus, [(10, "auto")]),
        "pca": scoring(corpus, [(10, 64)], model="pca"),
        "word2vec": scoring(corpus, [(10, 64)], model="word2vec"),
        "sweep": Feature(
            ["sweep", corpus, "--min-occurrences", 10, "--k", *ks],
            lambda client: fs.sweep(corpus, ks, 10, client=client),
            runs_graphs=True,
        ),
    }


def reading_features(out: Path) -> dict[str, Feature]:
    """Each reads what the feature "stored" wrote."""
    workbook = out.with_name("export.xlsx")

    def mapping(method: str) -> Feature:
        command = ["map", out, "--of", "fields", "--method", method]
        return Feature(command, lambda _: fs.make_map(fs.load(out), "fields", method))

    return {
        "load": Feature(None, lambda _: fs.load(out)),
        "report": Feature(["report", out], None),
        "show": Feature(["show", out, PROGRAM], lambda _: fs.show(out, PROGRAM)),
        "export": Feature(["export", out, workbook], lambda _: fs.export(out, workbook)),
        "compare": Feature(["compare", out, out], lambda _: fs.compare(fs.load(out), fs.load(out))),
        "related": Feature(["related", out, FIELD], lambda _: fs.related(fs.load(out), FIELD)),
        **{f"map-{method}": mapping(method) for method in ("pca", "mds", "tsne")},
    }


def seconds_of(feature: Feature, interface: str, client: Any) -> float | None:
    """None if this interface does not have the feature."""
    if interface == "command":
        return measure([*FACTORSCORE, *feature.command]).seconds if feature.command else None
    if not feature.call or (client and not feature.runs_graphs):
        return None
    started = time.perf_counter()
    feature.call(client)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("interface", choices=("command", "python", "cluster"))
    parser.add_argument("folder", type=Path)
    parser.add_argument("--programs", type=int, default=3800)
    parser.add_argument("--only", nargs="+")
    args = parser.parse_args()
    corpus = generated(args.folder, "estate", args.programs)
    fs.score(generated(args.folder, "estate", 10))  # imports, and loads the kernels
    workers = cluster(2) if args.interface == "cluster" else nullcontext()
    with tempfile.TemporaryDirectory() as scratch, workers as client:
        out = Path(scratch, "scores")
        features = fitting_features(corpus, out) | reading_features(out)
        for name in args.only or features:
            seconds = seconds_of(features[name], args.interface, client)
            if seconds is not None:
                print(f"{name:12} {seconds:6.1f} s", flush=True)


if __name__ == "__main__":
    main()
