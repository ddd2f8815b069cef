"""A program's data items, and the references that its paragraphs make to them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from source import Chunk, Origin, entry_name, numbered

WORD = re.compile(r""""[^"]*"?|'[^']*'?|:?\w[\w-]*(?:\.[A-Z][\w-]*)?|[()]|^\.$""")
STATEMENT = re.compile(r"(EXIT|GOBACK|CONTINUE|ELSE|END-(IF|EXEC|EVALUATE|PERFORM|READ|CALL))$")


@dataclass(eq=False)
class Item:
    """One data description entry; `fields` are the elementary fields at or below it."""

    level: int
    name: str
    parent: "Item | None"
    origin: Origin
    fields: list[str] = field(default_factory=list)

    def lineage(self) -> list["Item"]:
        return [self, *self.parent.lineage()] if self.parent else [self]

    def is_under(self, qualifiers: list[str]) -> bool:
        above = (item.name for item in self.lineage()[1:])
        return all(q in above for q in qualifiers)


def read_items(data: list[Chunk]) -> list[Item]:
    """The data division's entries, linked into trees. Files have level 0."""
    items: list[Item] = []
    last: Item | None = None
    for i, (text, origin) in enumerate(data[:-1]):
        following = data[i + 1][0]
        if i and data[i - 1][0] not in (".", "END-EXEC"):
            continue
        if following == "SECTION":
            last = None
        elif text in ("FD", "SD"):
            items.append(last := Item(0, following, None, origin))
        elif text == "88" and last:
            items.append(Item(88, following, last, origin, last.fields))
        elif text.isdigit() and (int(text) < 50 or text == "77"):
            level = 1 if text == "77" else int(text)
            while last and last.level >= level:
                last = last.parent
            items.append(last := Item(level, entry_name(following), last, origin))
    return items


def declare(program: str, items: list[Item]) -> tuple[dict[str, list[Item]], dict[str, Origin]]:
    """Name the elementary fields. Gives the items by name, and each field's origin."""
    groups = {item.parent for item in items if item.level != 88}
    names: dict[str, list[Item]] = defaultdict(list)
    origins: dict[str, Origin] = {}
    seen = Counter[str]()
    for item in items:
        names[item.name].append(item)
        if item.level not in (0, 88) and item not in groups:
            lineage = item.lineage()
            record = [above.name for above in lineage if above.level][-1]
            name = numbered(f"{program}:{record}.{item.name}", seen)
            origins[name] = item.origin
            for above in lineage:
                above.fields.append(name)
    names.pop("FILLER", None)
    return names, origins


def references(code: list[Chunk], names: dict[str, list[Item]]) -> Iterator[tuple[str, Item]]:
    """Yield (paragraph, item) for each data reference; `code` starts at PROCEDURE DIVISION."""
    words = [word for text, _ in code for word in WORD.findall(text)] + [".", "", ""]
    section, paragraph, embedded, depth = "", "(MAIN)", "", 0
    for i in range(words.index(".") + 1, len(words) - 2):
        before, word, after = words[i - 1 : i + 2]
        depth += (word == "(") - (word == ")")
        if before == "." and after == "SECTION":
            section = paragraph = word
        elif before == after == "." != word and not STATEMENT.match(word):
            paragraph = f"{section}/{word}" if section else word
        elif word in ("EXEC", "END-EXEC"):
            embedded, depth = (after if word == "EXEC" else ""), 0
        elif embedded and not (word[0] == ":" if embedded == "SQL" else depth):
            continue  # keywords of SQL, CICS or DLI
        elif before == "FUNCTION" or (before in ("OF", "IN") and words[i - 2] != "ADDRESS"):
            continue  # a function, a qualifier, or LENGTH OF
        elif (item := resolve(words, i, names)) and (item.level or before in ("READ", "RETURN")):
            yield paragraph, item


def resolve(words: list[str], at: int, names: dict[str, list[Item]]) -> Item | None:
    """The item that a word names, given the OF and IN qualifiers after it."""
    *qualifiers, name = words[at].lstrip(":").split(".")
    while words[at + 1] in ("OF", "IN"):
        qualifiers.append(words[at + 2])
        at += 2
    return next((item for item in names.get(name, ()) if not qualifiers or item.is_under(qualifiers)), None)


def division(chunks: list[Chunk], name: str) -> int:
    starts = (i for i in range(len(chunks) - 1) if chunks[i][0] == name and chunks[i + 1][0] == "DIVISION")
    return next(starts, len(chunks))
