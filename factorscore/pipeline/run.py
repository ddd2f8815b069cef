"""From a corpus to its result."""

import math
import time
from collections.abc import Callable

from factorscore.corpus.blocks import Blocks
from factorscore.corpus.corpus import Corpus
from factorscore.pipeline.fitting import Checkpoints
from factorscore.pipeline.overall import overall_auc
from factorscore.pipeline.rounds import score_rounds
from factorscore.pipeline.settings import Settings
from factorscore.results.result import Result
from factorscore.runtime.base import Runtime


def run(
    runtime: Runtime,
    corpus: Corpus,
    settings: Settings,
    checkpoints: Callable[[Blocks], Checkpoints] | None = None,
    blocks: Blocks | None = None,
) -> Result:
    """The result's tables of loadings can be read only while the runtime is open."""
    started = time.monotonic()
    blocks = blocks or corpus.blocks(runtime)
    read = time.monotonic()
    kept = checkpoints(blocks) if checkpoints else Checkpoints()
    rounds, tables = score_rounds(runtime, blocks, settings, kept)
    return Result(
        blocks.counts,
        rounds,
        uses_admitted=rounds[-1].uses_admitted,
        uses_explained=rounds[-1].uses_explained,
        overall_auc=overall_auc(runtime, blocks, settings, kept) if settings.overall else math.nan,
        settings=corpus.settings | settings.to_dict(),
        fingerprint=blocks.fingerprint,
        timings={"reading": read - started, "rounds": time.monotonic() - read},
        tables=tables,
    )
