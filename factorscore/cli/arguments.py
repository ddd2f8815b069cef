"""The commands and their options."""

import argparse
from typing import Any, NoReturn

from factorscore.errors import InputError
from factorscore.version import VERSION

PLACES = ("scheduler", "scheduler_file", "workers")


class Parser(argparse.ArgumentParser):
    """An option that is not given is absent, so that the defaults are those of the functions that it goes to."""

    def __init__(self, **options: Any) -> None:
        super().__init__(argument_default=argparse.SUPPRESS, allow_abbrev=False, **options)
        self.options: dict[str, argparse.Action] = {}

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")

    def section(self, title: str, exclusive: bool = False) -> Any:
        """Gives a function that adds an option to a new section of the help."""
        group = self.add_argument_group(title)
        target = group.add_mutually_exclusive_group() if exclusive else group

        def add(name: str, metavar: str | None, help: str, **more: Any) -> None:
            more |= {"metavar": metavar} if metavar else {"action": "store_true"}
            self.options[name.lstrip("-")] = target.add_argument(name, help=help, **more)

        return add


def build_parsers() -> tuple[Parser, dict[str, Parser]]:
    parser = Parser(
        prog="factorscore",
        description="Find the groups of fields that legacy code uses together, and score how far to trust them.",
        epilog="Exit status: 0 done, 1 the run failed, 2 bad arguments or input, 3 a requirement was not met.",
    )
    parser.add_argument("--version", action="version", version=f"factorscore {VERSION}")
    group = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    commands: dict[str, Parser] = {}
    for fill in (_demo, _score, _sweep, _compare, _report, _related, _map, _generate):
        name, summary = fill.__name__.lstrip("_"), str(fill.__doc__)
        fill(commands.setdefault(name, group.add_parser(name, help=summary, description=summary)))
    return parser, commands


def _demo(parser: Parser) -> None:
    """Score a small made-up bank, and show its factors."""
    add = parser.section("output")
    add("--out", "DIR", "store the result and its report")
    add("--json", None, "print the scorecard as JSON")


def _score(parser: Parser) -> None:
    """Factorise a corpus, and print its scorecard and factors."""
    _input(parser)
    add = parser.section("rounds")
    add(
        "--min-occurrences",
        "N",
        "a round admits the columns that N paragraphs use (default: 4 2)",
        type=int,
        nargs="+",
    )
    add(
        "--k",
        "K",
        "factors in each round: a number, auto or per-program (default: 30 10)",
        type=_k,
        nargs="+",
    )
    add("--overall", None, "also score the recipe as a whole, with one more chain of fits")
    _model(parser)
    add = parser.section("output")
    add("--out", "DIR", "store the result in a folder or at a URL; a rerun resumes from it")
    add("--json", None, "print the scorecard as JSON, and nothing else")
    add("--show", "N", "factors to print for each round (default: 8)", type=_count)
    add = parser.section("gates, which exit with status 3")
    add(
        "--require",
        "TEST",
        "such as 'auc>=0.85', or '2:auc>=0.6' for round 2; may be repeated",
        action="append",
    )
    add("--against", "DIR", "compare with the last run there that passed its gates")
    add("--accept", None, "the change is meant: make this run the reference")
    _limits(add)
    _cluster(parser)


def _sweep(parser: Parser) -> None:
    """Try a range of k, and recommend one."""
    _input(parser)
    add = parser.section("range")
    add(
        "--k",
        "K",
        "numbers, or FIRST:LAST[:STEP] (default: 5 10 15 20 30 40 50 64)",
        type=_ks,
        nargs="+",
    )
    add("--min-occurrences", "N", "thresholds to try (default: 4)", type=int, nargs="+")
    add(
        "--variance",
        "SHARE",
        "with --model pca: recommend the least k that explains this share",
        type=float,
    )
    _model(parser)
    add = parser.section("output")
    add("--plot", "FILE", "draw the curves into a .png or .svg file")
    add("--out", "DIR", "store the sweep and its plot in a results folder, for the report")
    add("--json", None, "print the sweep as JSON, and nothing else")
    _cluster(parser)


def _compare(parser: Parser) -> None:
    """Set two stored results side by side; exit 3 on an alarm."""
    add = parser.section("arguments")
    add("old", "OLD", "a results folder")
    add("new", "NEW", "a results folder")
    add("--json", None, "print the comparison as JSON")
    _limits(add)


