"""The pieces of Rich from which everything in a terminal or a notebook is drawn."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from factorscore.display.text import printable

PLAIN_WIDTH = 110


class Unbroken(Text):
    """A line that may be copied, so the terminal wraps it and we do not."""


def print_parts(console: Console, parts: Iterable[RenderableType]) -> None:
    for part in parts:
        console.print(part, soft_wrap=isinstance(part, Unbroken))


def show(console: Console, parts: Iterable[RenderableType]) -> None:
    """Print without the blanks that Rich pads lines with."""
    with console.capture() as drawn:
        print_parts(console, parts)
    console.file.write("".join(line.rstrip(" ") + "\n" for line in drawn.get().splitlines()))


def plain(text: object, style: str = "") -> Text:
    """Never markup, whatever is in it."""
    return Text(printable(text), style)


def heading(title: str) -> list[RenderableType]:
    return ["", plain(title, "bold underline")]


def indented(part: RenderableType, columns: int = 2) -> Padding:
    return Padding(part, (0, 0, 0, columns), expand=False)


def listed(label: str, names: Sequence[str], most: int) -> Text:
    """A label, and the first few names."""
    ending = ", …" if len(names) > most else ""
    return Text.assemble((f"{label:8}", "dim"), plain(", ".join(names[:most]) + ending))


def some_of(names: Sequence[str], most: int) -> str:
    """The first few names, and how many more there are."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def labelled(label: str, text: str, width: int = 11) -> Table:
    """Text that wraps beside its label."""
    layout = Table.grid(padding=(0, 1))
    layout.add_column(min_width=width, no_wrap=True)
    layout.add_column(overflow="fold")
    layout.add_row(plain(label, "dim"), plain(text))
    return layout


def grid(
    headers: Sequence[str], rows: Iterable[Sequence[object]], left: Sequence[int] = (0,)
) -> Table:
    """An empty row starts a section. `left` says which columns are aligned to the left."""
    table = Table(box=box.HORIZONTALS, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for i, header in enumerate(headers):
        table.add_column(plain(header), justify="left" if i in left else "right", overflow="fold")
    for row in rows:
        if row:
            table.add_row(*(cell if isinstance(cell, Text) else plain(cell) for cell in row))
        else:
            table.add_section()
    return table
