"""Print all that is known of an aggregate, domain, program, paragraph or field."""

from typing import NotRequired

from factorscore.cli.options import StoredOptions, add_results
from factorscore.cli.parser import Parser
from factorscore.cli.status import DONE


class Options(StoredOptions):
    name: str
    kind: NotRequired[str]


def add_options(parser: Parser) -> None:
    section = add_results(parser)
    section.add(
        "name",
        "NAME",
        "the name to look up, in any letter case; a paragraph may be PROGRAM:PARAGRAPH",
    )
    section.add(
        "--kind", "KIND", "look for one kind only: aggregate, domain, program, paragraph or field"
    )
    section.switch("--json", "print it as JSON")


def run(options: Options) -> int:
    from factorscore.api.exploring import show
    from factorscore.cli.output import print_drawn, print_json
    from factorscore.display.profiles import draw_profile

    profile = show(options["results"], options["name"], kind=options.get("kind"))
    if options.get("json"):
        print_json(profile.to_dict())
    else:
        print_drawn(draw_profile(profile))
    return DONE
