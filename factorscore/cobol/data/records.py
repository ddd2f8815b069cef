"""Laying out a record: the tree of its items, and each one's offset and size."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec import Struct
from msgspec.structs import replace

from factorscore.cobol.caches import remembered
from factorscore.cobol.data.entries import Entry, Name
from factorscore.cobol.data.pictures import ALIGNED, size_of
from factorscore.cobol.data.runs import Placed, Run
from factorscore.cobol.digests import digest
from factorscore.cobol.facts import FieldRow
from factorscore.cobol.problems import OverLimit
from factorscore.cobol.source.text import is_number

LARGEST_SIZE = 2**40  # sizes stop growing here, so that they fit the tables
MOST_ITEMS = 200_000
DEEPEST_ITEM = 100
_NEXT_COPY = 2**40  # added to an origin for each further copy of it in one record


class Item(Struct, eq=False):
    """An entry in its record. It covers the record's elementary fields `first` to `last` - 1."""

    placed: Placed
    entry: Entry
    parent: "Item | None"
    children: "list[Item]" = []  # msgspec makes a new list for each item
    offset: int = 0  # of the first occurrence
    size: int = 0  # of one occurrence
    times: int = 1
    first: int = 0
    last: int = 0
    usage: str = "DISPLAY"
    redefined: "Item | None" = None  # the item whose storage this one shares

    def ancestors(self) -> Iterator["Item"]:
        item = self.parent
        while item:
            yield item
            item = item.parent

    def is_under(self, qualifiers: Name, file: str | None = None) -> bool:
        above = iter([*(item.entry.name for item in self.ancestors()), file])
        return all(qualifier in above for qualifier in qualifiers)


@dataclass(eq=False)
class Record:
    """A level-01 or level-77 item. It says nothing of any program, so programs share it."""

    shape: int
    root: Item
    names: dict[str, list[Item]] = field(default_factory=dict)
    fields: list[Item] = field(default_factory=list)
    rows: list[FieldRow] = field(default_factory=list)
    indexes: list[str] = field(default_factory=list)


Symbols = tuple[tuple[str, "str | Item"], ...]  # constants' values, and items that others are like


@remembered(2048)
def lay_out(runs: tuple[Run, ...], symbols: Symbols, context: int) -> Record:
    """`context` is a digest of what the symbols stand for."""
    builder = _Builder(digest(context, *(run.key for run in runs)), dict(symbols))
    return builder.build([placed for run in runs for placed in run.entries])


