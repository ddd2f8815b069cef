"""List the fields that are used most like a given field."""

from typing import TypedDict

from factorscore.cli.options import StoredOptions, add_results, given
from factorscore.cli.parser import Parser
from factorscore.cli.status import DONE


class SearchOptions(TypedDict, total=False):
    top: int


class Options(StoredOptions, SearchOptions):
    field: str


def add_options(parser: Parser) -> None:
    section = add_results(parser)
    section.add("field", "FIELD", "a field as the usage table has it, or a class")
    section.add("--top", "N", "how many fields to list (default: 10)", type=int)
    section.switch("--json", "print them as JSON")


def run(options: Options) -> int:
    from factorscore.cli.output import print_drawn, print_json
    from factorscore.display.terminal import grid
    from factorscore.insight.related import related
    from factorscore.store.folder import Folder
    from factorscore.store.loading import open_latest

    result, _ = open_latest(Folder(options["results"]))
    nearest = related(result, options["field"], **given(options, SearchOptions))
    if options.get("json"):
        print_json(nearest.to_dict("records"))
    else:
        rows = [
            [row.field, "class" if row.is_class else "field", f"{row.cosine:.3f}"]
            for row in nearest.itertuples()
        ]
        print_drawn([grid([f"nearest to {options['field']}", "", "cosine"], rows, left=(0, 1))])
    return DONE
