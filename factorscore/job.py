"""A run from end to end: check what can be checked, score, judge, and store."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from factorscore.corpus.corpus import Corpus
from factorscore.insight.factors import describe_factors
from factorscore.io.locations import Location
from factorscore.monitoring.comparison import (
    AUC_DROP,
    COUNT_DROP,
    Comparison,
    check_limits,
    compare,
)
from factorscore.monitoring.gates import Gate, Verdict
from factorscore.pipeline.run import run
from factorscore.pipeline.settings import Settings
from factorscore.results.result import Result
from factorscore.runtime.base import Runtime

if TYPE_CHECKING:
    from factorscore.store.writing import RunFolder

COMPARED_FACTORS_STORED = 200


@dataclass(frozen=True)
class Outcome:
    result: Result
    verdicts: list[Verdict]
    comparison: Comparison | None
    passed: bool
    card: dict[str, Any]  # what `--json` prints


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
    command: str | None = None
    storage_options: dict[str, Any] | None = field(default=None, repr=False)

    def __enter__(self) -> Self:
        check_limits(self.count_drop, self.auc_drop)
        self._gates = [Gate.parse(text, self.settings) for text in self.require]
        self._stack = ExitStack()
        self._reference: Result | None = None
        self._home: RunFolder | None = None
        if self.out is not None or self.against is not None:
            self._open_folders()
        return self

    def _open_folders(self) -> None:
        from factorscore.store import folder, loading, writing

        if self.against is not None:
            self._reference = loading.load_reference(
                folder.Folder(self.against, self.storage_options)
            )
        if self.out is not None:
            self._home = self._stack.enter_context(
                writing.RunFolder(folder.Folder(self.out, self.storage_options))
            )

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def run(self, runtime: Runtime) -> Outcome:
        if self.against is not None and not self._reference:
            runtime.progress.say(
                "No earlier run has passed its gates, so there is nothing to compare against yet"
            )
        result = describe_factors(
            run(runtime, self.corpus, self.settings, self._checkpoints(runtime))
        )
        verdicts = [gate.check(result) for gate in self._gates]
        limits = {"count_drop": self.count_drop, "auc_drop": self.auc_drop}
        comparison = compare(self._reference, result, **limits) if self._reference else None
        passed = all(verdict.passed for verdict in verdicts) and (
            self.accept or not comparison or comparison.passed
        )
        changes = comparison and comparison.to_dict() | {
            "factors": comparison.factors[:COMPARED_FACTORS_STORED]
        }
        extras = {
            "passed": passed,
            "gates": list(map(asdict, verdicts)),
            "comparison": changes,
            "command": self.command,
        }
        if not self._home:
            return Outcome(result, verdicts, comparison, passed, result.to_dict() | extras)
        step = runtime.progress.start("Storing")
        card = self._home.publish(
            result, passed or self.accept, self.corpus.class_members(runtime), extras
        )
        step.finish()
        return Outcome(result, verdicts, comparison, passed, card)

    def _checkpoints(self, runtime: Runtime) -> Any:
        """Nothing says whether a user's estimator is the same as last time, so its run keeps no fits."""
        if not self._home or not isinstance(self.settings.model, str):
            return None
        from factorscore.store.checkpoints import StoredFits

        return partial(
            StoredFits, self._home.folder, self._home.run, runtime, settings=self.settings
        )
