"""Names that must fit a place in a picture."""

import unicodedata

from factorscore.display.text import printable

LETTER = 6.7  # pixels: the width of a letter of the pictures' monospaced font


def width_of(text: str) -> float:
    wide = sum(unicodedata.east_asian_width(char) in "WF" for char in text)
    return (len(text) + wide) * LETTER


def fitted(name: str, width: float) -> str:
    """With its middle left out if need be, since names often differ only at their ends."""
    text = printable(name)
    if width_of(text) <= width:
        return text
    for half in range(int(width / LETTER) // 2, 1, -1):
        short = f"{text[:half]}…{text[-half:]}"
        if width_of(short) <= width:
            return short
    return "…"
