"""Joins of the host variables of one SQL column."""

from collections import defaultdict
from collections.abc import Iterator

from factorscore.cobol.estate import Estate
from factorscore.cobol.joins.names import are_alike
from factorscore.cobol.joins.windows import Field, Pair, Windows


def column_pairs(estate: Estate, windows: Windows) -> Iterator[Pair]:
    variables: dict[str, dict[int, Field]] = defaultdict(dict)  # by TABLE.COLUMN, then node
    programs: dict[str, set[str]] = defaultdict(set)
    names: dict[int, set[str]] = defaultdict(set)  # of the columns that each node stands for
    known = {(c.table, c.column) for each in estate.programs for c in each.facts.columns}
    for program in estate.programs:
        for tables, column, area, number in program.facts.columns:
            table = _table(tables, column, known)
            for variable in windows.of(program.source, area, range(number, number + 1)).fields:
                names[variable.node].add(column)
                variables[f"{table}.{column}"].setdefault(
                    variable.node, variable._replace(program=program.name)
                )
                programs[f"{table}.{column}"].add(program.name)
    for column, fields in sorted(variables.items()):
        kept = [each for each in fields.values() if _is_one_datum(names[each.node])]
        if len(programs[column]) > 1:
            for variable in kept[1:]:
                yield Pair(variable, kept[0], "sql", column)


def _table(tables: str, column: str, known: set[tuple[str, str]]) -> str:
    """In a query over several tables, a bare column is of the one that other statements give it."""
    owners = [table for table in tables.split(",") if (table, column) in known]
    return owners[0] if len(owners) == 1 else tables


def _is_one_datum(columns: set[str]) -> bool:
    """A key may stand for a column of each of several tables. A work field stands for any."""
    first, *others = (tuple(column.split("_")) for column in sorted(columns))
    return all(are_alike(first, other) for other in others)
