"""Progress on stderr: bars on a terminal, timestamped lines elsewhere."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import rich.progress
from rich.console import Console

from factorscore.cli.streams import write_error
from factorscore.display.terminal import plain
from factorscore.display.text import printable
from factorscore.runtime.progress import Progress, Step


class _Lines(Progress):
    def say(self, text: str) -> None:
        write_error(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {printable(text)}\n")


class _Bars(Progress):
    def __init__(self, bars: rich.progress.Progress) -> None:
        self.bars = bars

    def say(self, text: str) -> None:
        self.bars.console.print(plain(text, "dim"))

    def start(self, label: str, parts: int | None = None) -> Step:
        return _Bar(self.bars, label, parts)


class _Bar(Step):
    def __init__(self, bars: rich.progress.Progress, label: str, parts: int | None) -> None:
        self._bars, self._task = bars, bars.add_task(label, total=parts, note="")

    def note(self, words: str) -> None:
        self._bars.update(self._task, note=words)

    def advance(self, parts: int = 1) -> None:
        self._bars.advance(self._task, parts)

    def finish(self) -> None:
        self._bars.update(self._task, total=1, completed=1, note="")


@contextmanager
def progress_on_stderr() -> Iterator[Progress]:
    if not (sys.stderr and sys.stderr.isatty()):
        yield _Lines()
        return
    columns = (
        "{task.description}",
        rich.progress.BarColumn(),
        rich.progress.TimeElapsedColumn(),
        "[dim]{task.fields[note]}",
    )
    with rich.progress.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bars:
        yield _Bars(bars)
