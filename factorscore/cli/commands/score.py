"""Find a corpus's aggregates, owners and domains, and score how far to trust them."""

from typing import TYPE_CHECKING, cast

from factorscore.cli import options as shared
from factorscore.cli.options import given
from factorscore.cli.parser import Parser, whole_number
from factorscore.cli.status import DONE, NOT_MET
from factorscore.insight.decisions import Decisions

if TYPE_CHECKING:
    from factorscore.corpus.corpus import Corpus
    from factorscore.pipeline.settings import K, Settings


class JobOptions(shared.LimitOptions, total=False):
    out: str
    require: list[str]
    against: str
    accept: bool
    decisions: Decisions  # from the config files


class Options(
    shared.CommandOptions,
    shared.InputOptions,
    shared.ModelOptions,
    shared.ClusterOptions,
    JobOptions,
    total=False,
):
    min_occurrences: list[int]
    k: list["K"]
    overall: bool
    show: int
    dry_run: bool


def add_options(parser: Parser) -> None:
    shared.add_input(parser)
    section = parser.section("rounds")
    section.add(
        "--min-occurrences",
        "N",
        "for each round: fit only the columns that N or more paragraphs use "
        "(default: 2, or 4 2 if --k is not all)",
        type=int,
        nargs="+",
    )
    section.add(
        "--k",
        "K",
        "for each round: the number of factors, or all, auto or per-program "
        "(default: all, or 30 10 with --min-occurrences or another model)",
        type=_k,
        nargs="+",
    )
    section.switch("--overall", "also compute one AUC for all rounds together")
    shared.add_model(parser)

    section = parser.section("output")
    section.add(
        "--out",
        "DIR",
        "store the result and its report in this folder or URL; a run that was cut short resumes",
    )
    section.switch("--dry-run", "only count the corpus, and say what memory and cluster it needs")
    section.switch("--json", "print the scorecard as JSON, and nothing else")
    section.add(
        "--show", "N", "how many factors to print for each round (default: 8)", type=whole_number
    )

    section = parser.section("gates, which exit with status 3")
    section.add(
        "--require",
        "TEST",
        "fail unless this holds: 'auc>=0.85', or '2:auc>=0.6' for round 2; may be repeated",
        action="append",
    )
    section.add(
        "--against",
        "DIR",
        "compare with the last run in this folder that passed, and fail on an alarm",
    )
    section.switch("--accept", "accept the alarms, and compare later runs with this one")
    shared.add_limits(section)
    shared.add_cluster(parser)


def _k(text: str) -> "K":
    """The settings refuse a word that is no way to choose k."""
    return int(text) if text.removeprefix("-").isdecimal() else cast("K", text)


def run(options: Options) -> int:
    from factorscore.cli.opening import open_corpus
    from factorscore.pipeline.settings import Settings, default_rounds

    model = options.get("model", Settings.model)
    settings = Settings.checked(
        default_rounds(model, options.get("min_occurrences"), options.get("k")),
        overall=options.get("overall", False),
        **given(options, shared.ModelOptions),
    )
    corpus = open_corpus(options)
    if options.get("dry_run"):
        return _dry_run(corpus, settings, options)
    return score_corpus(corpus, settings, options)


def _dry_run(corpus: "Corpus", settings: "Settings", options: Options) -> int:
    from factorscore.cli.opening import open_runtime
    from factorscore.cli.output import print_drawn, print_json
    from factorscore.display.estimates import draw_estimate
    from factorscore.pipeline.estimating import estimate_run

    with open_runtime(options) as runtime:
        estimate = estimate_run(runtime, corpus, settings)
    if options.get("json"):
        print_json(estimate.to_dict())
    else:
        print_drawn(draw_estimate(estimate))
    return DONE


def score_corpus(corpus: "Corpus", settings: "Settings", options: Options) -> int:
    from factorscore.cli.opening import open_runtime
    from factorscore.cli.outcome import draw_outcome, log_lines
    from factorscore.cli.output import print_drawn, print_json
    from factorscore.job import Job

    job = Job(corpus, settings, command=options["command_line"], **given(options, JobOptions))
    with job, open_runtime(options) as runtime:
        outcome = job.run(runtime)
        for line in log_lines(outcome):
            runtime.progress.say(line)
        # The factors' tables are on the workers, so they are read before the runtime closes.
        drawn = draw_outcome(outcome, options.get("show"), options.get("out"))
        summary = [] if options.get("json") else list(drawn)
    if options.get("json"):
        print_json({key: value for key, value in outcome.card.items() if "history" not in key})
    else:
        print_drawn(summary)
    return DONE if outcome.judgement.passed else NOT_MET
