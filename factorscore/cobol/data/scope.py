"""A program's declarations, and finding the item that a name means."""

from dataclasses import dataclass, field

from msgspec import Struct

from factorscore.cobol.data.entries import Embedded, FileHeader, Name, Section, Select, Words
from factorscore.cobol.data.records import Item, Record, lay_out
from factorscore.cobol.data.runs import Placed, Run, is_constant, read_runs
from factorscore.cobol.digests import digest
from factorscore.cobol.source.text import Piece


@dataclass(eq=False)
class Area:
    """A record as one program declares it."""

    number: int  # among the areas of its source file
    program: int  # likewise
    name: str
    section: str
    record: Record
    file: "File | None"


@dataclass(eq=False)
class File:
    select: Select
    kind: str = "FD"
    words: frozenset[str] = frozenset()
    areas: list[Area] = field(default_factory=list)


class Data(Struct, frozen=True, cache_hash=True, gc=False):
    area: Area
    item: Item


class Scope:
    """`areas` is shared by the programs of a source file, since nested ones see outer records."""

    def __init__(self, program: int, areas: list[Area], outer: "Scope | None") -> None:
        self.own: list[Area] = []
        self.files: dict[str, File] = {}
        self.constants: dict[str, str] = dict(outer.constants) if outer else {}
        self.other_names: set[str] = set(outer.other_names) if outer else set()
        self.embedded: list[str] = []
        self.undecoded: list[Placed] = []
        self.names: dict[str, list[Data]] = {}
        self.program, self._areas, self._outer = program, areas, outer
        self._section = "working-storage"
        self._file: File | None = None
        self._namesakes: dict[str, list[Area]] = {}
        self._numbers: dict[str, int] = {}

    def declare(self, pieces: list[Piece]) -> None:
        runs: list[Run] = []
        for part in read_runs(pieces):
            if isinstance(part, Run):
                if part.starts_record:
                    self._add_record(runs)
                self._add_specials(part)
                if part.entries:
                    runs.append(part)
            elif isinstance(part, Embedded):
                self.embedded.append(part.text)
            elif isinstance(part, Words):
                self.other_names |= part.words
            elif isinstance(part, Select):
                self.files[part.name] = File(part)
                self.other_names.add(part.assign)  # GnuCOBOL declares it if the program does not
            elif isinstance(part, Section | FileHeader):
                self._add_record(runs)
                self._enter(part)
        self._add_record(runs)

    def index(self, words: set[str]) -> None:
        """Make these words known to `find`. A program names few of the fields that it copies."""
        words = words - self.names.keys()
        scope: Scope | None = self
        while scope:
            found: dict[str, list[Data]] = {}
            for area in scope.own:
                if scope is self or _is_global(area):
                    names = area.record.names
                    for name in names.keys() & words:
                        found.setdefault(name, []).extend(Data(area, item) for item in names[name])
            for name, matches in found.items():
                self.names.setdefault(name, []).extend(matches)
            scope = scope._outer

    def matches(self, name: Name) -> list[Data]:
        """The items that a name could mean, from the innermost program that has any."""
        if name[0] not in self.names:
            self.index({name[0]})
        found = self.names.get(name[0], [])
        if len(name) > 1:
            found = [data for data in found if data.item.is_under(name[1:], _file_name(data.area))]
        return [data for data in found if data.area.program == found[0].area.program]

    def find(self, name: Name) -> Data | None:
        found = self.matches(name)
        return found[0] if found else None

    def find_file(self, name: str) -> File | None:
        scope: Scope | None = self
        while scope and name not in scope.files:
            scope = scope._outer
        return scope.files[name] if scope else None

    def _enter(self, header: Section | FileHeader) -> None:
        if isinstance(header, Section):
            self._section, self._file = header.name.lower(), None
        elif header.kind in ("FD", "SD"):
            self._section = "file"
            self._file = self.files.setdefault(header.name, File(Select(header.name)))
            self._file.kind, self._file.words = header.kind, header.words
        else:
            self.other_names |= {header.name, *header.words}

    def _add_specials(self, run: Run) -> None:
        for placed in run.specials:
            if is_constant(placed.entry):
                value = placed.entry.value or ""
                self.constants[placed.entry.name] = self.constants.get(value, value)
            else:
                self.undecoded.append(placed)

    def _add_record(self, runs: list[Run]) -> None:
        """Lay out the runs gathered so far, and empty the list."""
        if not runs:
            return
        symbols: dict[str, str | Item] = {}
        meanings: list[object] = []
        for symbol in sorted({symbol for run in runs for symbol in run.symbols}):
            if symbol in self.constants:
                symbols[symbol] = self.constants[symbol]
                meanings.append(self.constants[symbol])
            elif model := self.find((symbol,)):
                symbols[symbol] = model.item
                meanings.append(model.area.record.shape)
                del self.names[symbol]  # more records may declare it yet
        record = lay_out(tuple(runs), tuple(symbols.items()), digest(*meanings) if symbols else 0)
        runs.clear()
        area = Area(
            number=len(self._areas),
            program=self.program,
            name=self._unique_name(record),
            section=self._section,
            record=record,
            file=self._file,
        )
        self._namesakes.setdefault(area.name, []).append(area)
        self._areas.append(area)
        self.own.append(area)
        self.other_names.update(record.indexes)
        if self._file:
            self._file.areas.append(area)

    def _unique_name(self, record: Record) -> str:
        """Records may share a name, so long as no two fields then do."""
        name = stem = record.root.entry.name
        while self._clashes(name, record):
            self._numbers[stem] = self._numbers.get(stem, 1) + 1
            name = f"{stem}_{self._numbers[stem]}"
        return name

    def _clashes(self, name: str, record: Record) -> bool:
        taken = {row.name for area in self._namesakes.get(name, ()) for row in area.record.rows}
        return bool(taken) and any(row.name in taken for row in record.rows)


def _file_name(area: Area) -> str | None:
    return area.file.select.name if area.file else None


def _is_global(area: Area) -> bool:
    in_global_file = area.file is not None and "GLOBAL" in area.file.words
    return in_global_file or "GLOBAL" in area.record.root.entry.flags
