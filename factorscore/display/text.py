"""Users' names in a terminal."""

import unicodedata

_UNSAFE = {
    "Cc",
    "Cf",
    "Cs",
    "Zl",
    "Zp",
}  # controls can move the cursor, and formats can reverse a line


def printable(text: object) -> str:
    text = str(text)
    if text.isprintable():
        return text
    return "".join(
        ascii(char)[1:-1] if unicodedata.category(char) in _UNSAFE else char for char in text
    )
