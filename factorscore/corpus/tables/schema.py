"""Which columns a table needs, and finding them among its headers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from factorscore.errors import InputError

COLUMNS = ("program", "paragraph", "field", "count", "access", "named", "class")


@dataclass(frozen=True)
class ReadOptions:
    """How the user's tables are to be read."""

    columns: Mapping[str, str] = field(default_factory=dict)  # our name for a column → theirs
    encoding: str = "utf-8"
    field_scope: str = "global"

    def __post_init__(self) -> None:
        unknown = sorted(set(self.columns) - set(COLUMNS))
        if unknown:
            raise InputError(
                f"`columns` cannot rename {unknown[0]!r}. It gives the headers of "
                f"{', '.join(COLUMNS)}, as in `columns={{'program': 'PGM'}}`."
            )
        if self.field_scope not in ("global", "program"):
            raise InputError(f"`field_scope` is 'global' or 'program', not {self.field_scope!r}.")
        try:
            "".encode(self.encoding)
        except LookupError:
            raise InputError(
                f"Unknown encoding {self.encoding!r}. Try cp1252, shift_jis, utf-16 or cp037."
            ) from None


@dataclass(frozen=True)
class Schema:
    """The columns of a usage or a classes table."""

    name: str
    required: tuple[str, ...]
    optional: tuple[str, ...]
    cleaned: tuple[str, ...]  # every clean table has these
    details: tuple[str, ...] = ()  # optional, and of no effect on the matrix

    def match(self, headers: Iterable[object], options: ReadOptions) -> dict[str, list[int]]:
        """For each of our columns that is there, the places of the headers that could be it."""
        folded = [_fold(header) for header in headers]
        renamed = {name: _fold(header) for name, header in options.columns.items()}
        found = {}
        for name in self.required + self.optional + self.details:
            # The two tables may differ, so a renamed column keeps its usual header as a second
            # choice, unless that now stands for another column.
            if renamed.get(name) in folded:
                wanted = renamed[name]
            elif name in renamed.values():
                continue
            else:
                wanted = name
            places = [i for i, header in enumerate(folded) if header == wanted]
            if places:
                found[name] = places
        return found

    def locate(self, headers: Sequence[object], options: ReadOptions, where: str) -> dict[str, int]:
        """The place of each of our columns among the headers."""
        found = self.match(headers, options)
        needed = list(self.required)
        if self == USAGE:
            needed += [name for name in self.optional + self.details if name in options.columns]
        for name in needed:
            if name not in found:
                raise self._missing(name, headers, options, where)
        for name, places in found.items():
            if len(places) > 1:
                raise InputError(
                    f"{where} has {len(places)} columns that read as {name!r}. Rename all but one."
                )
        return {name: places[0] for name, places in found.items()}

    def _missing(
        self, name: str, headers: Sequence[object], options: ReadOptions, where: str
    ) -> InputError:
        listed = ", ".join(repr(str(header)[:40]) for header in headers[:12]) or "none"
        usual = self.cleaned if self == USAGE else self.required
        return InputError(
            f"{where} has no column {options.columns.get(name, name)!r} (its columns: {listed}). "
            f"A {self.name} table needs {', '.join(usual)}; "
            f"name yours with `columns={{'{name}': 'HEADER'}}`."
        )


USAGE = Schema(
    name="usage",
    required=("paragraph", "field"),
    optional=("program", "count"),
    cleaned=("program", "paragraph", "field"),
    details=("access", "named"),
)
CLASSES = Schema(
    name="classes",
    required=("field", "class"),
    optional=("program",),
    cleaned=("field", "class", "program"),
)


def _fold(header: object) -> str:
    return "" if header is None else str(header).strip("\ufeff").strip().casefold()
