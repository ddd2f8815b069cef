"""The symbolic map that CICS would generate from a BMS mapset, for when its copybook is absent."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from factorscore.cobol.source.text import is_number, unquoted

_MACRO = re.compile(r"(\S*) +(DFHMSD|DFHMDI|DFHMDF)\b *(.*)")
_OPERANDS = re.compile(r"(?:'[^']*'?|[^ '])*")
_OPTION = re.compile(r"(\w+)=((?:'[^']*')+|\([^()]*\)|[^,]*)")
_ATTRIBUTES = {
    "COLOR": "C",
    "PS": "P",
    "HILIGHT": "H",
    "VALIDN": "V",
    "OUTLINE": "U",
    "SOSI": "M",
    "TRANSP": "T",
}


class _Macro(NamedTuple):
    label: str
    name: str
    options: dict[str, str]


def symbolic_map(source: str) -> str:
    """Free-format entries: an input record for each map, and an output record that redefines it."""
    mapset: dict[str, str] = {}
    maps: list[tuple[_Macro, list[_Macro]]] = []
    for macro in _macros(source.upper()):
        if macro.name == "DFHMSD":
            mapset = macro.options
        elif macro.name == "DFHMDI":
            maps.append((macro._replace(options=mapset | macro.options), []))
        elif macro.label and maps:
            maps[-1][1].append(macro)
    return "\n".join(line for screen, fields in maps for line in _records(screen, fields))


def _macros(source: str) -> Iterator[_Macro]:
    """A mark in column 72 continues a statement at column 16 of the next line."""
    lines = iter(source.split("\n"))
    for line in lines:
        match = None if line.startswith("*") else _MACRO.match(line[:71])
        if not match:
            continue
        operands = _without_remark(match[3])
        while line[71:72].strip():
            line = next(lines, "")
            operands = _without_remark(operands + line[15:71])
        yield _Macro(match[1], match[2], dict(_OPTION.findall(operands)))


def _without_remark(text: str) -> str:
    match = _OPERANDS.match(text)
    return match[0] if match else ""


def _attribute_letters(options: dict[str, str]) -> list[str]:
    if "DSATTS" in options:
        named = re.findall(r"\w+", options["DSATTS"])
        return [letter for name, letter in _ATTRIBUTES.items() if name in named]
    return list("CPHV") if options.get("EXTATT") == "YES" else []


def _records(screen: _Macro, fields: list[_Macro]) -> list[str]:
    letters = _attribute_letters(screen.options)
    inputs = [f"01 {screen.label}I."]
    outputs = [f"01 {screen.label}O REDEFINES {screen.label}I."]
    if screen.options.get("TIOAPFX") == "YES" or screen.options.get("STORAGE") == "AUTO":
        inputs.append("02 FILLER PIC X(12).")
        outputs.append("02 FILLER PIC X(12).")
    for field in fields:
        inputs += _input_entries(field, letters)
        outputs += _output_entries(field, letters)
    return inputs + outputs


def _picture(field: _Macro, option: str) -> str:
    length = field.options.get("LENGTH", "")
    if not is_number(length):
        length = str(max(len(field.options.get("INITIAL", "")) - 2, 1))
    return unquoted(field.options.get(option, "")) or f"X({length})"


def _input_entries(field: _Macro, letters: list[str]) -> list[str]:
    name = field.label
    times = field.options.get("OCCURS")
    level = "03" if times else "02"
    entries = [f"02 {name}D OCCURS {times}."] if times else []
    entries.append(f"{level} {name}L COMP PIC S9(4).")
    entries.append(f"{level} {name}F PIC X.")
    entries.append(f"{level} FILLER REDEFINES {name}F.")
    entries.append(f"04 {name}A PIC X.")
    if letters:
        entries.append(f"{level} FILLER PIC X({len(letters)}).")
    entries.append(f"{level} {name}I PIC {_picture(field, 'PICIN')}.")
    return entries


def _output_entries(field: _Macro, letters: list[str]) -> list[str]:
    times = field.options.get("OCCURS")
    level = "03" if times else "02"
    entries = [f"02 FILLER OCCURS {times}."] if times else []
    entries.append(f"{level} FILLER PIC X(3).")
    entries += [f"{level} {field.label}{letter} PIC X." for letter in letters]
    entries.append(f"{level} {field.label}O PIC {_picture(field, 'PICOUT')}.")
    return entries
