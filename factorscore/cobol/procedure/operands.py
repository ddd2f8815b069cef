"""Finding the operands of a statement, and the phrase that each is in."""

from collections.abc import Container
from dataclasses import dataclass

from factorscore.cobol.data.scope import Data
from factorscore.cobol.facts import READ
from factorscore.cobol.procedure.effects import Effects, Value
from factorscore.cobol.source.text import QUOTES, unquoted

_QUALIFY = ("OF", "IN")
_REGISTERS = ("LENGTH", "ADDRESS")  # which some programs also take for names


@dataclass(slots=True)
class Operand:
    """An item outside parentheses. `at` is its first token, and `end` the one after its name."""

    data: Data
    phrase: str
    at: int
    end: int
    is_part: bool = False  # reference-modified


def read_operands(
    effects: Effects, tokens: list[str], phrases: Container[str] = ()
) -> list[Operand]:
    """The operands among these tokens. Subscripts and arguments of functions are read here."""
    names = effects.scope.names
    operands: list[Operand] = []
    phrase = ""
    depth = end = 0
    for at, token in enumerate(tokens):
        if token in phrases and not depth:
            phrase = token
        elif token in names:
            if at < end or (token in _REGISTERS and tokens[at + 1 : at + 2] == ["OF"]):
                continue
            before = tokens[at - 1] if at else ""
            name: tuple[str, ...] = (token,)
            end = at + 1
            while end + 1 < len(tokens) and tokens[end] in _QUALIFY:
                name += (tokens[end + 1],)
                end += 2
            data = None if before == "FUNCTION" else effects.resolve(name)
            if data is None:
                continue
            if depth or (before == "OF" and tokens[at - 2] == "LENGTH"):
                effects.use(data, READ)
            else:
                operands.append(Operand(data, phrase, at, end))
        elif token == "(":
            depth += 1
        elif token == ")":
            depth = max(depth - 1, 0)
        elif token == ":" and operands:
            operands[-1].is_part = True
    return operands


def value_at(effects: Effects, tokens: list[str], at: int, operands: list[Operand]) -> Value | None:
    """The literal, constant or item that starts at a token."""
    token = tokens[at] if at < len(tokens) else ""
    if token not in effects.scope.names:
        token = effects.scope.constants.get(token, token)
    if token.startswith(QUOTES):
        return unquoted(token)
    for operand in operands:
        if operand.at == at:
            return operand.data
    return None
