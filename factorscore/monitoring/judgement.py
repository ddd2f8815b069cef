"""Whether a run passed, failed or was accepted."""

from dataclasses import asdict, dataclass, field
from typing import Any

from factorscore.monitoring.comparison import Comparison, shortened
from factorscore.monitoring.gates import Verdict
from factorscore.monitoring.levels import Levels

PASSED, FAILED, ACCEPTED = "passed", "failed", "accepted"
OWN_FOLDER = "."  # as `against`: the folder that the run is stored in
CHANGES_STORED = 200


@dataclass(frozen=True)
class Judgement:
    verdicts: list[Verdict] = field(default_factory=list)
    against: str | None = None  # the folder that the run was compared with
    comparison: Comparison | None = None
    alarms: list[str] = field(default_factory=list)
    accept: bool = False
    best: Levels = field(default_factory=dict)  # before this run, since the last acceptance

    @property
    def unmet(self) -> list[str]:
        return [
            f"Not met: {verdict.requirement} ({verdict.found})"
            for verdict in self.verdicts
            if not verdict.passed
        ]

    @property
    def status(self) -> str:
        """Accepting answers alarms, but not requirements."""
        if self.unmet:
            return FAILED
        if self.accept:
            return ACCEPTED
        return FAILED if self.alarms else PASSED

    @property
    def passed(self) -> bool:
        return self.status != FAILED

    def to_dict(self) -> dict[str, Any]:
        """Its part of the scorecard."""
        comparison = self.comparison and shortened(self.comparison, CHANGES_STORED).to_dict()
        return {
            "status": self.status,
            "passed": self.passed,
            "gates": [asdict(verdict) for verdict in self.verdicts],
            "alarms": self.alarms,
            "comparison": comparison,
        }
