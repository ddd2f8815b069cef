"""Users' names in a terminal or a picture."""

import unicodedata

# Controls can move the cursor, and formats can reverse a line.
_UNSAFE_CATEGORIES = {"Cc", "Cf", "Cs", "Zl", "Zp"}
_NOT_IN_XML = "\ufffe\uffff"


def printable(text: object) -> str:
    """The text, with each character that could do harm written as its escape."""
    text = str(text)
    return text if text.isprintable() else "".join(map(_escaped, text))


def _escaped(char: str) -> str:
    if unicodedata.category(char) in _UNSAFE_CATEGORIES or char in _NOT_IN_XML:
        return ascii(char)[1:-1]
    return char
