"""Reading one file of a tree into facts."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatch

from factorscore.cobol.data.records import Record
from factorscore.cobol.data.scope import Area, Scope
from factorscore.cobol.facts import AreaFacts, FileFacts, ProgramFacts, Use
from factorscore.cobol.options import Options
from factorscore.cobol.problems import Kind, OverLimit, Problem
from factorscore.cobol.procedure.contacts import Contacts
from factorscore.cobol.procedure.effects import Effects
from factorscore.cobol.procedure.scanner import scan
from factorscore.cobol.source import files, jcl
from factorscore.cobol.source.files import Content, SourceFile
from factorscore.cobol.source.library import Library, member_key
from factorscore.cobol.source.preprocess import expand
from factorscore.cobol.source.programs import ProgramText, split_programs
from factorscore.cobol.source.text import UNDECODED


@dataclass
class Reading:
    facts: FileFacts
    uses: list[Use] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)


def read_file(file: SourceFile, library: Library, options: Options) -> Reading:
    content = Content.OTHER
    try:
        text = files.read_text(file, options.encoding)
        content = files.classify(file.name, text)
        return _read_text(FileFacts(file.name, content), text, library, options)
    except OSError as error:
        problem = files.unreadable(file.name, error)
    except OverLimit as error:
        problem = Problem(Kind.OVER_LIMIT, file.name, None, None, str(error))
    except MemoryError:
        raise
    except Exception as error:  # one odd file must not cost the run over a whole estate
        message = f"A fault in factorscore, which is worth reporting: {error!r}"
        problem = Problem(Kind.INTERNAL_ERROR, file.name, None, None, message)
    is_program = content == Content.PROGRAM or files.suffix(file.name) in files.PROGRAM_SUFFIXES
    facts = FileFacts(file.name, content, problems=[problem], is_settled=False)
    facts.lost = is_program and is_wanted(file.name, options)
    return Reading(facts)


def is_wanted(name: str, options: Options) -> bool:
    return not options.only or any(fnmatch(name, pattern) for pattern in options.only)


def _read_text(facts: FileFacts, text: str | None, library: Library, options: Options) -> Reading:
    name, content = facts.name, facts.content
    reading = Reading(facts)
    if text is not None and content != Content.BINARY:
        facts.lines = text.count("\n") + (not text.endswith("\n"))
        if content in (Content.JCL, Content.CSD):
            facts.steps = jcl.read_steps(text, member_key(name))
            facts.definitions = jcl.read_definitions(text)
        elif content == Content.PROGRAM and is_wanted(name, options):
            _read_programs(reading, text, library, options)
    if not facts.programs and is_wanted(name, options):
        _explain_no_program(facts, text or "", options)
    return reading


def _explain_no_program(facts: FileFacts, text: str, options: Options) -> None:
    """These problems are withdrawn if some program copies the file."""
    named_as_program = files.suffix(facts.name) in files.PROGRAM_SUFFIXES
    kind, message = Kind.OTHER_FILE, "This is not COBOL, JCL, BMS or CSD."
    if facts.content == Content.BINARY:
        facts.lost = named_as_program
        kind = Kind.BINARY_FILE
        message = f"This is not {options.encoding} text. If it is source, give its `encoding`."
    elif facts.content in (Content.JCL, Content.CSD, Content.BMS):
        return
    elif files.has_procedure(text) or facts.content == Content.PROGRAM:
        facts.lost = facts.content != Content.OTHER or named_as_program
        message = "It has no PROGRAM-ID where a compiler would look for one."
    elif facts.content == Content.COPYBOOK:
        if not named_as_program:
            return
        kind, message = Kind.NO_PROGRAM, "It looks like a copybook, but no program copies it."
    else:
        facts.lost = named_as_program
    kind = Kind.NO_PROGRAM if facts.lost else kind
    facts.problems.append(Problem(kind, facts.name, 1, None, message))


def _read_programs(reading: Reading, text: str, library: Library, options: Options) -> None:
    facts = reading.facts
    expansion = expand(facts.name, text, library, dict(options.define))
    facts.members, facts.copied = sorted(expansion.members), sorted(expansion.copied)
    areas: list[Area] = []
    scopes: dict[ProgramText | None, Scope] = {}
    for number, program in enumerate(split_programs(expansion.pieces, member_key(facts.name))):
        scope = scopes[program] = Scope(number, areas, scopes.get(program.parent))
        scope.constants |= expansion.constants
        scope.declare(program.declarations)
        effects = scan(program.procedure, scope)
        uses = list(_uses(effects, number))
        reading.uses += uses
        facts.programs.append(_program_facts(program, effects, len(uses), options))
        if program.parent:
            facts.programs[-1].outer = scopes[program.parent].program
    for area in areas:
        facts.areas.append(AreaFacts(area.program, area.name, area.section, area.record.shape))
        reading.records.append(area.record)
    owner = facts.programs[0] if facts.programs else facts
    owner.problems[:0] = dict.fromkeys(expansion.problems)


def _uses(effects: Effects, program: int) -> Iterator[Use]:
    for paragraph, named in effects.named.items():
        # What is implied, and a field under several condition names, may repeat a range.
        unnamed: dict[tuple[int, int, int], int] = {}
        implied = list(effects.implied.get(paragraph, {}).items())
        for data, access in named.items():
            item = data.item
            if item.entry.level == 88:
                implied.append((data, access))
            else:
                area = data.area.number
                yield Use(program, paragraph, area, item.first, item.last, item.entry.name, access)
        for data, access in implied:
            span = (data.area.number, data.item.first, data.item.last)
            unnamed[span] = unnamed.get(span, 0) | access
        for span, access in unnamed.items():
            yield Use(program, paragraph, *span, None, access)


def _program_facts(
    program: ProgramText, effects: Effects, uses: int, options: Options
) -> ProgramFacts:
    contacts = Contacts(effects, program.name)
    return ProgramFacts(
        name=program.name,
        file=program.file,
        line=program.line,
        alias=program.alias,
        entries=[name for name in effects.parameters if name],
        uses=uses,
        links=contacts.links,
        views=contacts.views,
        columns=list(dict.fromkeys(effects.columns)),
        problems=list(_name_problems(program, effects, options)),
    )


def _name_problems(program: ProgramText, effects: Effects, options: Options) -> Iterator[Problem]:
    undecoded = f"This name is not {options.encoding} text. Give the source's `encoding`."
    if UNDECODED in program.name:
        yield Problem(Kind.UNDECODABLE_NAME, program.file, program.line, program.name, undecoded)
    for placed in effects.scope.undecoded:
        yield Problem(Kind.UNDECODABLE_NAME, placed.file, placed.line, placed.entry.name, undecoded)
    for name, at in effects.undecoded_labels.items():
        yield Problem(Kind.UNDECODABLE_NAME, *effects.code.place(at), name, undecoded)
    for name, at in effects.unresolved.items():
        kind, message = Kind.UNRESOLVED_NAME, f"Nothing declares {name}."
        if UNDECODED in name:
            kind, message = Kind.UNDECODABLE_NAME, undecoded
        yield Problem(kind, *effects.code.place(at), name, message)
    for name, at in effects.ambiguous.items():
        message = f"Several items are named {name}. The first was taken."
        yield Problem(Kind.AMBIGUOUS_NAME, *effects.code.place(at), name, message)
