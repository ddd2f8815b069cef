"""Write a made-up corpus, for trials and tests."""

from typing import NotRequired

from factorscore.cli.options import ClusterOptions, add_cluster
from factorscore.cli.parser import Parser, whole_number
from factorscore.cli.status import DONE


class Options(ClusterOptions):
    kind: str
    out: str
    programs: NotRequired[int]
    seed: NotRequired[int]


def add_options(parser: Parser) -> None:
    section = parser.section("arguments")
    section.add(
        "kind",
        "KIND",
        "bank (small and readable), estate (large), planted (exact factors) or random (noise)",
    )
    section.add("out", "DIR", "a new folder or URL")
    section.add(
        "--programs",
        "N",
        "the programs of random (default: 3000) or estate (default: 3800)",
        type=int,
    )
    section.add("--seed", "N", "the same seed gives the same rows (default: 0)", type=whole_number)
    add_cluster(parser)


def run(options: Options) -> int:
    from factorscore.cli.opening import open_runtime
    from factorscore.datasets.writing import write_corpus

    with open_runtime(options) as runtime:
        step = runtime.progress.start("Generating")
        write_corpus(
            runtime,
            options["kind"],
            options["out"],
            programs=options.get("programs"),
            seed=options.get("seed", 0),
        )
        step.finish()
    return DONE
