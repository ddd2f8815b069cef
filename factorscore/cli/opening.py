"""Opening what the shared options name: the corpus, and the place to run."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING

import dask

from factorscore.api.extracting import read_corpus
from factorscore.cli.imports import finish_importing
from factorscore.cli.memory import return_freed_memory
from factorscore.cli.options import ClusterOptions, InputOptions, ReadingOptions, given
from factorscore.cli.progress import progress_on_stderr
from factorscore.cli.sources import extraction_options, refuse_source_options, summary_lines
from factorscore.cobol.trees import is_source
from factorscore.corpus.corpus import Corpus
from factorscore.errors import InputError
from factorscore.runtime.base import Runtime
from factorscore.runtime.choice import WORKER_WAIT, runtime_for

if TYPE_CHECKING:
    from distributed import Client

    from factorscore.cobol.summary import Extraction

SCHEDULER_FILE_WAIT = 10.0  # seconds


def open_corpus(options: InputOptions) -> Corpus:
    paths = options.get("corpus")
    if not paths:
        raise InputError(
            "Name a CORPUS: a usage table, a folder with usage.parquet, or COBOL source. "
            "Put it before --k and other lists."
        )
    usage: object = paths[0] if len(paths) == 1 else paths
    if is_source(usage, options.get("encoding", "utf-8")):
        usage = _extracted(paths[0], options)
    else:
        refuse_source_options(options)
    return read_corpus(
        usage,
        columns=_headers(options.get("columns", [])),
        **given(options, ReadingOptions),
    )


def _extracted(source: str, options: InputOptions) -> "Extraction":
    from factorscore.cobol import extraction  # a corpus of tables need not import the parser

    chosen = extraction_options(options)
    with open_runtime(given(options, ClusterOptions)) as runtime:
        if "extract_to" in options:
            found = extraction.extract(source, options["extract_to"], chosen, runtime)
        else:
            found = extraction.extract_for_now(source, chosen, runtime)
        for line in summary_lines(found):
            runtime.progress.say(line)
    return found


def _headers(texts: list[str]) -> dict[str, str]:
    headers = {}
    for text in texts:
        for pair in text.split(","):
            name, _, header = pair.partition("=")
            if not header:
                raise InputError(
                    "--columns takes NAME=HEADER, as in --columns program=PGM field=ITEM."
                )
            headers[name.strip().lower()] = header
    return headers


@contextmanager
def open_runtime(options: ClusterOptions) -> Iterator[Runtime]:
    with (
        progress_on_stderr() as progress,
        _connect(options) as client,
        runtime_for(client, progress, options.get("wait", WORKER_WAIT)) as runtime,
    ):
        finish_importing()
        yield runtime


def _connect(options: ClusterOptions) -> AbstractContextManager["Client | None"]:
    if options.get("workers") == 0 or ("memory_limit" in options and "workers" not in options):
        raise InputError(
            "--workers takes 1 or more, and --memory-limit applies only to those workers."
        )
    address = options.get("scheduler") or dask.config.get("scheduler-address", None)
    if not (address or "workers" in options or "scheduler_file" in options):
        return nullcontext()
    from factorscore.runtime import attaching  # a run on threads need not import distributed

    return_freed_memory()
    if "workers" in options:
        return attaching.local_workers(options["workers"], options.get("memory_limit"))
    if "scheduler_file" in options:
        wait = options.get("wait", SCHEDULER_FILE_WAIT)
        address = attaching.address_in_file(options["scheduler_file"], wait)
    return attaching.attached(address)
