"""Results on stdout: drawn, or as JSON."""

import json
import sys
from collections.abc import Iterable

from rich.console import Console, RenderableType

from factorscore.cli.streams import write_out, writing_out
from factorscore.display.terminal import PLAIN_WIDTH, show


def print_json(document: object) -> None:
    write_out(json.dumps(document, indent=1, allow_nan=False) + "\n")


def print_drawn(parts: Iterable[RenderableType]) -> None:
    console = Console(width=None if sys.stdout.isatty() else PLAIN_WIDTH, highlight=False)
    with writing_out():
        show(console, parts)
