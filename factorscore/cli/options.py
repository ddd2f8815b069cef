"""The options that several commands share. Each group has its type, and a function that adds it."""

from collections.abc import Mapping
from typing import TypedDict, TypeVar, cast

from factorscore.cli.parser import Parser, Section, whole_number
from factorscore.cli.sources import SourceOptions, add_source

PLACES = ("scheduler", "scheduler_file", "workers")

Group = TypeVar("Group", bound=Mapping[str, object])


def given(options: Mapping[str, object], group: type[Group]) -> Group:
    """Those of a group's options that were given, to pass on as keyword arguments."""
    return cast(Group, {name: options[name] for name in group.__annotations__ if name in options})


class CommandOptions(TypedDict, total=False):
    command_line: str  # as it was typed, without credentials
    json: bool


class StoredOptions(CommandOptions):
    results: str


def add_results(parser: Parser) -> Section:
    section = parser.section("arguments")
    section.add("results", "RESULTS", "a folder or URL that `score --out` wrote")
    return section


class ReadingOptions(TypedDict, total=False):
    """Those that go to `read_corpus` as they are."""

    classes: str
    exclude: list[str]
    field_scope: str
    encoding: str
    block_entries: int


class InputOptions(ReadingOptions, SourceOptions, total=False):
    extract_to: str
    corpus: list[str]
    columns: list[str]


def add_input(parser: Parser) -> None:
    parser.usage = "%(prog)s CORPUS [options]"
    section = parser.section("input")
    section.add(
        "corpus",
        "CORPUS",
        "a folder of COBOL source, a folder that `extract` wrote, or a usage table "
        "(parquet or CSV, as a file, folder, glob or URL)",
        nargs="*",
    )
    section.add(
        "--classes",
        "PATH",
        "a table of field and class, which says which fields of different programs are the same",
    )
    section.add(
        "--exclude",
        "REGEX",
        "leave out the fields whose names match; may be repeated",
        action="append",
    )
    section.add(
        "--field-scope",
        "SCOPE",
        "global (default): one name is one field in all programs; program: each has its own",
    )
    section.add(
        "--columns",
        "NAME=HEADER",
        "your table's header for program, paragraph, field, count, access, named or class",
        action="extend",
        nargs="+",
    )
    section.add("--encoding", "NAME", "the encoding of CSV files or COBOL source (default: utf-8)")
    section.add(
        "--block-entries",
        "N",
        "about how many uses go into one block, the unit of work (default: 5000000)",
        type=int,
    )
    section.add(
        "--config",
        "FILE",
        "a TOML file of options and decisions, which flags override; may be repeated",
        action="append",
    )
    section = add_source(parser)
    section.add(
        "--extract-to",
        "DIR",
        "keep the extracted tables here, so that a rerun reads only what changed",
    )


class ModelOptions(TypedDict, total=False):
    model: str
    solver: str
    seed: int
    max_iter: int


def add_model(parser: Parser) -> None:
    section = parser.section("model")
    section.add("--model", "NAME", "the last round's model: nmf (default), pca or word2vec")
    section.add("--solver", "NAME", "how pca is fitted: alternating (default) or sgd")
    section.add("--seed", "N", "the seed of every random choice (default: 42)", type=int)
    section.add("--max-iter", "N", "the most iterations of one fit (default: 500)", type=int)


class LimitOptions(TypedDict, total=False):
    count_drop: float
    auc_drop: float


def add_limits(section: Section) -> None:
    section.add(
        "--count-drop",
        "SHARE",
        "raise an alarm if programs or entries fall by this share (default: 0.05)",
        type=float,
    )
    section.add(
        "--auc-drop",
        "SIZE",
        "raise an alarm if an AUC falls by more than this and than chance explains (default: 0.02)",
        type=float,
    )


class ClusterOptions(TypedDict, total=False):
    scheduler: str
    scheduler_file: str
    workers: int
    memory_limit: str
    wait: float


def add_cluster(parser: Parser) -> None:
    section = parser.section(
        "where to run (default: DASK_SCHEDULER_ADDRESS if it is set, else this machine's threads)",
        exclusive=True,
    )
    section.add("--scheduler", "ADDRESS", "the address of your Dask scheduler")
    section.add("--scheduler-file", "FILE", "the file that your Dask scheduler wrote")
    section.add(
        "--workers", "N", "start this many worker processes on this machine", type=whole_number
    )
    section = parser.section("workers")
    section.add(
        "--memory-limit",
        "SIZE",
        "the memory of each of --workers, such as 4GB; they spill to disk as they near it",
    )
    section.add(
        "--wait",
        "SECONDS",
        "how long to wait for a worker (default: 30) and for the scheduler file (default: 10)",
        type=float,
    )
