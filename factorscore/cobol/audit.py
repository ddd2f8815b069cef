"""The problems of a whole estate, and the tables that account for each file and program."""

import re
from collections.abc import Iterator

import pyarrow as pa

from factorscore.cobol.batches import table_of
from factorscore.cobol.estate import Estate, Program, Source
from factorscore.cobol.links import CALLS, FILES
from factorscore.cobol.problems import Kind, Problem
from factorscore.cobol.source.files import Content

_PROBLEMS = pa.schema(
    {
        "kind": pa.string(),
        "file": pa.string(),
        "line": pa.int32(),
        "subject": pa.string(),
        "message": pa.string(),
        "program": pa.string(),
    }
)
_PROGRAMS = pa.schema({"program": pa.string(), "file": pa.string(), "line": pa.int32()})
_FILES = pa.schema({"file": pa.string(), "content": pa.string(), "lines": pa.int64()})
# Routines of Language Environment, MQ, Db2 and the compilers' libraries, which no tree holds.
_SYSTEM_ROUTINE = re.compile(
    r"CEE|ILBO|IGZ|DSN[AHT]|CBL_|C\$|SYSTEM$|MQ(?:CONN|DISC|OPEN|CLOSE|GET|PUT)"
)


class Audit:
    def __init__(self, estate: Estate, listing: list[Problem]) -> None:
        self._estate = estate
        self._copied = {name for source in estate.sources for name in source.facts.copied}
        own = [source for source in estate.sources if source.facts.name not in self._copied]
        self.lost = [source for source in own if source.facts.lost]
        self.empty = [each for each in estate.programs if not each.facts.uses and _is_mute(each)]
        self.problems = [*listing, *(each for source in own for each in source.facts.problems)]
        for program in estate.programs:
            self.problems += [each._replace(program=program.name) for each in self._of(program)]
        self.problems += map(_explain_empty, self.empty)
        gravity = {kind.value: place for place, kind in enumerate(Kind)}
        self.problems.sort(key=lambda each: (gravity[each.kind], each.file, each.line or 0))

    def tables(self) -> dict[str, pa.Table]:
        firsts: dict[str, Program] = {}
        for program in sorted(self._estate.programs, key=lambda each: each.prefix):
            firsts.setdefault(program.name, program)
        programs = sorted((name, p.source.facts.name, p.facts.line) for name, p in firsts.items())
        files = [(s.facts.name, self._content(s), s.facts.lines) for s in self._estate.sources]
        problems = table_of(self.problems, _PROBLEMS)
        return {
            "problems": problems.select(["kind", "file", "line", "program", "subject", "message"]),
            "programs": table_of(programs, _PROGRAMS),
            "files": table_of(files, _FILES),
        }

    def _content(self, source: Source) -> str:
        is_copied = source.facts.content == Content.OTHER and source.facts.name in self._copied
        return Content.COPYBOOK if is_copied else source.facts.content

    def _of(self, program: Program) -> Iterator[Problem]:
        facts = program.facts
        yield from facts.problems
        if program.name != facts.name:
            first = self._estate.namesakes[facts.name][0].facts
            message = f"{first.file} has this PROGRAM-ID too, so this one is named {program.name}."
            yield Problem(Kind.DUPLICATE_PROGRAM, facts.file, facts.line, facts.name, message)
        elif program.prefix:
            message = f"Several programs are named {facts.name}. This one is nested, so its "
            message += f"paragraphs and records start with {program.prefix}."
            yield Problem(Kind.DUPLICATE_PROGRAM, facts.file, facts.line, facts.name, message)
        reported = set()
        for link in facts.links:
            name = link.target
            if name in reported or link.kind not in CALLS + FILES:
                continue
            reported.add(name)
            kind = Kind.UNRESOLVED_CALL if link.kind in CALLS else Kind.UNRESOLVED_FILE
            if not link.resolved:
                message = f"The name is in {name}, and no VALUE or MOVE says what that holds."
                yield Problem(kind, link.file, link.line, name, message)
            elif link.kind in CALLS and self._estate.callee(name) is None:
                message = f"No program in the tree is named {name}."
                if _SYSTEM_ROUTINE.match(name):
                    message += " It seems to be a routine of the system."
                yield Problem(kind, link.file, link.line, name, message)


def _is_mute(program: Program) -> bool:
    """A driver that only calls others uses no field, and is no loss."""
    unread = any(each.kind == Kind.UNRESOLVED_NAME for each in program.facts.problems)
    return unread or not program.facts.links


def _explain_empty(program: Program) -> Problem:
    facts = program.facts
    missing = sorted({p.subject or "" for p in facts.problems if p.kind == Kind.MISSING_COPYBOOK})
    if missing:
        why = f"these copybooks are missing: {', '.join(missing)}"
    elif any(each.kind == Kind.UNRESOLVED_NAME for each in facts.problems):
        why = "nothing declares the names in its statements"
    else:
        why = "it has no statement that names one"
    message = f"{program.name} uses no field: {why}."
    return Problem(Kind.EMPTY_PROGRAM, facts.file, facts.line, program.name, message, program.name)
