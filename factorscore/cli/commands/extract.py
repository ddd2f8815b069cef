"""Read COBOL source, and write its tables of uses, classes, links and problems."""

from factorscore.cli.options import ClusterOptions, CommandOptions, add_cluster
from factorscore.cli.parser import Parser
from factorscore.cli.sources import SourceOptions, add_source, extraction_options, summary_lines
from factorscore.cli.status import DONE


class Options(CommandOptions, ClusterOptions, SourceOptions):
    source: str
    out: str


def add_options(parser: Parser) -> None:
    parser.usage = "%(prog)s SOURCE OUT [options]"
    section = parser.section("arguments")
    section.add("source", "SOURCE", "a folder of programs and copybooks, with any JCL, CSD and BMS")
    section.add("out", "OUT", "a folder for the tables; a rerun reads only what changed")
    section.add(
        "--encoding", "NAME", "the source's encoding, such as cp037 or shift_jis (default: utf-8)"
    )
    section.switch("--json", "print the counts as JSON, and nothing else")
    add_source(parser)
    add_cluster(parser)


def run(options: Options) -> int:
    from factorscore.cli.opening import open_runtime
    from factorscore.cli.output import print_json
    from factorscore.cli.streams import write_out
    from factorscore.cobol.extraction import extract

    chosen = extraction_options(options)
    with open_runtime(options) as runtime:
        found = extract(options["source"], options["out"], chosen, runtime)
    if options.get("json"):
        print_json(found.to_dict())
    else:
        write_out("".join(f"{line}\n" for line in summary_lines(found)))
    return DONE
