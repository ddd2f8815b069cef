"""The options for COBOL source, which `extract` and the commands that take a corpus share."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, TypedDict

from factorscore.cli.parser import Parser, Section
from factorscore.errors import InputError

if TYPE_CHECKING:
    from factorscore.cobol.options import Options
    from factorscore.cobol.summary import Extraction

_PARAMETER = re.compile(r"`(copybooks|define|encoding)`")


class SourceOptions(TypedDict, total=False):
    encoding: str
    copybooks: list[str]
    only: list[str]
    no_class: list[str]
    define: list[str]
    max_empty: float


def add_source(parser: Parser) -> Section:
    section = parser.section("COBOL source")
    lists = {
        ("--copybooks", "DIR"): "more folders in which to look for copybooks",
        ("--only", "GLOB"): "read only the programs whose paths inside the source folder match",
        (
            "--no-class",
            "GLOB",
        ): "copybooks whose fields should not form classes, such as work areas",
        ("--define", "NAME=VALUE"): "values for the names that >>IF directives test",
    }
    for (flag, metavar), text in lists.items():
        section.add(flag, metavar, text, action="extend", nargs="+")
    section.add(
        "--max-empty",
        "SHARE",
        "fail if more than this share of the programs yield no use of a field (default: 0.1)",
        type=float,
    )
    return section


def extraction_options(options: SourceOptions) -> "Options":
    from factorscore.cobol.options import options_of

    define = {}
    for text in options.get("define", []):
        name, _, value = text.partition("=")
        if not name:
            raise InputError("--define takes NAME=VALUE, as in --define GCVERSION=32.")
        define[name] = value or "1"
    return options_of(
        encoding=options.get("encoding", "utf-8"),
        copybooks=options.get("copybooks", ()),
        only=options.get("only", ()),
        no_class=options.get("no_class", ()),
        define=define,
        max_empty=options.get("max_empty", 0.1),
    )


def summary_lines(found: "Extraction") -> list[str]:
    """The summary, with flags for the parameters that it names."""
    return _PARAMETER.sub(lambda match: "--" + match[1].replace("_", "-"), str(found)).split("\n")


def refuse_source_options(options: Mapping[str, object]) -> None:
    """With a corpus of tables, they would silently do nothing."""
    for name in ("copybooks", "only", "no_class", "define", "max_empty", "extract_to"):
        if name in options:
            raise InputError(f"`{name}` applies only when CORPUS is one folder of COBOL source.")
