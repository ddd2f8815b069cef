"""From a corpus to its result."""

import math
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from factorscore.analysis.clones import group_clones
from factorscore.analysis.fitting import Checkpoints
from factorscore.analysis.overall import overall_auc
from factorscore.analysis.results import Result, Round, in_memory
from factorscore.analysis.rounds import score_rounds
from factorscore.analysis.settings import Settings
from factorscore.analysis.signatures import Signatures
from factorscore.corpus.blocks import Blocks
from factorscore.corpus.corpus import Corpus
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
        _with_clones(rounds),
        uses_admitted=rounds[-1].uses_admitted,
        uses_explained=rounds[-1].uses_explained,
        overall_auc=overall_auc(runtime, blocks, settings, kept) if settings.overall else math.nan,
        settings=corpus.settings | settings.to_dict(),
        fingerprint=blocks.fingerprint,
        timings={"reading": read - started, "rounds": time.monotonic() - read},
        tables=tables,
    )


def _with_clones(rounds: list[Round]) -> list[Round]:
    groups, marked = group_clones(Signatures.of(rounds)), []
    for round_ in rounds:
        if "top_fields" in round_.tables:
            mine, groups = np.split(groups, [round_.factors])
            factors = round_.table("factors").append_column("clone_group", pa.array(mine, mask=mine == 0))
            round_ = replace(round_, tables={**round_.tables, "factors": in_memory(factors)})
        marked.append(round_)
    return marked
