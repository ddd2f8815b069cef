"""The profiles of programs, paragraphs and fields.

A result without the list of all uses still names those that have a loading or an aggregate.
"""

from collections.abc import Iterator

import pandas as pd

from factorscore.insight.profiles.profile import Subject
from factorscore.insight.profiles.search import Search, called, first_row, without
from factorscore.insight.rows import Test, among

_PARAGRAPH = ["program", "paragraph"]
_COLUMN = ["field", "is_class"]


def find_programs(search: Search, name: str) -> Iterator[Subject]:
    test = called(name)
    found = [search.rows("program_sizes", program=test), search.of_rounds("programs", program=test)]
    for row in _distinct(found, ["program"]).itertuples():
        yield _program(search, row.program)


def _program(search: Search, program: str) -> Subject:
    test = among([program])

    def own(table: str) -> pd.DataFrame:
        return search.named(without(search.rows(table, program=test), "program"))

    facts = first_row(own("domain_programs")) | first_row(own("program_sizes"))
    tables = {
        "aggregates": _with_kinds(search, own("aggregate_programs")),
        "paragraphs": _paragraphs(own("uses"), own("aggregate_uses")),
        "factors": without(search.of_rounds("programs", program=test), "program"),
        "outliers": own("outliers"),
    }
    return Subject("program", program, facts, tables)


def _paragraphs(uses: pd.DataFrame, aggregate_uses: pd.DataFrame) -> pd.DataFrame:
    if uses.empty:
        return pd.DataFrame()
    paragraphs = uses.groupby("paragraph").size().reset_index(name="fields")
    aggregates = aggregate_uses.groupby("paragraph")["aggregate"].agg(", ".join)
    return paragraphs.assign(aggregates=paragraphs["paragraph"].map(aggregates))


def _with_kinds(search: Search, rows: pd.DataFrame) -> pd.DataFrame:
    """Rows that name aggregates, with the kind and the domain of each."""
    if rows.empty:
        return rows
    aggregates = search.named(search.rows("aggregates"))[["aggregate", "kind", "domain"]]
    return rows.merge(aggregates)


def find_paragraphs(search: Search, name: str) -> Iterator[Subject]:
    """As PROGRAM:PARAGRAPH or alone, and with or without its section."""
    readings: list[dict[str, Test]] = [{"paragraph": called(name, after="/")}]
    for at, character in enumerate(name):
        if character == ":":
            program, paragraph = name[:at], name[at + 1 :]
            readings.append({"program": called(program), "paragraph": called(paragraph, after="/")})
    found = []
    for tests in readings:
        if "uses" in search.result.tables:
            found.append(search.rows("uses", **tests))
        else:
            found += [
                search.rows("aggregate_uses", **tests),
                search.of_rounds("paragraphs", **tests),
            ]
    paragraphs = _distinct(found, _PARAGRAPH)
    if len(paragraphs) == 1:
        yield _paragraph(search, *paragraphs.iloc[0])
    elif len(paragraphs):
        advice = {"note": f"{len(paragraphs):,} have this name. Name one as PROGRAM:PARAGRAPH."}
        yield Subject("paragraph", name, advice, {"paragraphs": paragraphs})


def _paragraph(search: Search, program: str, paragraph: str) -> Subject:
    tests = {"program": among([program]), "paragraph": among([paragraph])}

    def own(table: str) -> pd.DataFrame:
        return search.named(without(search.rows(table, **tests), *_PARAGRAPH))

    placed = search.named(search.rows("domain_programs", program=tests["program"]))
    facts = {"program": program} | first_row(placed, "pinned") | first_row(own("outliers"))
    fields = own("uses")
    if len(fields):
        columns = search.rows("columns", field=among(fields["field"].tolist()))
        fields = search.named(fields.merge(columns[[*_COLUMN, "aggregate"]]).sort_values("field"))
    tables = {
        "aggregates": _with_kinds(search, own("aggregate_uses")),
        "fields": without(fields),
        "factors": without(search.of_rounds("paragraphs", **tests), *_PARAGRAPH),
    }
    return Subject("paragraph", f"{program}:{paragraph}", facts, tables)


def find_fields(search: Search, name: str) -> Iterator[Subject]:
    """As in the usage table, as a class, or without its program or record: then, all its copies."""
    test = called(name, after=":.")
    classes = search.rows("class_members", field=test).get("class", [])
    found = [pd.DataFrame({"field": classes, "is_class": True})]
    if "columns" in search.result.tables:
        found.append(search.rows("columns", field=test))
    else:
        found += [
            search.rows("aggregate_fields", field=test),
            search.of_rounds("fields", field=test),
        ]
    columns = _distinct(found, _COLUMN)
    if len(columns):
        yield _fields(search, name, columns)


def _fields(search: Search, name: str, columns: pd.DataFrame) -> Subject:
    test = among(columns["field"].tolist())

    def own(rows: pd.DataFrame) -> pd.DataFrame:
        """A class and a field may share a name."""
        return search.named(rows.merge(columns)) if len(rows) else pd.DataFrame()

    described = own(search.rows("columns", field=test))
    domains = own(search.rows("domain_fields", field=test))
    if len(described) and len(domains):
        described = described.merge(domains, how="left")
    classes = columns.loc[columns["is_class"], "field"].tolist()
    uses = own(search.rows("uses", field=test))
    tables = {
        "columns": described if len(described) else columns,
        "class_members": search.rows("class_members", **{"class": among(classes)}),
        "uses": without(uses.sort_values(_PARAGRAPH) if len(uses) else uses, "is_class"),
        "factors": without(own(search.of_rounds("fields", field=test)), "is_class"),
    }
    facts = {}
    if "uses" in search.result.tables:
        paragraphs = _distinct([uses], _PARAGRAPH)
        facts = {"programs": paragraphs["program"].nunique(), "paragraphs": len(paragraphs)}
    return Subject("field", name, facts, tables)


def _distinct(found: list[pd.DataFrame], keys: list[str]) -> pd.DataFrame:
    rows = [frame[keys] for frame in found if len(frame)]
    if not rows:
        return pd.DataFrame(columns=keys)
    return pd.concat(rows).drop_duplicates().sort_values(keys, ignore_index=True)
