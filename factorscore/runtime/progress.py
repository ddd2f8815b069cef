"""What a run says of itself as it goes."""

import logging
import time

log = logging.getLogger("factorscore")

QUIET_SECONDS = 10


class Step:
    """A piece of work in some parts. Any thread may report on it."""

    def __init__(self, progress: "Progress", label: str) -> None:
        self._progress = progress
        self._label = label
        self._started = self._last_note = time.monotonic()

    def note(self, words: str) -> None:
        """Say in a few words how far it has come."""
        if time.monotonic() - self._last_note > QUIET_SECONDS:
            self._last_note = time.monotonic()
            self._progress.say(f"{self._label}: {words}")

    def advance(self, parts: int = 1) -> None:
        """Count parts as done."""

    def finish(self) -> None:
        self._progress.say(f"{self._label}: done in {time.monotonic() - self._started:.1f} s")


class Progress:
    """Writes to the `factorscore` logger. On a terminal, the command line draws bars instead."""

    def say(self, text: str) -> None:
        log.info("%s", text)

    def start(self, label: str, parts: int | None = None) -> Step:
        return Step(self, label)
