"""The commands that run graphs: demo, score, sweep and generate. Each gives an exit status."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import dask
from rich.console import RenderableType

from factorscore.cli.output import NOT_MET, Options, emit, progress_on_stderr, taken
from factorscore.corpus.corpus import Corpus, read_corpus
from factorscore.datasets.bank import bank
from factorscore.datasets.writing import write_corpus
from factorscore.display.terminal import FACTORS_SHOWN, Unbroken, draw, draw_result, plain
from factorscore.display.text import printable
from factorscore.errors import InputError, without_secrets
from factorscore.job import Job, Outcome
from factorscore.pipeline.settings import DEFAULT_ROUNDS, Settings
from factorscore.pipeline.sweep import SweepPlan, run_sweep
from factorscore.runtime.base import Runtime
from factorscore.runtime.choice import runtime_for

SCHEDULER_FILE_WAIT = 10.0  # seconds
SWEEP_KS = (5, 10, 15, 20, 30, 40, 50, 64)
_MODEL = ("model", "solver", "seed", "max_iter")


def demo(options: Options, arguments: Sequence[str]) -> int:
    corpus = read_corpus(*bank(range(1), seed=0))
    corpus.title = "A made-up bank"
    with dask.config.set({"scheduler-address": None}):
        return _score(corpus, Settings.checked([(4, 10)]), options | {"show": 10}, arguments)


def score(options: Options, arguments: Sequence[str]) -> int:
    thresholds, ks = (options.get(name) for name in ("min_occurrences", "k"))
    usual_thresholds, usual_ks = zip(*DEFAULT_ROUNDS, strict=True)
    # When only one list is given, the other takes as many of its defaults.
    thresholds, ks = (
        thresholds or usual_thresholds[: len(ks or usual_ks)],
        ks or usual_ks[: len(thresholds or usual_ks)],
    )
    if len(thresholds) != len(ks):
        raise InputError(
            f"--min-occurrences has {len(thresholds)} values and --k has {len(ks)}. Give one of each for every round."
        )
    settings = Settings.checked(
        list(zip(thresholds, ks, strict=True)), **taken(options, *_MODEL, "overall")
    )
    return _score(_corpus(options), settings, options, arguments)


def _score(corpus: Corpus, settings: Settings, options: Options, arguments: Sequence[str]) -> int:
    command = shlex.join(["factorscore", *map(without_secrets, arguments)])
    gates = taken(options, "out", "require", "against", "accept", "count_drop", "auc_drop")
    with Job(corpus, settings, command=command, **gates) as job, _runtime(options) as runtime:
        outcome = job.run(runtime)
        for fault in _faults(outcome):
            runtime.progress.say(fault)
    emit(options, outcome.card, _draw_outcome(outcome, options))
    return 0 if outcome.passed else NOT_MET


def _faults(outcome: Outcome) -> Iterator[str]:
    """For the log, which may be all that a scheduled job keeps."""
    result = outcome.result
    yield from (
        f"--exclude {pattern!r} matched nothing"
        for pattern, fields in result.corpus.excluded.items()
        if not fields
    )
    yield from (
        f"Round {n} did not converge"
        for n, round_ in enumerate(result.rounds, 1)
        if not round_.converged
    )
    yield from (
        f"Not met: {verdict.requirement} ({verdict.found})"
        for verdict in outcome.verdicts
        if not verdict.passed
    )
    yield from (
        f"Alarm: {alarm}" for alarm in (outcome.comparison.alarms[:5] if outcome.comparison else ())
    )


def _draw_outcome(outcome: Outcome, options: Options) -> Iterator[RenderableType]:
    yield from draw_result(outcome.result, options.get("show", FACTORS_SHOWN))
    if outcome.comparison:
        yield from (
            "",
            plain("Against the last run that passed", "bold underline"),
            *draw(outcome.comparison),
        )
    yield from [""] if outcome.verdicts or "out" in options else []
    for verdict in outcome.verdicts:
        yield plain(
            f"{'met' if verdict.passed else 'NOT MET'}  {verdict.requirement}  ({verdict.found})",
            "green" if verdict.passed else "bold red",
        )
    if "out" in options:
        folder, suggestions = (
            printable(without_secrets(options["out"])).rstrip("/"),
            outcome.card["suggestions"],
        )
        yield Unbroken(f"Stored. The report is {folder}/report.html")
        if suggestions["exclude"]:
            yield Unbroken(
                f"To leave out the hubs: --config {folder}/{outcome.card['run']}/suggested.toml"
            )
        if suggestions["clone_fields"]:
            yield Unbroken(
                f"To join the clones: --classes {folder}/{outcome.card['run']}/suggested_classes.parquet"
            )


def sweep(options: Options, arguments: Sequence[str]) -> int:
    from factorscore.display.pictures import picture_form, plot
    from factorscore.store.folder import Folder
    from factorscore.store.sweeps import prepare_for_sweep

    ks = [k for some in options.get("k", [SWEEP_KS]) for k in some]
    plan = SweepPlan.checked(
        ks, options.get("min_occurrences", [4]), options.get("variance"), **taken(options, *_MODEL)
    )
    corpus = _corpus(options)
    if "plot" in options:
        picture_form(options["plot"])
    store = prepare_for_sweep(Folder(options["out"])) if "out" in options else None
    with _runtime(options) as runtime:
        result = run_sweep(runtime, corpus, plan)
    emit(options, result.to_dict(), draw(result))
    if store:
        store(result)
    if "plot" in options:
        plot(result, options["plot"])
    return 0


def generate(options: Options, arguments: Sequence[str]) -> int:
    with _runtime(options) as runtime:
        step = runtime.progress.start("Generating")
        write_corpus(
            runtime,
            options["kind"],
            options["out"],
            options.get("programs"),
            options.get("seed", 0),
        )
        step.finish()
    return 0


def _corpus(options: Options) -> Corpus:
    if not (paths := options.get("corpus")):
        raise InputError(
            "Name a CORPUS: a usage table, or a folder with usage.parquet. Put it before --k and other lists."
        )
    pairs = [pair.partition("=") for text in options.get("columns", []) for pair in text.split(",")]
    if not all(header for _, _, header in pairs):
        raise InputError("--columns takes NAME=HEADER, as in --columns program=PGM field=ITEM.")
    columns = {name.strip().lower(): header for name, _, header in pairs}
    rest = taken(options, "classes", "exclude", "field_scope", "encoding", "block_entries")
    return read_corpus(paths[0] if len(paths) == 1 else paths, columns=columns, **rest)


@contextmanager
def _runtime(options: Options) -> Iterator[Runtime]:
    with progress_on_stderr() as progress, ExitStack() as stack:
        client = _client(options, stack)
        yield stack.enter_context(runtime_for(client, progress, **taken(options, "wait")))


def _client(options: Options, stack: ExitStack) -> Any:
    if options.get("workers") == 0 or ("memory_limit" in options and "workers" not in options):
        raise InputError(
            "--workers takes 1 or more, and --memory-limit applies only to those workers."
        )
    address = options.get("scheduler") or dask.config.get("scheduler-address", None)
    if not (address or taken(options, "workers", "scheduler_file")):
        return None
    from factorscore.runtime import attaching

    if "workers" in options:
        return stack.enter_context(
            attaching.local_workers(options["workers"], options.get("memory_limit"))
        )
    if "scheduler_file" in options:
        address = attaching.address_in_file(
            options["scheduler_file"], options.get("wait", SCHEDULER_FILE_WAIT)
        )
    return stack.enter_context(attaching.attached(address))
