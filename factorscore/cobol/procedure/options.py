"""The options of an EXEC CICS or EXEC DLI command."""

from typing import NamedTuple

from factorscore.cobol.data.scope import Data
from factorscore.cobol.facts import READ
from factorscore.cobol.procedure.effects import Effects, Value
from factorscore.cobol.procedure.operands import read_operands, value_at


class Option(NamedTuple):
    name: str
    tokens: list[str]  # between its parentheses


def read_options(tokens: list[str]) -> list[Option]:
    options: list[Option] = []
    depth = 0
    for token in tokens:
        if token == ")":
            depth = max(depth - 1, 0)
        if depth and options:
            options[-1].tokens.append(token)
        elif token not in "(),":
            options.append(Option(token, []))
        if token == "(":
            depth += 1
    return options


def use_option(effects: Effects, option: Option, access: int) -> Value | None:
    """Use an option's argument, and give it."""
    operands = read_operands(effects, option.tokens)
    for operand in operands:
        effects.use(operand.data, access if operand is operands[0] else READ)
    if operands and operands[0].is_part:
        return None
    return value_at(effects, option.tokens, 0, operands)


def data_of(value: Value | None) -> list[Data | None]:
    return [value] if isinstance(value, Data) else []
