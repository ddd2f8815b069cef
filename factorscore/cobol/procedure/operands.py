"""Finding the operands of a statement, and the phrase that each is in."""

from collections.abc import Container

from msgspec import Struct

from factorscore.cobol.data.scope import Data
from factorscore.cobol.facts import READ
from factorscore.cobol.procedure.effects import Effects, Value
from factorscore.cobol.reserved import RESERVED
from factorscore.cobol.source.text import QUOTES, unquoted

_QUALIFY = ("OF", "IN")
_SPECIAL = {*_QUALIFY, "FUNCTION"}
_REGISTERS = ("LENGTH", "ADDRESS")  # which some programs also take for names


class Operand(Struct, gc=False):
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
    phrase = before = ""
    depth = end = 0
    is_plain = _SPECIAL.isdisjoint(tokens)
    for at, token in enumerate(tokens):
        if token in phrases and not depth:
            phrase = token
        elif token in names:
            found = names[token]
            data: Data | None
            if is_plain and len(found) == 1:
                data, end = found[0], at + 1
            elif at >= end:
                before = " ".join(tokens[max(at - 2, 0) : at])
                data, end = _qualified(effects, tokens, at)
            else:
                continue
            if data and (depth or before == "LENGTH OF"):
                effects.use(data, READ)
            elif data:
                operands.append(Operand(data, phrase, at, end))
        elif token == "(":
            depth += 1
        elif token == ")":
            depth = max(depth - 1, 0)
        elif token == ":" and operands:
            operands[-1].is_part = True
    return operands


def _qualified(effects: Effects, tokens: list[str], at: int) -> tuple[Data | None, int]:
    """What a name and its qualifiers mean, and where they end."""
    is_register = tokens[at] in _REGISTERS and tokens[at + 1 : at + 2] == ["OF"]
    qualifies_unknown = at > 1 and tokens[at - 1] in _QUALIFY and tokens[at - 2] not in RESERVED
    if is_register or qualifies_unknown or (at and tokens[at - 1] == "FUNCTION"):
        return None, at + 1
    name = [tokens[at]]
    end = at + 1
    while end + 1 < len(tokens) and tokens[end] in _QUALIFY:
        name.append(tokens[end + 1])
        end += 2
    return effects.resolve(tuple(name)), end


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
