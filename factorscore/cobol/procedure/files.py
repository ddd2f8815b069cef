"""The verbs that work on files."""

from factorscore.cobol.data.scope import Data, File
from factorscore.cobol.facts import READ, STORE, WRITE
from factorscore.cobol.procedure.effects import Effects
from factorscore.cobol.procedure.operands import Operand, read_operands
from factorscore.cobol.procedure.verbs import phrases, use_all

_READ = phrases("INTO", "KEY")


def _records(file: File) -> list[Data | None]:
    return [Data(area, area.record.root) for area in file.areas]


def _whole(operands: list[Operand], phrase: str) -> list[Data | None]:
    return [each.data for each in operands if each.phrase == phrase and not each.is_part]


def _contact(effects: Effects, file: File, data: list[Data | None], access: str) -> None:
    effects.imply(file.select.status, WRITE)
    if file.kind == "FD":  # a sort file lives only as long as its SORT
        effects.contact("file", file, data, access)


def read(effects: Effects, verb: str, tokens: list[str]) -> None:
    operands = use_all(effects, tokens, _READ)
    file = effects.scope.find_file(tokens[0])
    if file:
        records = _records(file)
        for record in filter(None, records):
            effects.use(record, WRITE, named=False)
        _contact(effects, file, records + _whole(operands, "INTO"), "read")


def write(effects: Effects, verb: str, tokens: list[str]) -> None:
    operands = read_operands(effects, tokens, ("FROM", "AFTER", "BEFORE"))
    for operand in operands:
        if operand.phrase in ("AFTER", "BEFORE"):
            effects.use(operand.data, READ)
        elif verb == "RELEASE":
            effects.use(operand.data, READ if operand.phrase else WRITE)
        else:
            effects.use(operand.data, STORE)
    if tokens[0] == "FILE" and tokens[1:]:
        file = effects.scope.find_file(tokens[1])
    else:
        file = operands[0].data.area.file if operands else None
    if file:
        _contact(effects, file, _whole(operands, "") + _whole(operands, "FROM"), "store")


def by_key(effects: Effects, verb: str, tokens: list[str]) -> None:
    """START and DELETE, which go by the record key unless they name another."""
    operands = use_all(effects, tokens, _READ)
    file = effects.scope.find_file(tokens[0])
    if file:
        if not operands:
            effects.imply(file.select.keys[:1], READ)
        _contact(effects, file, _records(file), "store" if verb == "DELETE" else "read")


def open_or_close(effects: Effects, verb: str, tokens: list[str]) -> None:
    for token in tokens:
        file = effects.scope.find_file(token)
        if file:
            effects.imply(file.select.status, WRITE)


def sort(effects: Effects, verb: str, tokens: list[str]) -> None:
    """SORT and MERGE of files, and SORT of a table."""
    work = effects.scope.find_file(tokens[0])
    for operand in read_operands(effects, tokens):
        effects.use(operand.data, WRITE if operand.at == 0 else READ)
    access = None
    for token in tokens[1:]:
        access = {"USING": "read", "GIVING": "store"}.get(token, access)
        file = effects.scope.find_file(token)
        if file and work and access:
            records = _records(file) + _records(work)
            for record in filter(None, _records(file)):
                effects.use(record, STORE if access == "store" else WRITE, named=False)
            _contact(effects, file, records, access)
