"""What reading a source file yields, as plain data. Joins and tables are made from this alone."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from msgspec import Struct

from factorscore.cobol.problems import Problem
from factorscore.cobol.source.jcl import Definition, Step

# A use's access is a set of these bits.
READ = 0
PASS = 1  # handed to a program that may change it
WRITE = 2
STORE = 4


class FieldRow(Struct, gc=False):
    """An elementary field of a record."""

    name: str
    group: str | None
    offset: int
    size: int
    occurs: int
    picture: str | None
    usage: str
    copybook: str | None
    origin: int  # the same for one field of one copybook; 0 outside copybooks
    valued: bool
    overlaid: bool  # it redefines, or is redefined


class Use(Struct, gc=False):
    """A paragraph's use of the fields `first` to `last` - 1 of an area."""

    program: int
    paragraph: str
    area: int
    first: int
    last: int
    named: str | None
    access: int


class AreaFacts(NamedTuple):
    """A record as one program declares it. Equal records have one `shape`."""

    program: int
    name: str
    section: str
    shape: int


class Link(NamedTuple):
    paragraph: str
    kind: str
    target: str
    resolved: bool  # False if `target` is only the variable that would hold the name
    record: str | None
    item: str | None
    access: str | None
    file: str
    line: int


class Side(IntEnum):
    USER = 0
    CALLEE = 1


class View(NamedTuple):
    """An item through which a program sees bytes that others see too."""

    kind: str  # file, cics-file, segment, queue, container, external, call or commarea
    name: str
    slot: int  # of an argument
    side: int
    area: int
    first: int
    last: int
    item: str
    size: int


class Column(NamedTuple):
    """A host variable, and the SQL column that it stands for."""

    table: str
    column: str
    area: int
    field: int


@dataclass
class ProgramFacts:
    name: str
    file: str
    line: int
    outer: int | None = None  # the place in its file of the program that it is nested in
    alias: str | None = None  # the name after AS
    entries: list[str] = field(default_factory=list)
    uses: int = 0
    links: list[Link] = field(default_factory=list)
    views: list[View] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


@dataclass
class FileFacts:
    name: str
    content: str
    lines: int = 0
    members: list[str] = field(default_factory=list)  # the copybook names that it looked up
    copied: list[str] = field(default_factory=list)
    programs: list[ProgramFacts] = field(default_factory=list)
    areas: list[AreaFacts] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    definitions: list[Definition] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    lost: bool = False  # it looks like a program, and gave none
    is_settled: bool = True  # False if it was given up, and the next run should try again
