"""EXEC SQL: the access of each host variable, the tables, and the column of each variable."""

from factorscore.cobol.data.scope import Data
from factorscore.cobol.facts import PASS, READ, STORE, WRITE, Column
from factorscore.cobol.procedure.effects import Effects
from factorscore.cobol.procedure.sql_syntax import Host, Statement, parse

_CHANGES = {"INSERT", "UPDATE", "DELETE", "MERGE"}


def declare(effects: Effects, tokens: list[str]) -> None:
    """Remember a cursor's query, whose host variables are read when it is opened."""
    if tokens[:1] == ["DECLARE"] and "CURSOR" in tokens and "FOR" in tokens:
        effects.cursors[tokens[1]] = tokens[tokens.index("FOR") + 1 :]


def statement(effects: Effects, tokens: list[str]) -> None:
    verb = tokens[0] if tokens else ""
    query = next((effects.cursors[token] for token in tokens if token in effects.cursors), [])
    if verb == "DECLARE":
        return
    if verb == "OPEN":
        _apply(effects, parse(query), "SELECT")
        _apply(effects, parse(tokens), verb)
    elif verb == "FETCH":
        fetch, selected = parse(tokens), parse(query)
        _apply(effects, fetch._replace(tables=selected.tables, selected=selected.selected), verb)
    else:
        _apply(effects, parse(tokens), verb)
    if verb == "CALL" and tokens[1:] and tokens[1] != ":":
        effects.contact("call", tokens[1].rpartition(".")[2], [])


def _apply(effects: Effects, sql: Statement, verb: str) -> None:
    accesses = {"into": WRITE, "stored": STORE, "other": PASS if verb == "CALL" else READ}
    carried: list[Data | None] = []
    for host in sql.hosts:
        data = _resolve(effects, host)
        if data:
            effects.use(data, accesses[host.role])
            if host.role != "other" and not host.is_indicator:
                carried.append(data)
    for column, host in sql.bound:
        _bind(effects, [column], [[host]], expand=False)
    _bind(effects, sql.selected, sql.received, expand=True)
    _bind(effects, sql.inserted, sql.values, expand=True)
    for index, table in enumerate(sql.tables):
        stores = verb in _CHANGES and index == 0
        data_here = carried if stores or verb not in _CHANGES else []
        effects.contact("table", table, data_here, "store" if stores else "read")


def _resolve(effects: Effects, host: Host) -> Data | None:
    return effects.resolve(tuple(reversed(host.name.split("."))))


def _bind(
    effects: Effects, columns: list[tuple[str, str] | None], places: list[list[Host]], expand: bool
) -> None:
    """Pair columns with variables by place. A host structure stands for its items."""
    variables: list[Data | None] = []
    for hosts in places:
        data = _resolve(effects, hosts[0]) if len(hosts) == 1 else None
        if data and expand and len(places) < len(columns) and not _is_varchar(data):
            items = [item for item in data.item.children if not item.redefined] or [data.item]
            variables += [Data(data.area, item) for item in items]
        else:
            variables.append(data)
    if len(variables) != len(columns):
        return
    for column, data in zip(columns, variables, strict=True):
        if column and data and (_is_varchar(data) or not data.item.children):
            table, name = column
            effects.columns.append(Column(table, name, data.area.number, data.item.last - 1))


def _is_varchar(data: Data) -> bool:
    """A length and a text, of which the text stands for the column."""
    return [child.entry.level for child in data.item.children] == [49, 49]
