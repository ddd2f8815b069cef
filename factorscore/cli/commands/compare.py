"""Compare two stored results, and exit with status 3 if that raises an alarm."""

from factorscore.cli.options import CommandOptions, LimitOptions, add_limits, given
from factorscore.cli.parser import Parser
from factorscore.cli.status import DONE, NOT_MET


class Options(CommandOptions, LimitOptions):
    old: str
    new: str


def add_options(parser: Parser) -> None:
    section = parser.section("arguments")
    section.add("old", "OLD", "the results folder of the earlier run")
    section.add("new", "NEW", "the results folder of the later run")
    section.switch("--json", "print the comparison as JSON")
    add_limits(section)


def run(options: Options) -> int:
    from factorscore.cli.output import print_drawn, print_json
    from factorscore.display.drawing import draw
    from factorscore.monitoring.comparison import compare
    from factorscore.store.folder import Folder
    from factorscore.store.loading import open_latest

    old = open_latest(Folder(options["old"])).result
    new = open_latest(Folder(options["new"])).result
    comparison = compare(old, new, **given(options, LimitOptions))
    if options.get("json"):
        print_json(comparison.to_dict() | {"passed": comparison.passed})
    else:
        print_drawn(draw(comparison))
    return DONE if comparison.passed else NOT_MET
