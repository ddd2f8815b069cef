"""From a corpus to its scored rounds."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from factorscore.corpus.blocks import Blocks
from factorscore.corpus.corpus import Corpus
from factorscore.models.base import Ability
from factorscore.pipeline.fitting import Checkpoints
from factorscore.pipeline.overall import overall_auc
from factorscore.pipeline.residual import Residual
from factorscore.pipeline.rounds import fit_rounds
from factorscore.pipeline.scorecard import start_scoring
from factorscore.pipeline.settings import Settings
from factorscore.results.result import Result
from factorscore.results.round import Round
from factorscore.results.tables import TableParts, in_memory
from factorscore.runtime.base import Runtime
from factorscore.runtime.progress import Step
from factorscore.scores.measures.loadings import RoundFactors, round_factors
from factorscore.scores.measures.outliers import find_outliers


@dataclass(frozen=True)
class Scored:
    """A result, with the corpus and the fits that its runtime still holds."""

    wait: Callable[[], Result]
    runtime: Runtime
    corpus: Blocks
    fits: dict[int, RoundFactors]  # by number, of the rounds that have factors

    @cached_property
    def result(self) -> Result:
        """Waits for the last scores. Its tables can be read only while the runtime is open."""
        return self.wait()


def run(
    runtime: Runtime,
    corpus: Corpus,
    settings: Settings,
    checkpoints: Callable[[Blocks], Checkpoints] | None = None,
    blocks: Blocks | None = None,
) -> Scored:
    started = time.monotonic()
    blocks = blocks or corpus.blocks(runtime)
    read = time.monotonic()
    kept = checkpoints(blocks) if checkpoints else Checkpoints()
    waiting, fits = _start_rounds(Residual(runtime, blocks), settings, kept)
    worst = runtime.in_background(_outliers, runtime, blocks, list(fits.values()))

    def wait() -> Result:
        tables, rounds = worst.result(), [finished() for finished in waiting]
        auc = overall_auc(runtime, blocks, settings, kept) if settings.overall else math.nan
        return Result(
            blocks.counts,
            rounds,
            uses_admitted=rounds[-1].uses_admitted,
            uses_explained=rounds[-1].uses_explained,
            overall_auc=auc,
            settings=corpus.settings | settings.to_dict(),
            fingerprint=blocks.fingerprint,
            timings={"reading": read - started, "rounds": time.monotonic() - read},
            tables=tables,
        )

    if len(blocks.layouts) == 1 and not settings.overall:
        return Scored(wait, runtime, blocks, fits)  # the caller's next steps can use an idle core
    result = wait()  # the refits' memory is needed for those steps
    return Scored(lambda: result, runtime, blocks, fits)


def _outliers(runtime: Runtime, blocks: Blocks, fits: list[RoundFactors]) -> dict[str, TableParts]:
    return {"outliers": in_memory(find_outliers(runtime, blocks, fits))} if fits else {}


def _start_rounds(
    residual: Residual, settings: Settings, kept: Checkpoints
) -> tuple[list[Callable[[], Round]], dict[int, RoundFactors]]:
    """Fit each round in turn. Their scoring goes on in the background."""
    waiting: list[Callable[[], Round]] = []
    fits = {}
    rounds = fit_rounds(residual, settings, kept, "Round", refit=True)
    for number, (fitted, chosen, step) in enumerate(rounds, 1):
        if fitted.fit.summary.factors and Ability.FACTORS in fitted.model.abilities:
            fits[number] = round_factors(fitted)
        wait = start_scoring(fitted, chosen, tables=True)
        waiting.append(residual.runtime.awaiting(_finish, wait, step).result)
    return waiting, fits


def _finish(wait: Callable[[], Round], step: Step) -> Round:
    round_ = wait()
    step.finish()
    return round_
