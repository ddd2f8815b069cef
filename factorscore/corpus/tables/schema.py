"""Which columns a table needs, and finding them among its headers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from factorscore.errors import InputError

COLUMNS = ("program", "paragraph", "field", "count", "class")


@dataclass(frozen=True)
class ReadOptions:
    """How the user's tables are to be read."""

    columns: Mapping[str, str] = field(default_factory=dict)  # our name for a column → theirs
    encoding: str = "utf-8"
    field_scope: str = "global"

    def __post_init__(self) -> None:
        if unknown := sorted(set(self.columns) - set(COLUMNS)):
            raise InputError(
                f"--columns cannot rename {unknown[0]!r}. Write NAME=HEADER, with NAME in {list(COLUMNS)}."
            )
        if self.field_scope not in ("global", "program"):
            raise InputError(f"The field scope is 'global' or 'program', not {self.field_scope!r}.")
        try:
            "".encode(self.encoding)
        except LookupError:
            raise InputError(
                f"Unknown encoding {self.encoding!r}. Try cp1252, shift_jis, utf-16 or cp037."
            ) from None


@dataclass(frozen=True)
class Kind:
    """Usage or classes."""

    name: str
    required: tuple[str, ...]
    optional: tuple[str, ...]
    cleaned: tuple[str, ...]

    def match(self, headers: Iterable[object], reading: ReadOptions) -> dict[str, list[int]]:
        """For each of our columns that is there, the places of the headers that could be it."""
        folded = [_fold(header) for header in headers]
        taken = {_fold(header) for header in reading.columns.values()}
        found = {}
        for name in self.required + self.optional:
            renamed = _fold(reading.columns.get(name, name))
            # The two tables may differ: a renamed column keeps its usual header as a second choice.
            wanted = renamed if renamed in folded or name in taken else name
            if name not in reading.columns and name in taken:
                continue
            if places := [i for i, header in enumerate(folded) if header == wanted]:
                found[name] = places
        return found

    def locate(self, headers: Sequence[object], reading: ReadOptions, where: str) -> dict[str, int]:
        """The place of each of our columns among the headers."""
        found = self.match(headers, reading)
        named = [name for name in self.optional if name in reading.columns and self == USAGE]
        for name in (*self.required, *named):
            if name not in found:
                listed = ", ".join(repr(str(header)[:40]) for header in headers[:12]) or "none"
                raise InputError(
                    f"{where} has no column {reading.columns.get(name, name)!r} (its columns: {listed}). "
                    f"A {self.name} table needs {', '.join(self.cleaned if self == USAGE else self.required)}; "
                    f"name yours with --columns {name}=HEADER."
                )
        for name, places in found.items():
            if len(places) > 1:
                raise InputError(
                    f"{where} has {len(places)} columns that read as {name!r}. Rename all but one."
                )
        return {name: places[0] for name, places in found.items()}


USAGE = Kind(
    "usage", ("paragraph", "field"), ("program", "count"), ("program", "paragraph", "field")
)
CLASSES = Kind("classes", ("field", "class"), ("program",), ("field", "class", "program"))


def _fold(header: object) -> str:
    return "" if header is None else str(header).strip("\ufeff").strip().casefold()
