"""What a procedure's statements do, gathered as they are read."""

from typing import NamedTuple

from msgspec import Struct

from factorscore.cobol.data.entries import Name
from factorscore.cobol.data.records import Item
from factorscore.cobol.data.scope import Data, File, Scope
from factorscore.cobol.facts import READ, Column
from factorscore.cobol.procedure.tokens import Code

MAIN = "(MAIN)"

Value = str | Data  # a literal without its quotes, or the item that holds the value


class Move(Struct, gc=False):
    paragraph: str
    at: int
    source: Value
    target: Data


class Contact(NamedTuple):
    """A statement that reaches outside the program. Its target is resolved once all are read."""

    paragraph: str
    at: int
    kind: str
    target: Value | File
    access: str | None
    data: list[Data | None]  # its records, or its arguments in order; None for a literal or a part


class Effects:
    def __init__(self, scope: Scope, code: Code) -> None:
        self.scope = scope
        self.code = code
        self.at = 0  # the token that starts the statement
        self.paragraph = MAIN
        # Access by paragraph and data: for what statements name, and for what they imply.
        self.named: dict[str, dict[Data, int]] = {MAIN: {}}
        self.implied: dict[str, dict[Data, int]] = {}
        self._named = self.named[MAIN]
        self.moves: list[Move] = []
        self.contacts: list[Contact] = []
        self.columns: list[Column] = []
        self.parameters: dict[str | None, list[Data | None]] = {}  # by ENTRY name
        self.cursors: dict[str, list[str]] = {}
        self.unresolved: dict[str, int] = {}
        self.ambiguous: dict[str, int] = {}
        self.undecoded_labels: dict[str, int] = {}
        self._parts: dict[tuple[Data, Item], Data] = {}
        self._resolved: dict[Name, Data | None] = {}

    def enter(self, paragraph: str) -> None:
        self.paragraph = paragraph
        self._named = self.named.setdefault(paragraph, {})

    def resolve(self, name: Name) -> Data | None:
        if name in self._resolved:
            return self._resolved[name]
        found = self.scope.matches(name)
        if not found:
            self.unresolved.setdefault(" OF ".join(name), self.at)
        elif len(found) > 1:
            self.ambiguous.setdefault(" OF ".join(name), self.at)
        data = self._resolved[name] = found[0] if found else None
        return data

    def use(self, data: Data, access: int, named: bool = True) -> None:
        uses = self._named if named else self.implied.setdefault(self.paragraph, {})
        uses[data] = uses.get(data, READ) | access

    def part(self, group: Data, item: Item) -> Data:
        """The fields of an item, under the name of a group above it."""
        if (group, item) not in self._parts:
            above = group.item
            part = Item(above.placed, above.entry, above.parent, first=item.first, last=item.last)
            self._parts[group, item] = Data(group.area, part)
        return self._parts[group, item]

    def imply(self, names: list[Name] | tuple[Name, ...], access: int) -> None:
        """Use names that a declaration gives, and the statement does not."""
        for name in names:
            data = self.scope.find(name)
            if data:
                self.use(data, access, named=False)

    def contact(
        self, kind: str, target: Value | File, data: list[Data | None], access: str | None = None
    ) -> None:
        self.contacts.append(Contact(self.paragraph, self.at, kind, target, access, data))
