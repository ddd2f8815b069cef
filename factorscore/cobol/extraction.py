"""An extraction from start to end: list, read what changed, join, write and publish."""

import os
import tempfile
import weakref
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from factorscore.cobol import state as states
from factorscore.cobol.audit import Audit
from factorscore.cobol.batches import collector_paused, read_batch, save_table
from factorscore.cobol.datasets import Datasets
from factorscore.cobol.estate import Estate, Source
from factorscore.cobol.joins.classes import find_classes
from factorscore.cobol.links import links_table, stored_fields
from factorscore.cobol.options import Options
from factorscore.cobol.parts import PARTED, AreaName, FilePlan, PartPlan, write_parquet, write_part
from factorscore.cobol.problems import Kind, Problem
from factorscore.cobol.source.files import SourceFile, list_files
from factorscore.cobol.state import State
from factorscore.cobol.summary import Extraction, counted, describe, printable
from factorscore.cobol.tasks import Tasks, tasks_on
from factorscore.errors import InputError, RunError, without_secrets
from factorscore.runtime.base import Runtime

# Usage is last, so that a folder that has it is whole.
TABLES = ("problems", "files", "programs", "links", "joins", "layout", "classes", "usage")
BATCH_BYTES = 3 * 2**20
CAUSES_SHOWN = 2
_NOT_LISTED = "`extract` would keep a table of all the problems."


def extract(source: str, out: str, options: Options, runtime: Runtime) -> Extraction:
    root, folder = _existing(source, "source"), _output_folder(out)
    ours = [folder / f"{table}.parquet" for table in TABLES]
    sources, problems = list_files(root, "", skip=ours)
    library = {file.path: file for file in sources}
    for name in options.copybooks:
        files, more = list_files(_existing(name, "`copybooks` folder"), name, skip=ours)
        library = {file.path: file for file in files} | library
        problems += more
    if not sources:
        raise InputError(f"{source} holds no file. Give the folder of the COBOL source.")
    try:
        with states.locked(folder) as state_folder:
            state = State(state_folder, sorted(library.values()), options)
            try:
                return _Run(folder, state, options, runtime).run(source, sources, problems)
            finally:
                state.save()
    except OSError as error:
        cause = f"{error.strerror or error}: {error.filename or out}"
        raise RunError(f"The tables could not be written. {cause}") from None


def extract_for_now(source: str, options: Options, runtime: Runtime) -> Extraction:
    """Extract into a temporary folder, which goes when the result does."""
    folder = tempfile.mkdtemp(prefix="factorscore-")
    try:
        found = extract(source, folder, options, runtime)
    except BaseException as error:
        states.remove(Path(folder))
        if isinstance(error, InputError):
            raise InputError(str(error).replace(_listed(Path(folder)), _NOT_LISTED)) from None
        raise
    found = replace(found, _where="listed in the result's table of problems")
    weakref.finalize(found, states.remove, Path(folder))
    return found


def _local(location: str, what: str) -> Path:
    if "://" in location:
        raise InputError(
            f"The {what} {without_secrets(location)} is a URL, but extraction works on folders "
            "of a local or shared disk. Copy to or from one."
        )
    return Path(os.path.normpath(Path(location).expanduser().absolute()))


def _existing(location: str, what: str) -> Path:
    path = _local(location, what)
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises where it may not look)
        raise InputError(f"The {what} {location} does not exist.")
    return path


def _output_folder(out: str) -> Path:
    folder = _local(out, "output folder")
    try:
        if not (folder / states.FOLDER).is_dir():
            for table in TABLES:
                if (folder / f"{table}.parquet").exists():
                    raise InputError(
                        f"{out} holds a {table}.parquet that `extract` did not write. "
                        "Remove it, or give another folder."
                    )
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{out} cannot be the output folder: {error.strerror}.") from None
    return folder


