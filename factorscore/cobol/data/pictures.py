"""How many bytes an elementary item takes, by IBM Enterprise COBOL's rules."""

import re

from factorscore.cobol.caches import remembered

_SYMBOL = re.compile(r"(.)(?:\(0*(\d{1,10})\))?")

# Every spelling of a usage, and the one that the layout table shows.
USAGES = {
    "DISPLAY": "DISPLAY",
    "DISPLAY-1": "DISPLAY-1",
    "NATIONAL": "NATIONAL",
    "BINARY": "BINARY",
    "COMP": "BINARY",
    "COMP-4": "BINARY",
    "COMP-5": "COMP-5",
    "COMP-X": "COMP-X",
    "COMP-N": "COMP-X",
    "COMP-3": "PACKED-DECIMAL",
    "PACKED-DECIMAL": "PACKED-DECIMAL",
    "COMP-6": "COMP-6",
}
_FIXED_SIZES = {
    1: "BINARY-CHAR",
    2: "BINARY-SHORT SIGNED-SHORT UNSIGNED-SHORT",
    4: "BINARY-LONG BINARY-INT SIGNED-INT UNSIGNED-INT COMP-1 FLOAT-SHORT FLOAT INDEX POINTER "
    "FUNCTION-POINTER PROGRAM-POINTER OBJECT",
    8: "BINARY-DOUBLE BINARY-LONG-LONG BINARY-C-LONG SIGNED-LONG UNSIGNED-LONG COMP-2 FLOAT-LONG "
    "DOUBLE FLOAT-DECIMAL-16 PROCEDURE-POINTER",
    16: "FLOAT-DECIMAL-34 FLOAT-EXTENDED",
}
SIZES = {usage: size for size, usages in _FIXED_SIZES.items() for usage in usages.split()}
USAGES |= {usage: usage for usage in SIZES}
USAGES |= {
    spelling.replace("COMP", "COMPUTATIONAL"): usage
    for spelling, usage in USAGES.items()
    if spelling.startswith("COMP")
}
ALIGNED = {"BINARY", "COMP-5", *SIZES}  # by SYNCHRONIZED


@remembered(4096)
def size_of(picture: str | None, usage: str, separate_sign: bool) -> int:
    if usage in SIZES:
        return SIZES[usage]
    digits = positions = 0
    for symbol, times in _SYMBOL.findall(picture or ""):
        count = int(times or 1)
        if symbol == "9":
            digits += count
        if symbol in "NG":
            positions += count if usage == "NATIONAL" else 2 * count
        elif symbol not in "SVP":
            positions += count
    if separate_sign and picture and picture.startswith("S"):
        positions += 1

    if usage == "NATIONAL":
        return 2 * positions
    if usage.startswith("DISPLAY") or not digits:
        return positions
    if usage == "PACKED-DECIMAL":
        return digits // 2 + 1
    if usage == "COMP-6":
        return (digits + 1) // 2
    if usage == "COMP-X":
        return ((10 ** min(digits, 38) - 1).bit_length() + 7) // 8
    if digits <= 4:
        return 2
    return 4 if digits <= 9 else 8
