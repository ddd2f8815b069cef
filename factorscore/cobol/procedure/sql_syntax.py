"""As much of SQL's syntax as pairing host variables with columns needs."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_IDENTIFIER = re.compile(r'[^\W\d][\w#@$.-]*|"[^"]+"')
_CLAUSES = {"SELECT", "INTO", "FROM", "WHERE", "SET", "VALUES", "ON", "USING", "FOR", "WITH"}
_CLAUSES |= {"GROUP", "ORDER", "HAVING", "UNION", "FETCH", "LIMIT", "RETURNING", "WHEN", "OPTIMIZE"}
_JOINS = {"JOIN", "INNER", "LEFT", "RIGHT", "FULL", "OUTER", "CROSS", "NATURAL"}
_NOT_NAMES = _CLAUSES | _JOINS | {"AS", "CURRENT", "NULL", "FINAL", "TABLE", "OF", "AND", "OR"}
_WITH_TABLES = {"SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "WITH", "("}
_OPERATORS = {"+", "-", "*", "/", "|", "CONCAT"}

ColumnName = tuple[str, str]  # table and column


class Host(NamedTuple):
    at: int
    name: str
    role: str  # "into", "stored" or "other"
    is_indicator: bool


class Statement(NamedTuple):
    """In the lists by place, None is an expression, or a column whose table is in doubt."""

    hosts: list[Host]
    tables: list[str]
    bound: list[tuple[ColumnName, Host]]  # COLUMN = :HOST
    selected: list[ColumnName | None]
    received: list[list[Host]]
    inserted: list[ColumnName | None]
    values: list[list[Host]]


def parse(tokens: list[str]) -> Statement:
    verb = tokens[0] if tokens else ""
    aliases = _tables(tokens) if verb in _WITH_TABLES else {}
    hosts = list(_hosts(tokens, verb))
    mains = {host.at: host for host in hosts if not host.is_indicator}

    def columns(places: list[range]) -> list[ColumnName | None]:
        return [_column(tokens[place.start : place.stop], aliases) for place in places]

    def variables(places: list[range]) -> list[list[Host]]:
        return [[mains[at] for at in place[:1] if at in mains] for place in places]

    inserted, values = [], []
    if verb == "INSERT" and tokens[3:4] == ["("] and "VALUES" in tokens:
        inserted = _places(tokens, 4)
        values = _places(tokens, tokens.index("VALUES") + 2)
    selects = verb != "INSERT" and "SELECT" in tokens
    receives = verb not in ("INSERT", "MERGE") and "INTO" in tokens
    return Statement(
        hosts=hosts,
        tables=list(dict.fromkeys(aliases.values())),
        bound=list(_comparisons(tokens, mains, aliases)),
        selected=columns(_places(tokens, tokens.index("SELECT") + 1)) if selects else [],
        received=variables(_places(tokens, tokens.index("INTO") + 1)) if receives else [],
        inserted=columns(inserted),
        values=variables(values),
    )


def _hosts(tokens: list[str], verb: str) -> Iterator[Host]:
    clauses = [""]  # one for each open parenthesis
    for at, token in enumerate(tokens[:-1]):
        if token == "(":
            clauses.append(clauses[-1])
        elif token == ")" and len(clauses) > 1:
            clauses.pop()
        elif token in _CLAUSES and tokens[at - 1] != ":":
            clauses[-1] = token
        elif token == ":" and ":" not in (tokens[at - 1], tokens[at + 1]):
            is_indicator = tokens[at - 1] == "INDICATOR" or (at > 1 and tokens[at - 2] == ":")
            is_assigned = "=" in tokens[at + 2 : at + 3]
            role = "other"
            if clauses[-1] == "INTO" or (verb in ("SET", "GET") and is_assigned):
                role = "into"
            elif (verb in ("INSERT", "UPDATE", "MERGE") and clauses[-1] in ("VALUES", "SET")) or (
                verb == "INSERT" and clauses == ["SELECT"]
            ):
                role = "stored"
            yield Host(at, tokens[at + 1], role, is_indicator)


def _is_name(token: str) -> bool:
    return token not in _NOT_NAMES and bool(_IDENTIFIER.fullmatch(token))


def _tables(tokens: list[str]) -> dict[str, str]:
    """Each table under its own name and its alias. The schema is left out."""
    tables: dict[str, str] = {}
    padded = [*tokens, "", "", ""]
    in_from = False
    for at, token in enumerate(tokens):
        if token in _CLAUSES or token in ("(", ")"):
            in_from = token == "FROM"
        is_target = at <= 1 and token in ("INTO", "UPDATE", "DELETE")
        if (is_target or token in ("FROM", "JOIN") or (in_from and token == ",")) and _is_name(
            padded[at + 1]
        ):
            table = padded[at + 1].rpartition(".")[2].strip('"')
            tables[table] = table
            alias = padded[at + 3] if padded[at + 2] == "AS" else padded[at + 2]
            if _is_name(alias):
                tables[alias] = table
    return tables


def _places(tokens: list[str], start: int) -> list[range]:
    """The items of a list that is separated by commas."""
    if tokens[start : start + 1] in (["DISTINCT"], ["ALL"]):
        start += 1
    places = []
    depth = 0
    at = start
    while at < len(tokens):
        token = tokens[at]
        if not depth and (token == ")" or (token in _CLAUSES and tokens[at - 1] != ":")):
            break
        if token in ("(", ")"):
            depth += 1 if token == "(" else -1
        elif token == "," and not depth:
            places.append(range(start, at))
            start = at + 1
        at += 1
    return [*places, range(start, at)]


def _column(tokens: list[str], aliases: dict[str, str]) -> ColumnName | None:
    is_plain = len(tokens) == 1 or (len(tokens) == 3 and tokens[1] == "AS")
    if not is_plain or not (_is_name(tokens[0]) or tokens[0] == "VALUE"):
        return None
    *qualifiers, name = tokens[0].strip('"').split(".")
    tables = set(aliases.values())
    if qualifiers:
        return (aliases[qualifiers[-1]], name) if qualifiers[-1] in aliases else None
    return (",".join(sorted(tables)), name) if tables else None


def _comparisons(
    tokens: list[str], hosts: dict[int, Host], aliases: dict[str, str]
) -> Iterator[tuple[ColumnName, Host]]:
    padded = [*tokens, "", "", "", ""]
    for at, host in hosts.items():
        column = None
        if at > 2 and padded[at - 1] == "=" and padded[at + 2] not in _OPERATORS:
            if padded[at - 3] not in (*_OPERATORS, ":"):
                column = _column([padded[at - 2]], aliases)
        elif padded[at + 2] == "=" and padded[at + 4] not in (*_OPERATORS, "("):
            column = _column([padded[at + 3]], aliases)
        if column:
            yield column, host