def _in_batches(sources: list[SourceFile], slots: int) -> Iterator[tuple[SourceFile, ...]]:
    """Neighbours go together, since they tend to copy the same copybooks."""
    total = sum(source.size for source in sources)
    limit = min(max(total // (4 * slots), BATCH_BYTES // 8), BATCH_BYTES)
    batch: list[SourceFile] = []
    size = 0
    for source in sources:
        batch.append(source)
        size += source.size
        if size >= limit:
            yield tuple(batch)
            batch, size = [], 0
    if batch:
        yield tuple(batch)


class _Run:
    def __init__(self, out: Path, state: State, options: Options, runtime: Runtime) -> None:
        self._out, self._state, self._options, self._runtime = out, state, options, runtime
        self._staging = state.scratch("tables")

    def run(self, tree: str, sources: list[SourceFile], problems: list[Problem]) -> Extraction:
        self._staging.mkdir()
        changed = self._state.changed(sources)
        self._check_visible([sources[0].path, str(self._state.listing)])
        with tasks_on(self._runtime, sum(source.size for source in changed)) as tasks:
            self._read(tasks, changed)
            with collector_paused():
                estate = Estate(self._state.batches())
                audit = Audit(estate, problems)
                for name, table in audit.tables().items():
                    write_parquet(table, self._staging / f"{name}.parquet")
                self._check_yield(estate, audit)
                classes, plans = self._join(estate)
            counts: Counter[str] = Counter()
            for _, part in tasks.run("Writing tables", write_part, [(plan,) for plan in plans]):
                counts += part
        self._publish(TABLES)
        return Extraction(
            source=tree,
            out=self._out,
            files=len(sources),
            files_read=len(changed),
            lines=sum(source.facts.lines for source in estate.sources if source.programs),
            programs=len(estate.programs),
            uses=counts.pop("uses", 0),
            classes=classes,
            members=dict(sorted(counts.items(), key=lambda item: (-item[1], item[0]))),
            problem_counts=dict(Counter(str(problem.kind) for problem in audit.problems)),
            _problem_lines=describe(audit.problems),
        )

    def _check_visible(self, paths: list[str]) -> None:
        if self._runtime.client is None:
            return
        for path in paths:
            for worker, is_seen in self._runtime.client.run(os.path.exists, path).items():
                if not is_seen:
                    raise InputError(
                        f"Worker {worker} cannot see {path}. Put the source and the output on a "
                        "disk that every worker has under the same path."
                    )

    def _read(self, tasks: Tasks, sources: list[SourceFile]) -> None:
        state = self._state
        groups = list(_in_batches(sources, self._runtime.slots()))
        batches = [state.new_batch() for _ in groups]
        arguments = [
            (batch, group, state.listing, self._options)
            for batch, group in zip(batches, groups, strict=True)
        ]
        for at, receipt in tasks.run("Reading source", read_batch, arguments):
            state.add(batches[at], groups[at], receipt)

    def _check_yield(self, estate: Estate, audit: Audit) -> None:
        """Fail if too much gave nothing. Only the problems are published then."""
        failed = len(audit.lost) + len(audit.empty)
        total = len(estate.programs) + len(audit.lost)
        if estate.programs and failed <= self._options.max_empty * total + 1e-9:
            return
        self._publish(("problems",))
        raise InputError(_failure(audit, total, self._options, self._out))

    def _join(self, estate: Estate) -> tuple[int, list[PartPlan]]:
        step = self._runtime.progress.start("Joining programs")
        datasets = Datasets(estate)
        classes = find_classes(estate, datasets, self._options.no_class)
        members = self._state.scratch("members")
        save_table(classes.members, members)
        write_parquet(classes.joins, self._staging / "joins.parquet")
        write_parquet(links_table(estate, datasets), self._staging / "links.parquet")
        for name in PARTED:
            (self._staging / f"{name}.parquet").mkdir()
        plans: list[PartPlan] = []
        for batch, sources in estate.by_batch().items():
            files = [_file_plan(source, datasets) for source in sources if source.programs]
            if files:
                name = f"part-{len(plans):05}.parquet"
                plans.append(PartPlan(batch, files, members, self._staging, name))
        step.finish()
        return classes.total, plans

    def _publish(self, tables: tuple[str, ...]) -> None:
        """The old tables all go before a new one comes, so that no reader gets a mixture."""
        for name in reversed(tables):
            old = self._out / f"{name}.parquet"
            if old.exists():
                old.rename(self._state.scratch("old"))
        for name in tables:
            (self._staging / f"{name}.parquet").rename(self._out / f"{name}.parquet")


def _file_plan(source: Source, datasets: Datasets) -> FilePlan:
    programs = [program.name for program in source.programs]
    areas = [
        AreaName(
            program=programs[area.program],
            record=source.record_name(number),
            section=area.section,
            shape=area.shape,
            id=source.area_id(number),
        )
        for number, area in enumerate(source.facts.areas)
    ]
    prefixes = [program.prefix for program in source.programs]
    return FilePlan(source.number, programs, prefixes, areas, list(stored_fields(source, datasets)))


def _failure(audit: Audit, total: int, options: Options, out: Path) -> str:
    listed = _listed(out)
    if not total:
        if options.only:
            return f"No program's path in the tree matches `only`: {', '.join(options.only)}."
        message = "The source holds no COBOL program: no file has a PROGRAM-ID."
        if any(problem.kind == Kind.BINARY_FILE for problem in audit.problems):
            message += (
                f" Some are not {options.encoding} text; if they are source, give `encoding`."
            )
        return f"{message} {listed}"
    causes = [problem for source in audit.lost for problem in source.facts.problems]
    causes += [problem for problem in audit.problems if problem.kind == Kind.EMPTY_PROGRAM]
    sentences = [f"{len(causes):,} of {counted(total, 'program')} gave nothing."]
    for cause in causes[:CAUSES_SHOWN]:
        sentences.append(f"{cause.file!r}: {printable(cause.message, 200)}")
    if len(causes) > CAUSES_SHOWN:
        sentences.append(f"There are {len(causes) - CAUSES_SHOWN:,} more.")
    if any(problem.kind == Kind.MISSING_COPYBOOK for problem in audit.problems):
        sentences.append("Add the folders of missing copybooks with `copybooks`.")
    sentences.append("To go on without these programs, narrow `only` or raise `max_empty`.")
    return " ".join([*sentences, listed])


def _listed(out: Path) -> str:
    return f"All problems are in {out / 'problems.parquet'}."
