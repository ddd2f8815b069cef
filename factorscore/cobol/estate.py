"""Every file's facts together: programs under unique names, and who calls whom."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath

from factorscore.cobol.batches import Batch
from factorscore.cobol.digests import digest
from factorscore.cobol.facts import FileFacts, ProgramFacts
from factorscore.cobol.source.files import PROGRAM_SUFFIXES, suffix
from factorscore.cobol.source.library import member_key


@dataclass(eq=False)
class Program:
    """Nested programs may share a name. `prefix` then keeps their paragraphs and records apart."""

    name: str
    facts: ProgramFacts
    source: "Source"
    prefix: str = ""


@dataclass(eq=False)
class Source:
    facts: FileFacts
    batch: Batch
    number: int  # in its batch
    programs: list[Program]

    def record_name(self, area: int) -> str:
        facts = self.facts.areas[area]
        return self.programs[facts.program].prefix + facts.name

    def area_id(self, area: int) -> int:
        """Adding a field's number to this gives a number for that field of that program alone."""
        return digest(self.facts.name, area)


class Estate:
    def __init__(self, batches: dict[Batch, set[str]]) -> None:
        self.sources: list[Source] = []
        for batch, current in batches.items():
            for number, facts in enumerate(batch.facts()):
                if facts.name in current:
                    source = Source(facts, batch, number, [])
                    source.programs = [Program(each.name, each, source) for each in facts.programs]
                    self.sources.append(source)
        self.sources.sort(key=lambda source: source.facts.name)
        self.programs = [program for source in self.sources for program in source.programs]
        self.namesakes: dict[str, list[Program]] = defaultdict(list)
        for program in sorted(self.programs, key=_claim):
            self.namesakes[program.name].append(program)
        self._number_duplicates()
        self._prefix_nested_duplicates()
        self._entries = self._entry_points()

    def by_batch(self) -> dict[Batch, list[Source]]:
        batches = defaultdict(list)
        for source in self.sources:
            batches[source.batch].append(source)
        return batches

    def callee(self, name: str, caller: Program | None = None) -> Program | None:
        """The program that a call reaches. One in the caller's own file comes first."""
        for program in self.namesakes.get(name, ()):
            if caller and program.source is caller.source:
                return program
        return self._entries.get(name)

    def _number_duplicates(self) -> None:
        taken = set(self.namesakes)
        for name, programs in self.namesakes.items():
            number = 1
            for program in programs[1:]:
                if program.facts.outer is None:
                    while program.name in taken:
                        number += 1
                        program.name = f"{name}_{number}"
                    taken.add(program.name)

    def _prefix_nested_duplicates(self) -> None:
        taken = set()
        for program in self.programs:
            if program.facts.outer is not None and len(self.namesakes[program.name]) > 1:
                outer = program.source.programs[program.facts.outer].name
                program.prefix = f"{outer}/"
                number = 1
                while (program.name, program.prefix) in taken:
                    number += 1
                    program.prefix = f"{outer}_{number}/"
                taken.add((program.name, program.prefix))

    def _entry_points(self) -> dict[str, Program]:
        """A program is called by its PROGRAM-ID, else by an ENTRY, else by its member's name."""
        entries = {name: programs[0] for name, programs in self.namesakes.items()}
        for program in self.programs:
            names = filter(None, [program.facts.alias, *program.facts.entries])
            _add_missing(entries, names, program)
        for program in self.programs:
            _add_missing(entries, [member_key(program.source.facts.name)], program)
        return entries


def _add_missing(entries: dict[str, Program], names: Iterable[str], program: Program) -> None:
    for name in names:
        entries.setdefault(name, program)


def _claim(program: Program) -> tuple:
    """Of programs with one PROGRAM-ID, the likeliest to be the live one keeps the name."""
    name = program.source.facts.name
    path = PurePosixPath(name)
    return (
        program.facts.outer is not None,
        path.stem.upper() != program.name,
        suffix(name) not in PROGRAM_SUFFIXES,
        len(path.parts),
        name,
    )
