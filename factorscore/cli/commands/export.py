"""Write a stored result as an Excel workbook, or its domains as a Mermaid diagram."""

from factorscore.cli.options import StoredOptions, add_results
from factorscore.cli.parser import Parser
from factorscore.cli.status import DONE
from factorscore.cli.streams import write_out
from factorscore.display.text import printable
from factorscore.errors import without_secrets


class Options(StoredOptions):
    files: list[str]


def add_options(parser: Parser) -> None:
    section = add_results(parser)
    section.add(
        "files",
        "FILE",
        "NAME.xlsx for the workbook, NAME.mmd for the diagram, or NAME.md for it in Markdown",
        nargs="+",
    )


def run(options: Options) -> int:
    from factorscore.api.exploring import export

    export(options["results"], *options["files"])
    for file in options["files"]:
        write_out(printable(without_secrets(file)) + "\n")
    return DONE
