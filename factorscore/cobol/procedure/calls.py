"""CALL, and the USING lists that receive one."""

from factorscore.cobol.data.scope import Data
from factorscore.cobol.facts import PASS, READ, WRITE
from factorscore.cobol.procedure import dli
from factorscore.cobol.procedure.effects import Effects
from factorscore.cobol.procedure.operands import Operand, read_operands, value_at
from factorscore.cobol.source.text import QUOTES, unquoted

_PHRASES = {
    "": READ,
    "USING": PASS,
    "REFERENCE": PASS,
    "CONTENT": READ,
    "VALUE": READ,
    "RETURNING": WRITE,
    "GIVING": WRITE,
}
_ENDS = {"RETURNING", "GIVING", "ON", "NOT", "EXCEPTION", "OVERFLOW"}
_NOISE = {"BY", "REFERENCE", "CONTENT", "VALUE", "OPTIONAL", "UNSIGNED", ",", ";"}
_PREFIXES = {"LENGTH", "ADDRESS", "FUNCTION", "OF", "IN", "&"}


def call(effects: Effects, verb: str, tokens: list[str]) -> None:
    operands = read_operands(effects, tokens, _PHRASES)
    target = value_at(effects, tokens, 1 if tokens[0] == "STATIC" else 0, operands)
    arguments = _arguments(tokens, operands)
    if target in dli.INTERFACES:
        dli.call(effects, arguments)
        return
    for operand in operands:
        effects.use(operand.data, _PHRASES[operand.phrase])
    if target:
        effects.contact("call", target, arguments)


def entry(effects: Effects, verb: str, tokens: list[str]) -> None:
    if tokens[0].startswith(QUOTES):
        name = unquoted(tokens[0])
        receive(effects, name, tokens)
        for parameter in filter(None, effects.parameters[name]):
            effects.use(parameter, PASS)  # the statement fills it with the caller's data


def receive(effects: Effects, name: str | None, tokens: list[str]) -> None:
    """Note the parameters of an entry point."""
    effects.parameters[name] = _arguments(tokens, read_operands(effects, tokens))


def _arguments(tokens: list[str], operands: list[Operand]) -> list[Data | None]:
    """One for each place in the USING list."""
    if "USING" not in tokens:
        return []
    whole = {operand.at: operand.data for operand in operands if not operand.is_part}
    arguments: list[Data | None] = []
    depth = 0
    for at in range(tokens.index("USING") + 1, len(tokens)):
        token = tokens[at]
        if token in ("(", ")"):
            depth += 1 if token == "(" else -1
        elif depth or token in _NOISE or token in ("OF", "IN", "&") or tokens[at - 1] in _PREFIXES:
            continue
        elif token in _ENDS:
            break
        else:
            arguments.append(whole.get(at))
    return arguments
