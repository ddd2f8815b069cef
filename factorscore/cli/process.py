"""How our own process stops and ends. A library may not decide this, so only the command does."""

import atexit
import os
import signal
import sys
import threading
from contextlib import suppress
from typing import NoReturn

from factorscore.cli.status import FAILED

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
GRACE = 2.0  # seconds, for tasks that still run on threads when the command is over


class Stopped(KeyboardInterrupt):
    """Ctrl-C or SIGTERM. Its argument is the signal."""

    handled = False

    def __del__(self) -> None:
        """One that is raised inside a finaliser, or in a library that swallows it, comes again."""
        if not Stopped.handled:
            threading.Timer(0.05, os.kill, (os.getpid(), self.args[0])).start()


class Process:
    """Make it before any library is imported, so that its exit handler runs after all of theirs."""

    def __init__(self) -> None:
        self._status = FAILED
        atexit.register(self._end_now)  # which spares the slow teardown of every module
        for number in STOP_SIGNALS:
            signal.signal(number, _stop)
        sys.unraisablehook = _report_unless_stopped
        for stream in (sys.stdout, sys.stderr):
            if hasattr(stream, "reconfigure"):
                stream.reconfigure(errors="backslashreplace")

    def exit(self, status: int) -> NoReturn:
        """Let libraries clean up, but do not wait long for a task that nobody wants any more."""
        self._status = status
        for number in STOP_SIGNALS:
            signal.signal(number, lambda *_: self._end_now())
        deadline = threading.Timer(GRACE, self._end_now)
        deadline.daemon = True
        deadline.start()
        sys.exit(status)

    def _end_now(self) -> None:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            with suppress(OSError):
                stream.flush()
        os._exit(self._status)  # public, in spite of its underscore


def _stop(number: int, frame: object) -> NoReturn:
    raise Stopped(number)


def _report_unless_stopped(lost: "sys.UnraisableHookArgs") -> None:
    if lost.exc_type is not Stopped:
        sys.__unraisablehook__(lost)
