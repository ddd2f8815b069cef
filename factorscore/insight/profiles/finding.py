"""From a name to everything that is called so."""

import difflib

from factorscore.errors import InputError
from factorscore.insight.profiles import code, groups
from factorscore.insight.profiles.profile import Profile, Subject
from factorscore.insight.profiles.search import Search
from factorscore.results.result import Result

SPELLINGS = 5
LEAST_LIKENESS = 0.7

FINDERS = {
    "aggregate": groups.find_aggregates,
    "domain": groups.find_domains,
    "program": code.find_programs,
    "paragraph": code.find_paragraphs,
    "field": code.find_fields,
}


def find_profile(result: Result, name: str, kind: str | None) -> Profile:
    if kind is not None and kind not in FINDERS:
        raise InputError(f"`kind` is one of {', '.join(FINDERS)}; not {kind!r}.")
    if not isinstance(name, str) or not name.strip():
        raise InputError(f"Give a `name` to look up, not {name!r}.")
    name = name.strip().encode(errors="replace").decode()  # a shell may pass bytes that are no text
    search = Search(result)
    subjects: list[Subject] = []
    for one in [kind] if kind else FINDERS:
        subjects += FINDERS[one](search, name)
    if subjects:
        return Profile(subjects, _notes(result))
    sentences = [
        f"No {kind or 'aggregate, domain, program, paragraph or field'} is called {name!r}."
    ]
    if close := _close_spellings(search, name):
        sentences.append(f"Did you mean {', '.join(map(repr, close))}?")
    if "uses" not in result.tables:
        sentences.append(_notes(result)[0])
    raise InputError(" ".join(sentences))


def _notes(result: Result) -> list[str]:
    if "aggregates" not in result.tables:
        return [
            "This result is of format version 1, and has only factors. Score again for the rest."
        ]
    notes = []
    if "uses" not in result.tables:
        notes.append("The list of all uses was left out, with the loadings.")
    if result.insight["owners"] is None:
        notes.append("Owners are unknown, as the usage table has no access column.")
    return notes


def _close_spellings(search: Search, name: str) -> list[str]:
    sources = {
        "aggregates": "name",
        "domains": "name",
        "program_sizes": "program",
        "aggregate_fields": "datum",
        "aggregate_uses": "paragraph",
    }
    known: dict[str, str] = {}
    for table, column in sources.items():
        for part in search.result.tables.get(table, list)():
            for text in part[column].unique().to_pylist():
                known.setdefault(text.upper(), text)
                known.setdefault(text.upper().partition("-")[0], text)  # ACCOUNT, of ACCOUNT-REC
    wanted = name.upper()
    close = difflib.get_close_matches(wanted, known, SPELLINGS, LEAST_LIKENESS)
    close += [text for text in known if wanted in text and text not in close]
    return list(dict.fromkeys(known[text] for text in close))[:SPELLINGS]
