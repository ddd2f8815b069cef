"""Write a stored result's HTML report."""

from pathlib import Path

from factorscore.cli.options import StoredOptions, add_results
from factorscore.cli.parser import Parser
from factorscore.cli.status import DONE
from factorscore.cli.streams import write_out
from factorscore.display.text import printable


class Options(StoredOptions, total=False):
    to: str
    method: str


def add_options(parser: Parser) -> None:
    section = add_results(parser)
    section.add("--to", "FILE", "where to write it (default: report.html in RESULTS)")
    section.add(
        "--method",
        "NAME",
        "how to draw its map: pca, mds or tsne (default: pca)",
        choices=("pca", "mds", "tsne"),
    )


def run(options: Options) -> int:
    from factorscore.display.report.page import render_report
    from factorscore.io.locations import reporting
    from factorscore.store.folder import REPORT, SWEEP, Folder
    from factorscore.store.loading import open_latest

    folder = Folder(options["results"])
    if "to" in options:
        folder.check_outside(options["to"])
    result, card = open_latest(folder)
    page = render_report(result, card, folder.document(SWEEP), options.get("method", "pca"))
    target = options.get("to", f"{folder.name.rstrip('/')}/{REPORT}")
    with reporting(f"Cannot write {target}", "Check the path and your access to it."):
        if "to" in options:
            Path(target).write_bytes(page.encode())
        else:
            folder.replace(REPORT, page.encode(), through=card["run"])
    write_out(printable(target) + "\n")
    return DONE
