"""A run from end to end: check what can be checked, score, judge, and store."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, Self

from factorscore.corpus.blocks import Blocks
from factorscore.corpus.corpus import Corpus
from factorscore.insight.decisions import Decisions
from factorscore.insight.interpreting import interpret
from factorscore.io.locations import Location
from factorscore.monitoring.comparison import compare_with_reference
from factorscore.monitoring.gates import Gate
from factorscore.monitoring.judgement import Judgement
from factorscore.monitoring.levels import AUC_DROP, COUNT_DROP, Limits
from factorscore.monitoring.watch import Card, monitoring_of
from factorscore.pipeline.fitting import Checkpoints
from factorscore.pipeline.run import run
from factorscore.pipeline.settings import Settings
from factorscore.results.result import Result
from factorscore.runtime.base import Runtime

if TYPE_CHECKING:
    from factorscore.store.references import Reference
    from factorscore.store.writing import RunFolder


@dataclass(frozen=True)
class Outcome:
    result: Result
    judgement: Judgement
    card: Card

    def notices(self) -> list[str]:
        """Why a run that passed is not its folder's reference, and what still stands there."""
        if not self.judgement.passed or self.card.get("run") == self.card.get("last_passed"):
            return []
        watch = self.card["watch"]
        standing = watch["unmet"] + watch["alarms"]
        return [
            "This run skipped the gates of the earlier ones here, so it is not their reference.",
            *(f"Not yet accepted, since {watch['since'][:10]}: {text}" for text in standing),
        ]


@dataclass
class Job:
    """Entering it refuses whatever is wrong with the gates and the folders, before any work."""

    corpus: Corpus
    settings: Settings
    out: Location | None = None
    require: Sequence[str] = ()
    against: Location | None = None
    accept: bool = False  # what changed against the reference is meant
    count_drop: float = COUNT_DROP
    auc_drop: float = AUC_DROP
    decisions: Decisions = field(default_factory=Decisions)
    command: str | None = None
    storage_options: dict[str, Any] | None = field(default=None, repr=False)

    def __enter__(self) -> Self:
        self._limits = Limits(self.count_drop, self.auc_drop)
        self._gates = [Gate.parse(text, self.settings) for text in self.require]
        self._stack = ExitStack()
        self._reference: Reference | None = None
        self._run_folder: RunFolder | None = None
        if self.out is not None or self.against is not None:
            self._open_folders()
        return self

    def _open_folders(self) -> None:
        # A run that stores nothing need not wait for the report's libraries.
        from factorscore.store.folder import Folder
        from factorscore.store.references import find_reference
        from factorscore.store.writing import RunFolder

        out = None if self.out is None else Folder(self.out, self.storage_options)
        if self.against is not None:
            against = Folder(self.against, self.storage_options)
            self._reference = find_reference(against, out, self.accept)
        if out is not None:
            self._run_folder = self._stack.enter_context(RunFolder(out))

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def run(self, runtime: Runtime) -> Outcome:
        if self._reference and not (self._reference.result or self._reference.alarms):
            runtime.progress.say(
                "No earlier run has passed its gates, so there is nothing to compare against yet"
            )
        if runtime.client is None:  # reading leaves a core idle, and domains need this slow import
            runtime.in_background(import_module, "sknetwork.clustering")
        scored = run(runtime, self.corpus, self.settings, self._checkpoints(runtime))
        result = interpret(scored, self.corpus, self.decisions)
        judgement = self._judge(result)
        if not self._run_folder:
            card = result.to_dict() | judgement.to_dict() | {"command": self.command}
        else:
            step = runtime.progress.start("Storing")
            card = self._run_folder.publish(result, judgement, self.command)
            step.finish()
        return Outcome(replace(result, monitoring=monitoring_of(card)), judgement, card)

    def _judge(self, result: Result) -> Judgement:
        verdicts = [gate.check(result) for gate in self._gates]
        reference = self._reference
        if reference is None:
            return Judgement(verdicts, accept=self.accept)
        comparison = None
        if reference.result:
            comparison = compare_with_reference(
                reference.result, reference.best, result, self._limits
            )
        return Judgement(
            verdicts,
            against=reference.folder,
            comparison=comparison,
            alarms=comparison.alarms if comparison else reference.alarms,
            accept=self.accept,
            best=reference.best,
        )

    def _checkpoints(self, runtime: Runtime) -> Callable[[Blocks], Checkpoints] | None:
        """Nothing says whether a user's estimator is as last time, so its run keeps no fits."""
        if not self._run_folder or not isinstance(self.settings.model, str):
            return None
        from factorscore.store.checkpoints import StoredFits

        place = self._run_folder
        return partial(StoredFits, place.folder, place.run, runtime, settings=self.settings)
