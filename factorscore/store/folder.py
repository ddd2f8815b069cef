"""A results folder. Each run writes under `runs/`, then replaces the scorecard that names it."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from factorscore.errors import InputError
from factorscore.io.locations import Location, reporting
from factorscore.monitoring.watch import Card
from factorscore.results.result import FORMAT_VERSION
from factorscore.store.directory import TEMPORARY, Directory
from factorscore.store.runs import RUN
from factorscore.store.upgrades import upgraded

SCORECARD, REPORT, SWEEP = "scorecard.json", "report.html", "sweep.json"
STARTED = "started"  # a run's first file. It lists the run's tables before they are written.

_VERSION_1_TABLES = (
    "factors|top_fields|top_paragraphs|programs|large_fields|fields|paragraphs|outliers"
    "|suggested_classes"
)
_IN_RUN = (
    rf"{STARTED}|{SCORECARD}|{REPORT}|({_VERSION_1_TABLES})\.parquet|suggested\.toml"
    r"|fits/[0-9a-f]{16}-[\w-]+\.(npz|json)"
)
_OURS = re.compile(rf"({SCORECARD}|{REPORT}|sweep\.(json|png)|{RUN}/({_IN_RUN}))({TEMPORARY})?")
_MEND = "Name a folder that `out` wrote, or a new one."


class Folder(Directory):
    def check_ours(self) -> None:
        files = self.files()
        foreign = self._foreign(files)
        if SCORECARD not in files:
            foreign += [name for name in files if name == REPORT]
            foreign += [name for name in files if name == "sweep.png" and SWEEP not in files]
        if foreign:
            raise InputError(
                f"{self.name} holds files that are not factorscore's, "
                f"such as {foreign[0]!r}. Name an empty or a new folder."
            )
        self.scorecard()
        self.document(SWEEP)

    def check_outside(self, target: Location) -> None:
        """Any other file in a results folder would stop the next run that is stored there."""
        place = Path(target).resolve()
        root = Path(self.path).resolve()
        if self._is_local and place.is_relative_to(root) and place != root / REPORT:
            raise InputError(
                f"{str(target)!r} is inside the results folder, which holds only factorscore's "
                "own files. Write it somewhere else."
            )

    def _foreign(self, files: Sequence[str]) -> list[str]:
        unknown = [name for name in files if not _OURS.fullmatch(name)]
        listed: set[str] = set()
        gone = set()
        for run in _runs_of(unknown):
            try:
                tables = self.read(f"{run}/{STARTED}").decode(errors="replace").split()
            except FileNotFoundError:
                gone.add(run)
            else:
                listed.update(f"{run}/{table}.parquet" for table in tables)
        # That file goes last, so another process may just have removed the rest as well.
        present = set(self.files() if gone else files)
        return [name for name in unknown if name in present and name not in listed]

    def document(self, inner: str) -> dict[str, Any] | None:
        """One of our JSON files, if it is there."""
        try:
            content = self.read(inner)
        except FileNotFoundError:
            return None
        with reporting(f"Cannot read {self.name}/{inner}", _MEND):
            document = json.loads(content)
            version = document.get("format_version") if isinstance(document, dict) else None
            if not isinstance(version, int):
                raise ValueError("it is not factorscore's")
        if version > FORMAT_VERSION:
            raise InputError(
                f"{self.name} has format version {version}, and this factorscore reads up to "
                f"{FORMAT_VERSION}. Upgrade factorscore."
            )
        return document

    def scorecard(self, run: str | None = None) -> Card | None:
        """The one that counts, or a run's own."""
        inner = f"{run}/{SCORECARD}" if run else SCORECARD
        card = self.document(inner)
        if card is None:
            return None
        named = (card.get("run"), card.get("last_passed") or card.get("run"))
        if not all(re.fullmatch(RUN, str(name)) for name in named):
            raise InputError(f"{self.name}/{inner} names no stored run. {_MEND}")
        with reporting(f"Cannot read {self.name}/{inner}", _MEND):
            return upgraded(card)

    def latest(self) -> Card | None:
        """The scorecard or, should it have been deleted, the newest run's copy."""
        if card := self.scorecard():
            return card
        return max(self._run_scorecards(), key=_age, default=None)

    def reference(self, card: Card) -> Card | None:
        """The scorecard of the run that `card` names as the last to pass, unless it is gone."""
        if not card["last_passed"]:
            return None
        if found := self.scorecard(card["last_passed"]):
            return found
        # Two runs ended at once, and the one that passed deleted the run that the other names.
        later = [
            other
            for other in self._run_scorecards()
            if other["last_passed"] == other["run"]
            and _start(other["run"]) >= _start(card["last_passed"])
        ]
        return max(later, key=_age, default=None)

    def _run_scorecards(self) -> list[Card]:
        return list(filter(None, map(self.scorecard, self.runs())))

    def runs(self) -> list[str]:
        return _runs_of(self.files())

    def remove_run(self, run: str, part: str = "") -> None:
        """Remove our files from a run, or from one of its folders. A file of the user's stays."""
        inside = [name for name in self.files() if name.startswith(f"{run}/{part}")]
        ours = set(inside) - set(self._foreign(inside))
        # Without its scorecard, no part of a run can pass for the whole.
        first, last = {f"{run}/{SCORECARD}"}, {f"{run}/{STARTED}"}
        with suppress(OSError):  # another run may be at it too, and the next will try again
            for names in (ours & first, ours - first - last, ours & last):
                self.for_each(self.remove, sorted(names), at_once=8)
        self.remove_if_empty(f"{run}/fits")
        self.remove_if_empty(run)


def _runs_of(files: Sequence[str]) -> list[str]:
    matches = (re.match(RUN, name) for name in files)
    return sorted({match[0] for match in matches if match})


def _start(run: str) -> str:
    return run.partition("-")[0]


def _age(card: Card) -> tuple[int, str]:
    """Later runs sort last, even within one second."""
    return len(card["history"]) + card["history_left_out"], card["created"]


def to_json(document: dict[str, Any]) -> str:
    return json.dumps(document, indent=1, allow_nan=False)
