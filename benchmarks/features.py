"""Every other feature, on a generated estate of one size, through one interface.

features.py command|python|cluster FOLDER [--programs 3800]     FOLDER keeps the generated corpora
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from measure import FACTORSCORE, cluster, generated, measure

import factorscore as fs

FIELD = "MASTER000.M000-F00"
ROUND = ["--min-occurrences", 10, "--k", 64]


def features(
    corpus: Path, out: Path
) -> dict[str, tuple[list | None, Callable[[Any], Any] | None, bool]]:
    """Each feature's command, its call in Python given a client, and whether it runs graphs."""

    def scoring(*flags: Any, rounds: Any = ((10, 64),), **options: Any) -> tuple:
        return (
            ["score", corpus, *flags],
            lambda client: fs.score(corpus, rounds, loadings=False, client=client, **options),
            True,
        )

    def mapping(method: str) -> tuple:
        return (
            ["map", out, "--of", "fields", "--method", method],
            lambda _: fs.make_map(fs.load(out), "fields", method),
            False,
        )

    return {
        "read": (None, lambda client: fs.read_corpus(corpus, client=client).persist(), True),
        "nmf": scoring(*ROUND),
        "nmf, stored": scoring(*ROUND, "--out", out, out=out),
        "per-program": scoring(
            "--min-occurrences", 2, "--k", "per-program", rounds=[(2, "per-program")]
        ),
        "k auto": scoring("--min-occurrences", 10, "--k", "auto", rounds=[(10, "auto")]),
        "pca": scoring(*ROUND, "--model", "pca", model="pca"),
        "word2vec": scoring(*ROUND, "--model", "word2vec", model="word2vec"),
        "sweep": (
            ["sweep", corpus, *ROUND[:3], 8, 16, 32, 64],
            lambda c: fs.sweep(corpus, [8, 16, 32, 64], 10, client=c),
            True,
        ),
        "load": (None, lambda _: fs.load(out), False),
        "report": (["report", out], None, False),
        "compare": (["compare", out, out], lambda _: fs.compare(fs.load(out), fs.load(out)), False),
        "related": (["related", out, FIELD], lambda _: fs.related(fs.load(out), FIELD), False),
        **{f"map, {method}": mapping(method) for method in ("pca", "mds", "tsne")},
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("interface", choices=("command", "python", "cluster"))
    parser.add_argument("folder", type=Path)
    parser.add_argument("--programs", type=int, default=3800)
    args = parser.parse_args()
    corpus, on_cluster = (
        generated(args.folder, "estate", args.programs),
        args.interface == "cluster",
    )
    fs.score(generated(args.folder, "estate", 10))  # imports, and loads the kernels
    with (
        tempfile.TemporaryDirectory() as out,
        cluster(2) if on_cluster else nullcontext() as client,
    ):
        for name, (command, call, runs_graphs) in features(corpus, Path(out)).items():
            started = time.perf_counter()
            if args.interface == "command" and command:
                measure([*FACTORSCORE, *command])
            elif args.interface != "command" and call and (runs_graphs or not on_cluster):
                call(client)
            else:
                continue
            print(f"{name:12} {time.perf_counter() - started:6.1f} s", flush=True)


if __name__ == "__main__":
    main()
