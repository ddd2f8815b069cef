"""Try several numbers of factors (k), and recommend one."""

from itertools import chain

from factorscore.cli import options as shared
from factorscore.cli.parser import Parser, whole_number
from factorscore.cli.status import DONE

USUAL_KS = [5, 10, 15, 20, 30, 40, 50, 64]
STEPS = 7  # in a range that names no step
MOST_IN_RANGE = 1000  # more than a sweep takes, so a longer range is refused without being built


class Options(
    shared.CommandOptions,
    shared.InputOptions,
    shared.ModelOptions,
    shared.ClusterOptions,
    total=False,
):
    k: list[list[int]]
    min_occurrences: list[int]
    variance: float
    plot: str
    out: str


def add_options(parser: Parser) -> None:
    shared.add_input(parser)
    section = parser.section("range")
    section.add(
        "--k",
        "K",
        "the numbers of factors to try, or FIRST:LAST[:STEP] (default: 5 10 15 20 30 40 50 64)",
        type=_ks,
        nargs="+",
    )
    section.add("--min-occurrences", "N", "thresholds to try (default: 4)", type=int, nargs="+")
    section.add(
        "--variance",
        "SHARE",
        "with --model pca: recommend the smallest k that explains this share",
        type=float,
    )
    shared.add_model(parser)
    section = parser.section("output")
    section.add("--plot", "FILE", "draw the curves into a .png or .svg file")
    section.add("--out", "DIR", "store the sweep and its plot in a results folder, for the report")
    section.switch("--json", "print the sweep as JSON, and nothing else")
    shared.add_cluster(parser)


def _ks(text: str) -> list[int]:
    numbers = [whole_number(part) for part in text.split(":", 2)]
    if len(numbers) == 1:
        return numbers
    first, last = numbers[:2]
    step = numbers[2] if len(numbers) == 3 else (last - first) // STEPS
    return list(range(first, last + 1, max(step, 1))[:MOST_IN_RANGE])


def run(options: Options) -> int:
    from factorscore.cli.opening import open_corpus, open_runtime
    from factorscore.cli.output import print_drawn, print_json
    from factorscore.display.drawing import draw
    from factorscore.display.pictures import picture_form, plot
    from factorscore.pipeline.sweep import SweepPlan, run_sweep
    from factorscore.store.folder import Folder
    from factorscore.store.sweeps import prepare_for_sweep

    plan = SweepPlan.checked(
        list(chain.from_iterable(options.get("k", [USUAL_KS]))),
        options.get("min_occurrences", [4]),
        options.get("variance"),
        **shared.given(options, shared.ModelOptions),
    )
    corpus = open_corpus(options)
    if "plot" in options:
        picture_form(options["plot"])
    store = prepare_for_sweep(Folder(options["out"])) if "out" in options else None
    with open_runtime(options) as runtime:
        sweep = run_sweep(runtime, corpus, plan)
    try:
        if store:
            store(sweep)
        if "plot" in options:
            plot(sweep, options["plot"])
    finally:  # neither a full disk nor a full stdout loses the other copy
        if options.get("json"):
            print_json(sweep.to_dict())
        else:
            print_drawn(draw(sweep))
    return DONE
