"""Find the aggregates, owners and domains of a small made-up bank."""

from factorscore.cli.commands.score import Options, score_corpus
from factorscore.cli.parser import Parser

FACTORS = 10


def add_options(parser: Parser) -> None:
    section = parser.section("output")
    section.add("--out", "DIR", "store the result and its HTML report in this folder")
    section.switch("--json", "print the scorecard as JSON")


def run(options: Options) -> int:
    import dask

    from factorscore.corpus.corpus import read_corpus
    from factorscore.datasets.bank import bank, with_access
    from factorscore.pipeline.settings import DEFAULT_ROUND, Settings

    usage, classes = bank(range(1), seed=0)
    corpus = read_corpus(with_access(usage), classes)
    corpus.title = "A made-up bank"
    options["show"] = FACTORS
    with dask.config.set({"scheduler-address": None}):
        return score_corpus(corpus, Settings.checked([DEFAULT_ROUND]), options)