def _report(parser: Parser) -> None:
    """Write a stored result's HTML report."""
    add = _stored(parser)
    add("--to", "FILE", "where to write it (default: report.html in RESULTS)")
    add(
        "--method",
        "NAME",
        "how to draw its map: pca, mds or tsne (default: pca)",
        choices=("pca", "mds", "tsne"),
    )


def _related(parser: Parser) -> None:
    """List the fields nearest to a field."""
    add = _stored(parser)
    add("field", "FIELD", "a field, or its class if it has one")
    add("--top", "N", "how many (default: 10)", type=int)
    add("--json", None, "print them as JSON")


def _map(parser: Parser) -> None:
    """Draw factors, fields or paragraphs in two dimensions."""
    add = _stored(parser)
    add("--of", "WHAT", "factors (default), fields or paragraphs")
    add("--method", "NAME", "pca (default), mds or tsne")
    add("--round", "N", "whose fields or paragraphs (default: 1)", type=int)
    add("--seed", "N", "for the sample and the layout (default: 42)", type=_count)
    add("--plot", "FILE", "draw it into a .png or .svg file")
    add("--table", "FILE", "write the coordinates to a .parquet file")
    add("--json", None, "print the coordinates as JSON")


def _generate(parser: Parser) -> None:
    """Write a made-up corpus."""
    add = parser.section("arguments")
    add("kind", "KIND", "planted, bank, random or estate")
    add("out", "DIR", "a new folder or URL")
    add("--programs", "N", "the size of random (default: 3000) or estate (default: 3800)", type=int)
    add("--seed", "N", "default: 0", type=_count)
    _cluster(parser)


def _stored(parser: Parser) -> Any:
    add = parser.section("arguments")
    add("results", "RESULTS", "a folder or URL that `score --out` wrote")
    return add


def _input(parser: Parser) -> None:
    parser.usage = "%(prog)s CORPUS [options]"
    add = parser.section("input")
    add(
        "corpus",
        "CORPUS",
        "a usage table (parquet or CSV: file, folder, glob or URL), or a corpus folder",
        nargs="*",
    )
    add("--classes", "PATH", "a table of field and class: fields that hold one datum")
    add("--exclude", "REGEX", "drop the fields that match; may be repeated", action="append")
    add(
        "--field-scope",
        "SCOPE",
        "global (default), or program to keep equal names in different programs apart",
    )
    add(
        "--columns",
        "NAME=HEADER",
        "your header for program, paragraph, field, count or class",
        action="extend",
        nargs="+",
    )
    add("--encoding", "NAME", "of CSV files (default: utf-8)")
    add("--block-entries", "N", "the size of a block of programs (default: 5000000)", type=int)
    add("--config", "FILE", "a TOML file of options; flags override it")


def _model(parser: Parser) -> None:
    add = parser.section("model")
    add("--model", "NAME", "for the last round: nmf (default), pca or word2vec")
    add("--solver", "NAME", "for pca: alternating (default) or sgd")
    add("--seed", "N", "default: 42", type=int)
    add("--max-iter", "N", "for each fit (default: 500)", type=int)


def _limits(add: Any) -> None:
    add(
        "--count-drop",
        "SHARE",
        "the fall in programs or entries that is an alarm (default: 0.05)",
        type=float,
    )
    add("--auc-drop", "SIZE", "the fall in AUC that may be one (default: 0.02)", type=float)


def _cluster(parser: Parser) -> None:
    add = parser.section(
        "where to run (default: DASK_SCHEDULER_ADDRESS if it is set, else this machine's threads)",
        True,
    )
    add("--scheduler", "ADDRESS", "your Dask scheduler")
    add("--scheduler-file", "FILE", "the file that your Dask scheduler wrote")
    add("--workers", "N", "start this many worker processes here", type=_count)
    add = parser.section("workers")
    add("--memory-limit", "SIZE", "for each of --workers, such as 4GB; past it they spill to disk")
    add(
        "--wait",
        "SECONDS",
        "for a first worker (default: 30), and for the scheduler file (default: 10)",
        type=float,
    )


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 0 or more")
    return int(text)


def _k(text: str) -> int | str:
    return int(text) if text.removeprefix("-").isdecimal() else text


def _ks(text: str) -> list[int]:
    numbers = list(map(_count, text.split(":", 2)))
    first, last, step = (numbers * 2)[:2] + (
        numbers[2:] or [max(1, (numbers[-1] - numbers[0]) // 7)]
    )
    return list(range(first, last + 1, step or 1)[:1000])
