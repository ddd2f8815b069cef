"""The address of a view, as scripts/addresses.js reads it."""

from urllib.parse import quote

from factorscore.display.text import printable


def address(*parts: object) -> str:
    return "#/" + "/".join(quote(printable(part), safe="") for part in parts)
