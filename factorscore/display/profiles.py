"""A profile in a terminal. Nothing is cut or folded, so that it can be searched with grep."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from rich.cells import cell_len
from rich.console import RenderableType
from rich.text import Text

from factorscore.display.terminal import Unbroken, indented, labelled, plain
from factorscore.display.text import printable
from factorscore.insight.profiles.profile import Profile, Subject

WIDEST_COLUMN = 60  # a longer cell pushes the rest of its own row along


def draw_profile(profile: Profile) -> Iterator[RenderableType]:
    for number, subject in enumerate(profile.subjects):
        if number:
            yield ""
        yield from _subject(subject)
    for note in profile.notes:
        yield ""
        yield plain(note, "yellow")


def _subject(subject: Subject) -> Iterator[RenderableType]:
    yield Text.assemble(plain(subject.name, "bold underline"), plain(f"  {subject.kind}", "dim"))
    facts = {key.replace("_", " "): _cell(value) for key, value in subject.facts.items()}
    for label, value in facts.items():
        if value:
            yield indented(labelled(label, value, width=max(map(len, facts))))
    for name, rows in subject.tables.items():
        if len(rows):
            yield ""
            yield plain(f"  {name.replace('_', ' ').capitalize()} ({len(rows):,})", "bold")
            yield from _table(rows)


def _table(rows: pd.DataFrame) -> Iterator[RenderableType]:
    """Laid out here, since Rich's own tables take a second for every few hundred rows."""
    columns = []
    for name in rows:
        cells = [_cell(value) for value in rows[name].tolist()]
        if any(cells):
            columns.append(_padded([name.replace("_", " "), *cells], _is_number(rows[name])))
    header, *lines = ("    " + "  ".join(cells) for cells in zip(*columns, strict=True))
    yield Unbroken(header, "dim")
    yield Unbroken("\n".join(lines))


def _is_number(column: pd.Series) -> bool:
    return pd.api.types.infer_dtype(column) in ("integer", "floating")


def _padded(cells: list[str], to_the_right: bool) -> list[str]:
    width = min(max(map(cell_len, cells)), WIDEST_COLUMN)
    gaps = [" " * (width - cell_len(cell)) for cell in cells]
    return [
        gap + cell if to_the_right else cell + gap for cell, gap in zip(cells, gaps, strict=True)
    ]


def _cell(value: object) -> str:
    """What is unknown or false is blank."""
    if isinstance(value, list | np.ndarray):
        return printable(", ".join(value))
    if pd.isna(value) or value is False:
        return ""
    if value is True:
        return "yes"
    if isinstance(value, float):
        return f"{value:.2f}"
    return f"{value:,}" if isinstance(value, int) else printable(value)
