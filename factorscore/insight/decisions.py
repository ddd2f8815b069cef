"""The architect's last word: entries that rename, merge, dismiss or pin what a run finds.

Entries name fields and programs, which outlive a rerun, as the numbers of aggregates do not.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from factorscore.errors import InputError

RENAME, MERGE, DISMISS, PIN = "rename", "merge", "dismiss", "pin"

_FORMS = {
    RENAME: [{"field", "name"}],
    MERGE: [{"fields"}, {"fields", "name"}],
    DISMISS: [{"field"}],
    PIN: [{"program", "domain"}, {"field", "domain"}],
}


class Entry(NamedTuple):
    """One decision. Each of its `fields` stands for the aggregate that holds it."""

    action: str
    fields: tuple[str, ...] = ()
    program: str = ""
    name: str = ""  # of the aggregate or, for a pin, of the domain

    def __str__(self) -> str:
        subject = " + ".join(self.fields) or f"program {self.program}"
        return f"{subject} → {self.name}" if self.name else subject


@dataclass(frozen=True)
class Decisions:
    """The entries of a config file, or of `score(decisions=...)`."""

    KEYS: ClassVar[tuple[str, ...]] = tuple(_FORMS)

    entries: tuple[Entry, ...] = ()

    @classmethod
    def parse(cls, given: "Mapping[str, Any] | Decisions | None") -> "Decisions":
        """Check a mapping from each action to its entries, as TOML's `[[rename]]` gives."""
        if isinstance(given, Decisions):
            return given
        if not isinstance(given, Mapping | None):
            raise InputError(f"Give `decisions` as a dict with any of: {', '.join(cls.KEYS)}.")
        entries = []
        for action, items in (given or {}).items():
            if action not in _FORMS:
                raise InputError(f"Unknown decision {action!r}. Use {', '.join(cls.KEYS)}.")
            listed = items if isinstance(items, list | tuple) else [items]
            entries += [_entry(action, item) for item in listed]
        return cls(tuple(entries))

    def of(self, action: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.action == action]

    @property
    def fields(self) -> list[str]:
        return sorted({field for entry in self.entries for field in entry.fields})


def _entry(action: str, item: Any) -> Entry:
    forms = _FORMS[action]
    if not isinstance(item, Mapping) or set(item) not in forms:
        wanted = ", or ".join(" and ".join(sorted(form)) for form in forms)
        raise InputError(f"A [[{action}]] decision takes {wanted}, not {item!r}.")
    fields = item.get("fields", [item["field"]] if "field" in item else [])
    if action == MERGE and (not isinstance(fields, list | tuple) or len(fields) < 2):
        raise InputError(
            f"A [[merge]] decision takes a list of two or more fields, not {fields!r}."
        )
    others = {key: item[key] for key in ("program", "name", "domain") if key in item}
    for value in (*fields, *others.values()):
        if not isinstance(value, str) or not value.strip():
            raise InputError(f"A [[{action}]] decision takes names in quotes, not {value!r}.")
    return Entry(
        action,
        fields=tuple(field.strip() for field in fields),
        program=others.get("program", "").strip(),
        name=others.get("name", others.get("domain", "")).strip(),
    )