class _Builder:
    def __init__(self, shape: int, symbols: dict[str, str | Item]) -> None:
        self._shape = shape
        self._symbols = symbols
        self._items = 0

    def build(self, entries: list[Placed]) -> Record:
        if entries[0].entry.level not in (1, 77):  # its 01 is in a copybook that is missing
            entries = [replace(entries[0], entry=Entry(1), origin=0), *entries]
        root = last = Item(entries[0], entries[0].entry, None)
        self.record = Record(self._shape, root)
        self._declare(root)
        aliases = []
        for placed in entries[1:]:
            level = placed.entry.level
            if level in (66, 88):
                aliases.append(Item(placed, placed.entry, root if level == 66 else last))
                continue
            while last.parent and last.entry.level >= level:
                last = last.parent
            item = Item(placed, placed.entry, last)
            last.children.append(item)
            self._declare(item)
            last = item
        self._place(root, offset=0, usage="DISPLAY", separate_sign=False)
        for alias in aliases:
            self._add_alias(alias)
        self.record.rows = _rows(self.record)
        return self.record

    def _declare(self, item: Item) -> None:
        self._items += 1
        if self._items > MOST_ITEMS:
            raise OverLimit(f"A record has more than {MOST_ITEMS:,} items.")
        if item.entry.name != "FILLER":
            self.record.names.setdefault(item.entry.name, []).append(item)
        self.record.indexes += item.entry.indexes
        if item.entry.like:
            model = self._symbols.get(item.entry.like)
            model = model or self.record.names.get(item.entry.like, [None])[0]
            if isinstance(model, Item) and model is not item and model not in item.ancestors():
                self._take_description(item, model)

    def _take_description(self, item: Item, model: Item) -> None:
        """TYPE, SAME AS and LIKE. The copy is no field of the type's copybook."""
        if len(list(item.ancestors())) > DEEPEST_ITEM:
            raise OverLimit(f"A record nests types more than {DEEPEST_ITEM} deep.")
        item.entry = replace(item.entry, picture=model.entry.picture, usage=model.entry.usage)
        for child in model.children:
            copy = Item(replace(child.placed, origin=0), replace(child.entry, like=None), item)
            item.children.append(copy)
            self._declare(copy)
            self._take_description(copy, child)

    def _place(self, item: Item, offset: int, usage: str, separate_sign: bool) -> None:
        entry, fields = item.entry, self.record.fields
        item.usage = entry.usage or usage
        separate_sign = separate_sign or "SEPARATE" in entry.flags
        item.first = len(fields)
        if entry.occurs:
            times = str(self._symbols.get(entry.occurs, entry.occurs))
            item.times = int(times) if is_number(times) else 1
        if item.children:
            item.offset = offset
            item.size = self._place_children(item, separate_sign) - offset
        else:
            if "ANY" not in entry.flags:  # ANY LENGTH
                item.size = size_of(self._picture(entry), item.usage, separate_sign)
            item.offset = offset + -offset % _alignment(item)
            fields.append(item)
        item.last = len(fields)
        if item.children and item.times > 1:  # each occurrence is aligned as the first is
            item.size += -item.size % max(map(_alignment, fields[item.first :]))

    def _place_children(self, group: Item, separate_sign: bool) -> int:
        end = group.offset
        original = None  # the last child that redefines nothing
        for child in group.children:
            if child.entry.redefines and original:
                child.redefined = original
                self._place(child, original.offset, group.usage, separate_sign)
            else:
                self._place(child, end, group.usage, separate_sign)
                original = child
            end = min(max(end, child.offset + child.size * child.times), LARGEST_SIZE)
        return end

    def _picture(self, entry: Entry) -> str | None:
        picture = entry.picture
        if picture:
            for name, value in self._symbols.items():
                picture = picture.replace(f"({name})", f"({value})")
        return picture

    def _add_alias(self, alias: Item) -> None:
        """A condition name covers its parent's fields, and RENAMES those of its range."""
        covered = [alias.parent] if alias.parent and alias.entry.level == 88 else []
        for name in alias.entry.renames:
            items = self.record.names.get(name[0], [])
            covered += [item for item in items if item.is_under(name[1:])][:1] or items[:1]
        if covered:
            start, stop = covered[0], covered[-1]
            alias.first, alias.last = start.first, max(stop.last, start.last)
            alias.offset, alias.size = start.offset, stop.offset + stop.size - start.offset
            self.record.names.setdefault(alias.entry.name, []).append(alias)


def _alignment(item: Item) -> int:
    if item.usage not in ALIGNED or item.entry.flags.isdisjoint(("SYNC", "SYNCHRONIZED")):
        return 1
    is_binary = item.usage in ("BINARY", "COMP-5")  # which need a fullword at most
    return max(min(item.size, 4) if is_binary else item.size, 1)


def _rows(record: Record) -> list[FieldRow]:
    rows: list[FieldRow] = []
    names: Counter[str] = Counter()
    origins: Counter[int] = Counter()

    def visit(item: Item, path: str | None, valued: bool, overlaid: bool, repeats: int) -> None:
        entry = item.entry
        valued = valued or entry.value is not None
        repeats = min(repeats * item.times, LARGEST_SIZE)
        if item.children:
            if item.parent:
                path = f"{path}.{entry.name}" if path else entry.name
            shared = {child.redefined for child in item.children}
            for child in item.children:
                is_overlaid = overlaid or child in shared or child.redefined is not None
                visit(child, path, valued, is_overlaid, repeats)
            return
        origin = item.placed.origin
        if origin:
            origins[origin] += 1
            origin += (origins[origin] - 1) * _NEXT_COPY
        row = FieldRow(
            name=_numbered(entry.name, names),
            group=path,
            offset=item.offset,
            size=item.size,
            occurs=repeats,
            picture=entry.picture,
            usage=item.usage,
            copybook=item.placed.file if origin else None,
            origin=origin,
            valued=valued,
            overlaid=overlaid,
        )
        rows.append(row)

    visit(record.root, None, valued=False, overlaid=False, repeats=1)
    return rows


def _numbered(name: str, seen: Counter[str]) -> str:
    """Make a name unique: FILLER_1, FILLER_2 and so on, but NAME, NAME_2."""
    seen[name] += 1
    if seen[name] == 1 and name != "FILLER":
        return name
    return _numbered(f"{name}_{seen[name]}", seen)
